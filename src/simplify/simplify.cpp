#include <llvm/ADT/TypeSwitch.h>

#include "ir/device_ops.h"
#include "simplify/legal_forms.h"
#include "simplify/passes.h"
#include "simplify/rules.h"

namespace meshwright {
namespace {

/// A rewrite can enable one of an earlier op, by removing its other users. That seldom nests.
constexpr int kMostSweeps = 4;

class Simplifier : public Sweep {
 public:
  explicit Simplifier(PassContext& context) : Sweep(&context.fuel), context_(context) {}

 private:
  Values enter(Operation* op, TensorBuilder& build) override {
    if (auto loop = dyn_cast<WhileOp>(op)) return rules::simplify(loop, build, context_.fuel);
    if (auto branch = dyn_cast<CaseOp>(op)) return rules::simplify(branch, build, context_.fuel);
    return {};
  }

  Values rewrite(Operation* op, TensorBuilder& build) override {
    if (auto loop = dyn_cast<WhileOp>(op)) {
      bool forwarded = rules::forwardCarriedValues(loop, context_.fuel);
      bool hoisted = rules::hoistInvariants(loop, context_.fuel);
      return forwarded || hoisted ? Values(loop.getResults()) : Values();
    }
    if (op->getNumResults() == 0 || isa<ConstantOp>(op) || hasEmptyTensor(op)) return {};
    Values replacement = findReplacement(op, build);
    return !replacement.empty() && context_.fuel.spend() ? replacement : Values();
  }

  Values findReplacement(Operation* op, TensorBuilder& build) const {
    Value constant = rules::moveConstant(op, build);
    if (!constant && context_.foldConstants) constant = rules::foldConstant(op, build);
    if (constant) return {constant};
    return llvm::TypeSwitch<Operation*, Values>(op)
        .Case([&](PointwiseOp pointwise) {
          Value value = rules::simplifyArithmetic(pointwise, build);
          if (!value) value = rules::shrinkPointwise(pointwise, build);
          if (!value) value = rules::simplifySparseSum(pointwise, build);
          if (!value) value = rules::confineToUpdate(pointwise, build);
          return replacementOf(value);
        })
        .Case<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, DotOp, ConcatenateOp, DynamicSliceOp,
              DynamicUpdateSliceOp, PadOp, IotaOp, ReverseOp, GatherOp, ReduceWindowOp,
              ConvolutionOp>([&](auto each) { return replacementOf(rules::simplify(each, build)); })
        .Case<ReduceOp, ScatterOp, SortOp, SortByKeyOp>(
            [&](auto each) { return rules::simplify(each, build); })
        .Default(Values());
  }

  PassContext& context_;
};

}  // namespace

bool rules::isOnMesh(Operation* op) {
  auto function = op->getParentOfType<FuncOp>();
  return function && meshOf(function) && !function->hasAttr(kGlobalTypeAttribute);
}

void simplifyRegion(mlir::Region& region, PassContext& context) {
  eraseDeadOps(region.front());
  Simplifier simplifier(context);
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    if (!simplifier.run(region)) return;
  }
  eraseDeadOps(region.front());
}

LogicalResult simplify(FuncOp function, PassContext& context) {
  simplifyRegion(function.getBody(), context);
  return success();
}

}  // namespace meshwright
