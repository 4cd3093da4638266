// Each piece of a loop becomes up to three segments: whole unrolled iterations, the whole vectors
// left over, and one shorter vector. Sizes are static, so no store needs a mask. Unrolling
// multiplies the *instances* that are passed inwards, and the innermost level emits the effects of
// them all.
#include "codegen/nest_emitter.h"

#include "codegen/accumulators.h"
#include "codegen/graph_emitter.h"
#include "codegen/loop_emission.h"

namespace meshwright {
namespace {

struct Segment {
  int64_t start, trips;
  unsigned lanes;
  int64_t copies;
};

SmallVector<Segment, 3> segmentsOf(const Loop& loop) {
  SmallVector<Segment, 3> segments;
  for (auto [start, size] : loop.pieces()) {
    int64_t end = start + size, rest = size % loop.step(), tail = rest % loop.lanes;
    segments.append({{start, size / loop.step(), loop.lanes, loop.unroll},
                     {end - rest, rest / loop.lanes, loop.lanes, 1},
                     {end - tail, tail > 0, static_cast<unsigned>(tail), 1}});
  }
  llvm::erase_if(segments, [](const Segment& segment) { return segment.trips == 0; });
  return segments;
}

/// One copy of the loop body.
struct Instance {
  Position point;
  /// Which of the accumulators it uses, and which of their independent copies.
  size_t accumulators = 0;
  int64_t copy = 0;
};

class NestEmitter {
 public:
  NestEmitter(llvm::IRBuilderBase& builder, VectorFeatures features, const Nest& nest,
              const NestPlan& plan, ArrayRef<llvm::Value*> arrays)
      : builder_(builder),
        nest_(nest),
        loops_(plan.loops),
        graph_(nest.fusion().getContext()),
        lowering_(graph_),
        emitter_(builder, features, arrays) {
    bool accumulates = nest.kind() == Nest::Kind::Reduce || nest.kind() == Nest::Kind::Scan;
    auto isIndependent = [](const Loop& loop) { return loop.dependence == Dependence::None; };
    if (accumulates) accumulationDepth_ = llvm::count_if(loops_, isIndependent);
  }

  void emitAll() { emitFrom(0, {Instance{}}, 1); }

  /// Emits trips `begin` to `end` of a segment of the first loop.
  void emitRows(const Segment& segment, llvm::Value* begin, llvm::Value* end) {
    emitSegment(0, segment, {Instance{}}, 1, begin, end);
  }

 private:
  void emitFrom(size_t depth, SmallVector<Instance, 1> instances, unsigned lanes) {
    if (depth != accumulationDepth_) return emitLoop(depth, instances, lanes);

    unsigned foldedLanes = 1;
    int64_t copies = 1;
    for (const Loop& loop : loops_.drop_front(depth)) {
      if (loop.lanes > 1) std::tie(foldedLanes, copies) = std::pair(loop.lanes, loop.unroll);
    }
    bool isScan = nest_.kind() == Nest::Kind::Scan;
    SmallVector<Write> destinations;
    for (Instance& instance : instances) {
      instance.accumulators = accumulators_.size();
      Position first = instance.point;
      first.resize(nest_.dimensions().size());
      for (const Fold& fold : nest_.effectsAt(first, graph_, lowering_).folds) {
        accumulators_.emplace_back(builder_, emitter_, fold, lanes, isScan ? 1 : foldedLanes,
                                   isScan ? 1 : copies);
        destinations.append(fold.writes);
      }
    }
    emitLoop(depth, instances, lanes);
    if (!isScan) {
      SmallVector<llvm::Value*> totals;
      for (Accumulators& accumulators : accumulators_) totals.append(accumulators.totals());
      emitter_.store(destinations, totals);
    }
    accumulators_.clear();
  }

  void emitLoop(size_t depth, ArrayRef<Instance> instances, unsigned lanes) {
    if (depth == loops_.size()) return emitBody(instances, lanes);
    for (const Segment& segment : segmentsOf(loops_[depth])) {
      emitSegment(depth, segment, instances, lanes, builder_.getInt64(0),
                  builder_.getInt64(segment.trips));
    }
  }

