#include "cluster/block_graph.h"
#include "fuse/attention_gradient.h"
#include "fuse/attention_scores.h"
#include "fuse/passes.h"
#include "ir/attention_op.h"
#include "simplify/matching.h"
#include "simplify/sweep.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// Factors are those of `mixing`, the product of the weights and the value.
bool fuseProduct(DotOp mixing, const Factored& weights, const Factored& value, Fuel& fuel) {
  const int64_t keys = rankOf(mixing);
  const Dimensions features = complementOf(weights.factors, keys + 1);
  if (!elementOf(mixing).isF32() || std::ssize(mixing.getIndexSpace().factors) != keys + 1 ||
      features.size() != 1 || features[0] == keys ||
      shapeOf(mixing)[features[0]] < kFewestAttentionFeatures) {
    return false;
  }
  std::optional<Factored> exponentials = exponentialsOf(weights, keys);
  if (!exponentials || exponentials->value.getParentBlock() != mixing->getBlock()) return false;
  const std::optional<AttentionScores> scores = AttentionScores::match(*exponentials, value, keys);
  if (!scores || !fuel.spend()) return false;
  mlir::OpBuilder builder(mixing);
  TensorBuilder build(builder, mixing.getLoc());
  mixing->replaceAllUsesWith(scores->build<AttentionOp>(build, mixing.getType(), value));
  return true;
}

bool fuseForward(DotOp dot, Fuel& fuel) {
  const Factored lhs = {dot.getLhs(), Dimensions(dot.getLhsFactors())};
  const Factored rhs = {dot.getRhs(), Dimensions(dot.getRhsFactors())};
  return fuseProduct(dot, lhs, rhs, fuel) || fuseProduct(dot, rhs, lhs, fuel);
}

bool fuseBackward(PointwiseOp op, Fuel& fuel) {
  return op.getKind() == Exp && !op->hasOneUse() && fuseAttentionGradient(op, fuel);
}

template <typename Op>
void fuseEach(FuncOp function, Fuel& fuel, bool (*fuse)(Op, Fuel&)) {
  bool changed = false;
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (Op op : block.getOps<Op>()) changed |= fuse(op, fuel);
  });
  if (changed) eraseDeadOps(function.front());
}

}  // namespace

LogicalResult fuseAttention(FuncOp function, PassContext& context) {
  // The kernels cannot be cut into pieces that fit a budget, as tiles can.
  if (context.memoryBudget) return success();
  // Once a gradient no longer reads the weights, they need not be stored.
  fuseEach(function, context.fuel, fuseBackward);
  fuseEach(function, context.fuel, fuseForward);
  return success();
}

}  // namespace meshwright
