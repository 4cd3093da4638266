// Composites and custom calls: ops that are told apart by a name.
#include "import/lowering/external_calls.h"
#include "import/lowering/known_values.h"
#include "import/lowering/lapack.h"
#include "import/lowering/rules.h"
#include "runtime/calls/embedder.h"

namespace meshwright {
namespace {

/// Requests about sharding, layout and memory, which change no value. The marks around manual
/// code are still here only in a program for one device.
constexpr llvm::StringLiteral kIdentityTargets[] = {
    "LayoutConstraint",
    "MoveToDevice",
    "MoveToHost",
    "SPMDFullToShardShape",
    "SPMDShardToFullShape",
    "Sharding",
    "annotate_device_placement",
    "xla.sdy.FuncResultSharding",
    "xla.sdy.GlobalToLocalShape",
    "xla.sdy.LocalToGlobalShape",
    "xla.sdy.PropagationBarrier",
};

Values lowerComposite(OpLowering& op) {
  StringRef name = op.text("name");
  bool isUnary = op.operands().size() == 1;
  if (name == "chlo.erf" && isUnary) return {op.apply(PointwiseKind::Erf, op.operand())};
  // Their decompositions cancel near zero for complex numbers, and lose digits in `f64`.
  if ((name == "chlo.sinh" || name == "chlo.cosh") && isUnary && op.resultTypes().size() == 1)
    return op.lowerAs(name, op.operands());
  if (name == "chlo.top_k" && isUnary && op.resultTypes().size() == 2 &&
      llvm::all_of(op.resultTypes(), isTensor)) {
    return op.create<TopKOp>(op.resultType(0), op.resultType(1), op.operand()).getResults();
  }
  return op.inlineCall(op.text("decomposition"), op.operands());
}

/// If `sort` puts floats in order and carries their positions along, as it does for JAX, whether
/// the largest come first.
std::optional<bool> isDescendingArgsort(SortOp sort) {
  mlir::Region& body = sort.getBody();
  if (sort.getNumOperands() != 2 || yieldedBy(body).size() != 1) return std::nullopt;
  auto positions = unconstrained(sort.getOperand(1)).getDefiningOp<IotaOp>();
  auto compare = yieldedBy(body)[0].getDefiningOp<PointwiseOp>();
  if (!positions || positions.getDimension() != sort.getDimension() ||
      !elementOf(positions).isSignlessInteger(32) || !isFloat(elementOf(sort.getOperand(0))) ||
      !compare || !llvm::equal(compare.getInputs(), body.getArguments().take_front(2))) {
    return std::nullopt;
  }
  if (compare.getKind() == PointwiseKind::Gt) return true;
  if (compare.getKind() == PointwiseKind::Lt) return false;
  return std::nullopt;
}

Values topKAlong(OpLowering& op, Value input, int64_t dimension, int64_t k, bool largest) {
  auto swapped = llvm::to_vector(llvm::seq(rankOf(input)));
  std::swap(swapped[dimension], swapped.back());
  PointwiseKind reversal = isFloat(elementOf(input)) ? PointwiseKind::Neg : PointwiseKind::Not;
  auto flip = [&](Value value) { return largest ? value : op.apply(reversal, value); };
  Value rows = flip(op.transpose(input, swapped));
  Dimensions shape(shapeOf(rows));
  shape.back() = k;
  RankedTensorType type = typeOf(rows).clone(shape);
  auto top = op.create<TopKOp>(type, type.clone(op.ops().getI32Type()), rows);
  return {op.transpose(flip(top.getValues()), swapped), op.transpose(top.getIndices(), swapped)};
}

/// The exact answer is a valid approximation.
Values lowerApproxTopK(OpLowering& op) {
  auto config = op.source().find<mlir::DictionaryAttr>("mhlo.backend_config");
  auto along = config ? config.getAs<mlir::IntegerAttr>("reduction_dim") : nullptr;
  StringRef comparator = op.calledComputation();
  size_t count = op.resultTypes().size();
  if (!op.require(along && op.operands().size() == 2 * count,
                  "a reduction_dim, and two operands per result")) {
    return {};
  }
  int64_t dimension = along.getValue().getSExtValue();
  ValueRange inputs = op.operands().take_front(count);
  SmallVector<Type> scalars;
  for (Value input : inputs) {
    op.require(shapeOf(input) == shapeOf(inputs[0]) && rankOf(input) == op.resultType().getRank(),
               "inputs of one shape, of the results' rank");
    scalars.append(2, RankedTensorType::get({}, elementOf(input)));
  }
  if (!op.requireDimensions(dimension, op.resultType().getRank(), "reduction_dim")) return {};
  int64_t k = op.integerOr("k", op.resultType().getDimSize(dimension));
  if (!op.require(k >= 0 && k <= shapeOf(inputs[0])[dimension], "k within its dimension"))
    return {};

  auto sort = op.create<SortOp>(inputs.getTypes(), inputs, static_cast<uint64_t>(dimension));
  op.fillRegion(sort.getBody(), scalars,
                [&](ValueRange arguments) { return op.inlineCall(comparator, arguments); });
  if (!op.ok()) return {};
  if (std::optional<bool> descending = isDescendingArgsort(sort)) {
    sort.erase();
    return topKAlong(op, inputs[0], dimension, k, *descending);
  }
  return llvm::map_to_vector<2>(sort.getResults(),
                                [&](Value all) { return op.sliceAlong(all, dimension, 0, k); });
}

/// How XLA's own dialect exports the ops that StableHLO lacks.
Values lowerMhloTopK(OpLowering& op) {
  auto attributes = op.source().find<mlir::DictionaryAttr>("mhlo.attributes");
  auto largest = attributes ? attributes.getAs<mlir::BoolAttr>("largest") : nullptr;
  int64_t last = rankOf(op.operand()) - 1;
  if (!op.require(last >= 0 && op.resultType().getRank() > 0, "a dimension")) return {};
  int64_t k = op.resultType().getShape().back();
  if (!op.require(k >= 0, "a static k")) return {};
  return topKAlong(op, op.operand(), last, k, !largest || largest.getValue());
}

Values lowerAllocateBuffer(OpLowering& op) { return {op.splat(op.resultType(), 0)}; }

/// Keeps a value alive so that its computation can be timed. Nothing can observe it.
Values lowerSink(OpLowering&) { return {}; }

Values lowerCustomCall(OpLowering& op) {
  StringRef target = op.text("call_target_name");
  if (llvm::is_contained(kIdentityTargets, target)) {
    size_t shapes = op.integers("indices_of_shape_operands").size();
    return op.operands().drop_back(std::min(shapes, op.operands().size()));
  }
  if (std::optional<Values> results = lowerLapackCall(op, target)) return *results;
  std::string name = "@" + target.str();
  if (!findRule(name) && target.starts_with("mhlo."))
    name = "chlo." + target.split('.').second.str();
  if (findRule(name)) return op.lowerAs(name, op.operands());
  if (std::optional<Values> results = lowerExternalCall(op, target)) return *results;
  return op.unsupported("custom call '" + target + "'" +
                        (hasEmbedder() ? ": no typed FFI target of this name is registered" : ""));
}

constexpr Rule kRules[] = {
    {"@AllocateBuffer", lowerAllocateBuffer, 0},
    flexible({"@ApproxTopK", lowerApproxTopK, kAny, atLeast(1)}),
    flexible({"@TopK", lowerMhloTopK, 1, 2}),
    {"@dce_sink", lowerSink, kAny, 0},
    flexible({"@mhlo.topk", lowerMhloTopK, 1, 2}),
    flexible({"composite", lowerComposite, kAny, kAny, kAny}),
    flexible({"custom_call", lowerCustomCall, kAny, kAny}),
};

}  // namespace

ArrayRef<Rule> customCallRules() { return kRules; }

}  // namespace meshwright
