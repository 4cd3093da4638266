#include "codegen/nest_plan.h"

#include <numeric>

#include "codegen/nest_probe.h"
#include "codegen/vector_memory.h"
#include "fuse/fusion_anatomy.h"
#include "support/rounding.h"

namespace meshwright {
namespace {

/// The instructions below which forking costs more than a second worker saves.
constexpr double kThreadedCost = 40'000;
constexpr int64_t kTilesPerWorker = 4;
/// The instructions that unrolling may bring a loop body to.
constexpr int64_t kUnrollBudget = 160;
/// The same, where that saves gathers.
constexpr int64_t kTransposingBudget = 480;
/// Independent accumulators needed to hide the latency of combining.
constexpr int64_t kAccumulators = 4;
/// The processor cannot overlap iterations whose instructions wait for each other this long, so
/// vectors of two registers put two such chains side by side.
constexpr int64_t kLongChain = 48;
constexpr int64_t kFewestPairedPoints = 256;
/// Smaller nests are not cut.
constexpr int64_t kFewestCutPoints = 128;
/// The instructions that cuts may bring all the copies of a loop body to.
constexpr int64_t kCuttingBudget = 600;
/// Cuts must save at least one instruction in this many.
constexpr int64_t kCuttingGain = 16;

class Planner {
 public:
  Planner(const Nest& nest, VectorFeatures features) : nest_(nest) {
    for (const NestDimension& dimension : nest.dimensions()) {
      plan_.loops.push_back({{dimension.size}, dimension.dependence});
    }
    NestProbe probe(nest, loops());
    plan_.codeSize = probe.bodyCost();
    vectorLanes_ = features.vectorBytes / probe.prevailingElementBytes();
    if (pointsFrom(0) >= kFewestCutPoints) cut(probe);
    for (size_t depth = 1; depth < loops().size(); ++depth) {
      mergesWithOuter_.push_back(loops()[depth].cuts.empty() &&
                                 (probe.canMerge(depth - 1) || canMergePieces(depth - 1)));
    }
    if (pointsFrom(0) >= kFewestPairedPoints && probe.longestChain() >= kLongChain)
      vectorLanes_ = std::min(2 * vectorLanes_, kMostLanes);
  }

  NestPlan stage(Tiling imposed) && {
    if (imposed.divides()) {
      while (loops()[0].size() % imposed.rows != 0) mergeLoop(1);
      auto tileRows = [&] { return imposed.tileRows * (loops()[0].size() / imposed.rows); };
      while (loops().size() > 1 && mergesWithOuter_[0] &&
             tileRows() * loops()[1].size() % vectorLanes_ == 0) {
        mergeLoop(1);
      }
      plan_.tiling = {loops()[0].size(), tileRows()};
    }
    mergeLoopsFrom(imposed.divides() ? 2 : 1);
    vectorize();
    unroll();
    return std::move(plan_);
  }

  NestPlan alone(int workers) && {
    mergeLoopsFrom(1);
    double cost = vectorize();
    if (workers == 1 || cost < kThreadedCost || loops()[0].dependence != Dependence::None) {
      unroll();
      return std::move(plan_);
    }
    // Leading loops too short to share join the next, if that keeps its vectors whole.
    int64_t tiles = workers * kTilesPerWorker;
    while (loops().size() > 1 && loops()[0].size() < tiles && loops()[0].size() % workers != 0 &&
           loops()[0].step() == 1 && loops()[1].dependence == Dependence::None &&
           loops()[1].cuts.empty() && loops()[1].size() % loops()[1].step() == 0) {
      mergeLoop(1);
    }
    Loop& rows = loops()[0];
    int64_t tileRows = ceilDiv(rows.size(), tiles);
    int64_t grain = rows.step() *
                    (rows.lanes > 1 && tileRows >= rows.lanes * kAccumulators ? kAccumulators : 1);
    plan_.tiling = {rows.size(), std::min(rows.size(), roundUp(tileRows, grain))};
    unroll();
    return std::move(plan_);
  }

 private:
  SmallVector<Loop>& loops() { return plan_.loops; }
  bool isDivided(size_t depth) const { return depth == 0 && plan_.tiling.divides(); }

