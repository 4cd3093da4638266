#include "shard/relayout.h"

#include "ir/device_ops.h"
#include "shard/positions.h"

namespace meshwright::shard {
namespace {

/// `axes` as digits of the position in a group that includes them.
Axes withinGroup(const Axes& axes, const Axes& group) {
  Axes digits;
  for (Axis axis : axes) {
    int64_t weight = shardCount(group);
    for (Axis each : group) {
      weight /= each.size;
      if (includes({each}, {axis}))
        digits.push_back({axis.stride / each.stride * weight, axis.size});
    }
  }
  return canonical(digits);
}

/// The smallest group in which all of `used` are digits.
Axes groupAround(ArrayRef<Axes> used, const Scope& scope) {
  Axes all = {{1, scope.devices}}, least;
  for (const Axes& axes : used) least = asSet(joined(least, without(axes, least)));
  for (const Axes& group : {least, without(all, scope.manual)}) {
    if (llvm::all_of(used, [&](const Axes& axes) { return includes(group, axes); })) return group;
  }
  return all;
}

class Mover {
 public:
  Mover(TensorBuilder& build, Value local, const Move& move, const Scope& scope)
      : build_(build), local_(local), move_(move), scope_(scope) {}

  Value run() {
    Summation summation = planSummation(move_.from, move_.to);
    combine(summation);
    Holding& held = summation.after;
    padShardsIntoTerms(held);
    SmallVector<Shift, 4> shifts;
    for (auto [d, size] : llvm::enumerate(move_.shape))
      shifts.push_back(planShift(held, move_.to, d, size));
    routeWhatSourcesWouldSliceDifferently(shifts, held);

    for (auto [d, shift] : llvm::enumerate(shifts)) {
      if (shift.kind == Shift::Halo) addHalo(d, shift);
    }
    for (auto [d, shift] : llvm::enumerate(shifts)) {
      if (shift.kind != Shift::Routed) takeWindow(d, shift.within);
    }
    exchange(shifts, held);
    Axes newlyUnreduced = without(move_.to.unreduced, held.layout.unreduced);
    return countOnce(build_, local_, newlyUnreduced, PointwiseKind::Add);
  }

 private:
  void combine(const Summation& plan) {
    if (plan.reduced.empty()) return;
    Axes group;
    for (const Axes& axes : plan.scattered) group = joined(group, axes);
    TensorBuilder build(build_.ops(), move_.whyCombine());
    if (group.empty()) {
      local_ = buildAllReduce(build, move_.from.combiner, local_, {plan.reduced});
      return;
    }
    Route route;
    int64_t stride = shardCount(plan.reduced);
    for (auto [d, axes, length] : llvm::enumerate(plan.scattered, plan.after.shard)) {
      if (axes.empty()) continue;
      stride /= shardCount(axes);
      Window window = {{{stride, shardCount(axes)}}, 0, length, length};
      route.dimensions.push_back({static_cast<int64_t>(d), shapeOf(local_)[d], {}, window});
    }
    group = joined(group, without(plan.reduced, group));
    local_ = buildReduceScatter(build, move_.from.combiner, local_, {group}, route);
  }

  /// A shard with zeros around it is a term of the whole, and takes no communication.
  void padShardsIntoTerms(Holding& held) {
    for (auto [d, size, window] : llvm::enumerate(move_.shape, move_.to.windows)) {
      const Axes axes = held.layout[d];
      const int64_t shard = held.shard[d], rest = size - shard;
      if (axes.empty() || !includes(move_.to.unreduced, axes) || !window.axes.empty() ||
          shard * shardCount(axes) != size) {
        continue;
      }
      Value zero = build_.identity(PointwiseKind::Add, elementOf(local_));
      Value start = startOf(build_, {axes, rest, -shard, size}, indexTypeFor(build_, 2 * size));
      local_ = sliceFrom(build_, padAlong(build_, local_, d, rest, rest, zero), d, start, size);
      held.layout[d] = {};
      held.shard[d] = size;
      held.layout.unreduced = asSet(joined(held.layout.unreduced, axes));
    }
  }

