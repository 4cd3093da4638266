// Calls out of the program. The target knows nothing of shards, so only a batch divides, and never
// with padding, which it would take for a problem.
#include "ir/causes.h"
#include "runtime/calls/external_call.h"
#include "shard/families.h"
#include "simplify/building.h"

namespace meshwright::shard {
namespace {

bool isOrdered(ExternalCallOp op) {
  return op.getDevice() && op.getNumOperands() > 0 && op.getOrder(0).empty() &&
         rankOf(op.getOperand(0)) == 1;
}

/// A device keeps its own calls in order. Others must wait for it only if they have some too.
bool isAwaited(ExternalCallOp op) {
  const auto isElsewhere = [&](ExternalCallOp other) {
    const bool found = isOrdered(other) && other.getDevice() != op.getDevice();
    return found ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return isOrdered(op) && op->getParentOfType<FuncOp>().walk(isElsewhere).wasInterrupted();
}

}  // namespace

void amend(ExternalCallOp op, Rule& rule) {
  const auto share = [&](int factor) {
    rule.factors[factor].kind = FactorKind::Parallel;
    rule.requireEven(factor);
  };
  if (op.getPiecewise()) llvm::for_each(llvm::seq<int>(std::ssize(rule.factors)), share);
  for (uint64_t d = 0; d < op.getBatchRank() && !rule.types.empty(); ++d) {
    const int factor = rule.factorsOf(0)[d][0];
    share(factor);
    for (TensorFactors& tensor : llvm::concat<TensorFactors>(rule.operands, rule.results))
      tensor[d] = {factor};
  }
}

Values buildCallOnOneDevice(ExternalCallOp op, LocalOp& local, int64_t devices) {
  TensorBuilder& build = local.build;
  mlir::OpBuilder& builder = build.ops();
  const auto device = static_cast<int64_t>(*op.getDevice() % devices);
  const auto scalar = RankedTensorType::get({}, builder.getI32Type());
  Value isChosen = build.apply(PointwiseKind::Eq, build.create<DeviceIdOp>(scalar),
                               build.splatBits(scalar, device));
  // The last result says that the call has ended.
  SmallVector<Type> types(op.getResultTypes());
  types.push_back(scalar);
  auto choice = build.create<CaseOp>(types, build.convert(isChosen, builder.getI32Type()), 2);
  builder.createBlock(&choice.getBranches()[0]);
  build.create<YieldOp>(llvm::map_to_vector(
      types, [&](Type type) { return build.splat(cast<RankedTensorType>(type), 0); }));
  builder.createBlock(&choice.getBranches()[1]);
  auto call = cast<ExternalCallOp>(local.rebuild());
  call.removeDeviceAttr();
  Values made = call.getResults();
  made.push_back(build.splat(scalar, 1));
  build.create<YieldOp>(made);
  builder.setInsertionPointAfter(choice);

  TensorBuilder mover(builder, because(op.getLoc(), "a call is made on one device"));
  Values results = choice.getResults();
  for (Value& result : results) {
    if (countOf(result) == 0) continue;
    result = mover.create<PermuteOp>(result.getType(), result, Dimensions(devices, device), nullptr)
                 .getResult(0);
  }
  Value ended = results.pop_back_val();
  if (isAwaited(op)) {
    build.create<ExternalCallOp>(mlir::TypeRange(), ended, kFenceTarget,
                                 builder.getDictionaryAttr({}), /*has_effects=*/true, nullptr,
                                 nullptr, /*batch_rank=*/0, /*piecewise=*/false, nullptr);
  }
  return results;
}

bool inspectsLayout(Operation* op) {
  auto call = dyn_cast<ExternalCallOp>(op);
  return call && call.getPiecewise() && call.getConfig().contains("inspects") &&
         call.getNumOperands() == 1 && call.getNumResults() == 0;
}

void buildInspection(TensorBuilder& build, ExternalCallOp op, const Layout& layout,
                     int64_t devices) {
  SmallVector<int64_t> shards;
  for (int64_t device = 0; device < devices; ++device) {
    for (const DimensionLayout& dimension : layout.dimensions)
      shards.push_back(coordinateOf(dimension.axes, device));
  }
  auto type =
      RankedTensorType::get({devices, std::ssize(layout.dimensions)}, build.ops().getI64Type());
  Value table = build.constant(mlir::DenseElementsAttr::get(type, ArrayRef(shards)));
  cast<ExternalCallOp>(rebuild(build, op, table, {})).removeOrdersAttr();
}

}  // namespace meshwright::shard