  int64_t pointsFrom(size_t depth) const {
    int64_t points = 1;
    for (const Loop& loop : ArrayRef(plan_.loops).drop_front(depth)) points *= loop.size();
    return points;
  }

  /// Cuts loops, innermost first, where that rids the body of enough guards.
  void cut(const NestProbe& whole) {
    int64_t copies = 1;
    bool independentInside = false;
    for (size_t depth = loops().size(); depth-- > 0;) {
      Loop& loop = loops()[depth];
      // Further out, the guards of a window are the same in all lanes, and cheap.
      // A row of a vector or two would be left with none that is whole.
      bool edgesOfWindows = loop.dependence == Dependence::None && !independentInside &&
                            loop.size() > 2 * vectorLanes_;
      independentInside |= loop.dependence == Dependence::None;
      // Unrolling settles the guards of short loops.
      if (loop.size() <= kUnrolledSize || pointsFrom(depth) <= 2 * kUnrolledSize) continue;
      loop.cuts = whole.findCuts(depth, edgesOfWindows);
      if (loop.cuts.empty()) continue;
      int64_t cost = NestProbe(nest_, loops()).bodyCost(), pieces = std::ssize(loop.cuts) + 1;
      if (loop.longestPiece().size * pointsFrom(depth + 1) < kUnrolledSize ||
          (plan_.codeSize - cost) * kCuttingGain < cost ||
          copies * pieces * cost > kCuttingBudget) {
        loop.cuts.clear();
        continue;
      }
      plan_.codeSize = cost;
      copies *= pieces;
    }
  }

  bool canMergePieces(size_t outer) {
    const Loop& loop = loops()[outer];
    if (loop.cuts.empty() || loop.dependence != loops()[outer + 1].dependence) return false;
    return llvm::all_of(loop.pieces(), [&](LoopPiece piece) {
      auto pieces =
          llvm::map_to_vector(loops(), [](const Loop& all) { return LoopPiece{0, all.size()}; });
      pieces[outer] = piece;
      return piece.size == 1 || NestProbe(nest_, loops(), pieces).canMerge(outer);
    });
  }

  /// Leaves each step that a cut passes through as a piece of its own, so that tiles begin on
  /// steps.
  static void alignCuts(Loop& loop) {
    Dimensions aligned;
    for (int64_t cut : loop.cuts) {
      for (int64_t end : {cut - cut % loop.step(), roundUp(cut, loop.step())}) {
        if (end > (aligned.empty() ? 0 : aligned.back()) && end < loop.size())
          aligned.push_back(end);
      }
    }
    loop.cuts = std::move(aligned);
  }

  /// Drops the inner loop's cuts.
  void mergeLoop(size_t depth) {
    for (int64_t& cut : loops()[depth - 1].cuts) cut *= loops()[depth].size();
    loops()[depth - 1].shape.append(loops()[depth].shape);
    loops()[depth - 1].lanes = loops()[depth].lanes;
    loops()[depth - 1].unroll = loops()[depth].unroll;
    loops().erase(loops().begin() + depth);
    mergesWithOuter_.erase(mergesWithOuter_.begin() + depth - 1);
  }

  void mergeLoopsFrom(size_t first) {
    for (size_t depth = first; depth < loops().size();) {
      mergesWithOuter_[depth - 1] ? mergeLoop(depth) : void(++depth);
    }
  }

  /// Unrolls the loop that crosses the lanes of `trial`, if there is one, and returns the cost.
  double priceWithTransposition(SmallVector<Loop>& trial, unsigned lanes) {
    NestProbe probe(nest_, trial);
    std::optional<size_t> depth = probe.findCrossingLoop();
    if (!depth) return probe.totalCost();
    int64_t most = std::min<int64_t>(
        {lanes, trial[*depth].longestPiece().size, kTransposingBudget / plan_.codeSize});
    int64_t factor = llvm::bit_floor<uint64_t>(std::max<int64_t>(most, 1));
    trial[*depth].unroll = isDivided(*depth) ? std::gcd(factor, plan_.tiling.tileRows) : factor;
    return NestProbe(nest_, trial).totalCost();
  }