  /// A device receives from those that differ along the axes of the routed dimensions, so it cannot
  /// leave to them a window that depends on these. Halos join an exchange that happens anyway.
  void routeWhatSourcesWouldSliceDifferently(llvm::MutableArrayRef<Shift> shifts,
                                             const Holding& held) const {
    for (bool changed = true; changed;) {
      Axes routed;
      for (auto [d, shift] : llvm::enumerate(shifts)) {
        if (shift.kind == Shift::Routed) llvm::append_range(routed, held.layout[d]);
      }
      changed = false;
      for (Shift& shift : shifts) {
        if (routed.empty() || shift.kind == Shift::Routed) continue;
        if (shift.kind == Shift::Local && independent(shift.within.axes, routed)) continue;
        shift.kind = Shift::Routed;
        changed = true;
      }
    }
  }

  /// Sends only the edges, so that whatever computes the shard can still fuse with its readers.
  void addHalo(int64_t d, const Shift& shift) {
    TensorBuilder build(build_.ops(), move_.whyMove());
    const Axes& axes = shift.within.axes;
    Axes position = {{1, shardCount(axes)}};
    auto edgeOfNeighbour = [&](int64_t start, int64_t width, int64_t side) {
      DimensionRoute edges = {d, width * shardCount(axes), position,
                              Window{position, side * width, width, width}};
      return buildExchange(build, build_.sliceAlong(local_, d, start, width), {axes}, {{edges}});
    };
    SmallVector<Value, 3> pieces;
    if (shift.left > 0)
      pieces.push_back(edgeOfNeighbour(shapeOf(local_)[d] - shift.left, shift.left, -1));
    pieces.push_back(local_);
    if (shift.right > 0) pieces.push_back(edgeOfNeighbour(0, shift.right, 1));
    local_ = build_.concatenate(pieces, d);
  }

  void takeWindow(int64_t d, Window window) {
    auto [least, greatest] = startRangeOf(window);
    // A start that is further out is clamped, to a window that is all padding too.
    int64_t low = std::clamp<int64_t>(-least, 0, window.length);
    int64_t high =
        std::clamp<int64_t>(greatest + window.length - shapeOf(local_)[d], 0, window.length);
    if (low + high > 0)
      local_ = padAlong(build_, local_, d, low, high, zeroOf(build_, elementOf(local_)));
    if (shapeOf(local_)[d] == window.length) return;
    window.offset += low;
    Type index = indexTypeFor(build_, std::max(-least, greatest) + window.length);
    local_ = sliceFrom(build_, local_, d, startOf(build_, window, index), window.length);
  }

  void exchange(ArrayRef<Shift> shifts, const Holding& held) {
    Route route;
    SmallVector<Axes> used;
    for (auto [d, shift, window] : llvm::enumerate(shifts, move_.to.windows)) {
      if (shift.kind != Shift::Routed) continue;
      route.dimensions.push_back({static_cast<int64_t>(d), move_.shape[d], held.layout[d], window});
      used.append({held.layout[d], window.axes});
    }
    if (used.empty()) return;
    Axes group = groupAround(used, scope_);
    for (DimensionRoute& each : route.dimensions) {
      each.from = withinGroup(each.from, group);
      each.to.axes = withinGroup(each.to.axes, group);
    }
    TensorBuilder build(build_.ops(), move_.whyMove());
    local_ = buildExchange(build, local_, {group}, route);
  }

  TensorBuilder& build_;
  Value local_;
  const Move& move_;
  const Scope& scope_;
};

}  // namespace

Value relayout(TensorBuilder& build, Value local, const Move& move, const Scope& scope) {
  if (llvm::is_contained(move.shape, 0)) {
    RankedTensorType type = typeOf(local).clone(move.to.lengths());
    return type == local.getType() ? local : build.constant(fromBytes(type, {}));
  }
  return Mover(build, local, move, scope).run();
}

Value gatherAlong(TensorBuilder& build, Value local, const Axes& axes) {
  Dimensions shape = {1};
  llvm::append_range(shape, shapeOf(local));
  int64_t count = shardCount(axes);
  Route route = {{{0, count, {{1, count}}, Window{{}, 0, 0, count}}}};
  return buildExchange(build, build.reshape(local, shape), {axes}, route);
}

}  // namespace meshwright::shard