  void emitSegment(size_t depth, const Segment& segment, ArrayRef<Instance> outer, unsigned lanes,
                   llvm::Value* begin, llvm::Value* end) {
    const Loop& loop = loops_[depth];
    auto emitIteration = [&](const Index& trip) {
      SmallVector<Instance, 1> instances;
      for (const Instance& from : outer) {
        for (int64_t copy = 0; copy < segment.copies; ++copy) {
          Instance& instance = instances.emplace_back(from);
          Index position = (trip * segment.copies + copy) * segment.lanes + segment.start +
                           graph_.indices().lane(segment.lanes);
          instance.point.append(graph_.indices().delinearize(position, loop.shape));
          if (loop.lanes > 1 && loop.dependence != Dependence::None) instance.copy = copy;
        }
      }
      emitFrom(depth + 1, std::move(instances), lanes * segment.lanes);
    };
    if (segment.trips == 1) return emitIteration(0);
    const Atom* counter = graph_.indices().variable(segment.trips, emitter_.level() + 1);
    emitter_.loop(counter, begin, end, [&] { emitIteration(Index(*counter)); });
  }

  void emitBody(ArrayRef<Instance> instances, unsigned lanes) {
    size_t known = graph_.nodes().size();
    auto effects = llvm::map_to_vector<1>(instances, [&](const Instance& instance) {
      return nest_.effectsAt(instance.point, graph_, lowering_);
    });
    emitter_.loadBlocks(graph_.nodes().drop_front(known));

    // A result may lie where an input does, so everything is read before anything is stored.
    SmallVector<Write> writes;
    SmallVector<llvm::Value*> values;
    for (auto [instance, effect] : llvm::zip(instances, effects)) {
      for (const Write& write : effect.stores) {
        writes.push_back(write);
        values.push_back(emitter_.value(write.value, lanes));
      }
      for (auto [number, fold] : llvm::enumerate(effect.folds)) {
        if (nest_.kind() == Nest::Kind::Scatter) {
          emitUpdate(fold, lanes);
        } else if (nest_.kind() == Nest::Kind::Reduce) {
          accumulators_[instance.accumulators + number].add(fold, lanes, instance.copy);
        } else {
          writes.push_back(fold.writes[0]);
          values.push_back(accumulators_[instance.accumulators].scan(fold, lanes));
        }
      }
    }
    emitter_.store(writes, values);
  }

  void emitUpdate(const Fold& fold, unsigned lanes) {
    auto update = [&] {
      SmallVector<llvm::Value*> arguments;
      for (const Write& write : fold.writes)
        arguments.push_back(emitter_.loadDestination(write, lanes));
      for (const Write& write : fold.writes)
        arguments.push_back(emitter_.value(write.value, lanes));
      emitter_.store(fold.writes, emitter_.apply(*fold.combiner, arguments));
    };
    fold.guard ? emitter_.onlyIf(emitter_.value(fold.guard, 1), update) : update();
  }

  llvm::IRBuilderBase& builder_;
  const Nest& nest_;
  ArrayRef<Loop> loops_;
  ElementGraph graph_;
  ElementLowering lowering_;
  GraphEmitter emitter_;
  std::optional<size_t> accumulationDepth_;
  std::vector<Accumulators> accumulators_;
};

}  // namespace

void emitNest(llvm::IRBuilderBase& builder, VectorFeatures features, const Nest& nest,
              const NestPlan& plan, ArrayRef<llvm::Value*> arrays, RowRange rows) {
  if (!plan.tiling.divides()) return NestEmitter(builder, features, nest, plan, arrays).emitAll();

  // Rows outside the range may not exist, so each segment gets an emitter of its own, and nothing
  // that it reads is hoisted above the test of whether it runs.
  for (const Segment& segment : segmentsOf(plan.loops[0])) {
    llvm::Value *begin = builder.getInt64(0), *end = builder.getInt64(segment.trips),
                *runs = nullptr;
    if (int64_t step = plan.loops[0].step(); segment.lanes * segment.copies == step) {
      auto tripAt = [&](llvm::Value* row) {
        return builder.CreateSub(builder.CreateUDiv(row, builder.getInt64(step)),
                                 builder.getInt64(segment.start / step));
      };
      begin = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smax, tripAt(rows.begin), begin);
      end = builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, tripAt(rows.end), end);
      runs = builder.CreateICmpSLT(begin, end);
    } else {
      runs = builder.CreateICmpEQ(rows.end, builder.getInt64(plan.tiling.rows));
    }
    emitIf(builder, runs, [&] {
      NestEmitter(builder, features, nest, plan, arrays).emitRows(segment, begin, end);
    });
  }
}

}  // namespace meshwright