  /// Gives lanes to the loop where they save most, and returns the cost.
  double vectorize() {
    if (pointsFrom(0) <= kUnrolledSize) return plan_.codeSize;  // Scalars stay in registers.

    const SmallVector<Loop> scalar = loops();
    double best = NestProbe(nest_, scalar).totalCost(), margin = 1;
    for (size_t depth = scalar.size(); depth-- > 0;) {
      unsigned lanes = isDivided(depth) ? std::gcd(vectorLanes_, plan_.tiling.tileRows)
                                        : std::min(vectorLanes_, scalar[depth].longestPiece().size);
      if (scalar[depth].dependence == Dependence::Ordered || lanes == 1) continue;
      SmallVector<Loop> trial = scalar;
      trial[depth].lanes = lanes;
      if (double cost = priceWithTransposition(trial, lanes); cost < margin * best) {
        best = cost;
        loops() = std::move(trial);
        margin = 0.8;  // An outer loop walks memory in a worse order, so it must win clearly.
      }
    }
    return best;
  }

  void unroll() {
    int64_t copies = 1;
    for (const Loop& loop : loops()) copies *= loop.unroll;
    auto fits = [&](int64_t more) { return copies * more * plan_.codeSize <= kUnrollBudget; };
    bool loopsInside = false, accumulates = false;
    for (size_t depth = loops().size(); depth-- > 0;) {
      Loop& loop = loops()[depth];
      int64_t steps = loop.longestPiece().size / loop.lanes;
      if (loop.unroll > 1) {
        loopsInside |= loop.unroll < loop.size();
        continue;
      }
      // Copies of a dependent loop's body would interleave with the loops inside.
      bool allowed = !isDivided(depth) && (loop.dependence == Dependence::None || !loopsInside);
      // Fusion counts on the last few elements sharing what is broadcast along them.
      bool promised = copies == 1 && loop.size() <= kUnrolledSize;
      if (allowed && (steps == 1 || promised ||
                      (steps <= (loopsInside ? 1 : 2) * kUnrolledSize && fits(steps)))) {
        loop.unroll = steps;
        copies *= steps;
        // A shorter vector or another piece follows the copies.
        loopsInside |= loop.size() % loop.lanes != 0 || !loop.cuts.empty();
        continue;
      }
      accumulates |= loop.dependence != Dependence::None && nest_.kind() != Nest::Kind::Scatter;
      if (accumulates && loop.lanes > 1 &&
          (nest_.kind() == Nest::Kind::Reduce || loop.dependence == Dependence::None)) {
        int64_t factor = kAccumulators / std::min(copies, kAccumulators);
        while (factor > 1 && !(fits(2 * factor) && suits(depth, factor))) factor /= 2;
        loop.unroll = factor;
        copies *= factor;
      }
      loopsInside = true;
    }
    if (plan_.tiling.divides()) alignCuts(loops()[0]);
    for (const Loop& loop : loops()) copies *= std::ssize(loop.cuts) + 1;
    plan_.codeSize *= copies;
  }

  bool suits(size_t depth, int64_t factor) {
    const Loop& loop = loops()[depth];
    int64_t steps = loop.longestPiece().size / loop.lanes;
    if (isDivided(depth) && plan_.tiling.tileRows % (loop.lanes * factor) != 0) return false;
    return steps % factor == 0 || steps >= 8 * factor;
  }

  const Nest& nest_;
  NestPlan plan_;
  SmallVector<bool> mergesWithOuter_;  ///< For each loop but the first.
  int64_t vectorLanes_ = 1;
};

}  // namespace

SmallVector<LoopPiece, 3> Loop::pieces() const {
  SmallVector<LoopPiece, 3> all;
  int64_t start = 0;
  for (int64_t cut : cuts) {
    all.push_back({start, cut - start});
    start = cut;
  }
  all.push_back({start, size() - start});
  return all;
}

LoopPiece Loop::longestPiece() const { return std::ranges::max(pieces(), {}, &LoopPiece::size); }

NestPlan planStage(const Nest& nest, VectorFeatures features, Tiling imposed) {
  return Planner(nest, features).stage(imposed);
}

NestPlan planAlone(const Nest& nest, VectorFeatures features, int workers) {
  return Planner(nest, features).alone(workers);
}

}  // namespace meshwright
