#include "weights/weight_uses.h"

#include "simplify/matching.h"
#include "simplify/reshaped_dimensions.h"

namespace meshwright {
namespace {

/// A loop takes a row at a time from a stack of its layers' biases too, and those stay exact.
constexpr int64_t kFewestSlicedRows = 64;

/// The channels of the input of `op`, given those of its result, if all it does is to move it.
std::optional<Dimensions> channelsBefore(Operation* op, Dimensions channels) {
  Value result = op->getResult(0);
  if (auto reshape = dyn_cast<ReshapeOp>(op))
    return reshapedDimensions(shapeOf(result), channels, shapeOf(reshape.getInput()));
  if (auto transpose = dyn_cast<TransposeOp>(op)) return pick(transpose.getPermutation(), channels);
  if (isa<SliceOp, DynamicSliceOp>(op)) {
    // Each layer of a stack gets scales of its own.
    llvm::append_range(channels, complementOf(longDimensionsOf(shapeOf(result)), rankOf(result)));
    return channels;
  }
  const bool converts =
      pointwiseOf(result, PointwiseKind::Convert) && isFloat(elementOf(op->getOperand(0)));
  return converts || isa<ReverseOp>(op) ? std::optional(channels) : std::nullopt;
}

std::optional<WeightUse> traceBack(mlir::OpOperand& operand, Dimensions channels,
                                   const FixedValues& fixed) {
  WeightUse use{&operand, operand.get(), {}, std::move(channels)};
  if (!isFloat(elementOf(use.weight)) || !isFloat(elementOf(operand.getOwner()->getResult(0))))
    return std::nullopt;
  while (Operation* op = use.weight.getDefiningOp()) {
    std::optional<Dimensions> before = channelsBefore(op, use.channels);
    if (!before) break;
    use.path.push_back(op);
    use.weight = op->getOperand(0);
    use.channels = *std::move(before);
  }
  if (countOf(use.weight) == 0 || !fixed.storageOf(use.weight)) return std::nullopt;
  std::ranges::reverse(use.path);
  use.channels = llvm::filter_to_vector<6>(longDimensionsOf(shapeOf(use.weight)), [&](int64_t d) {
    return llvm::is_contained(use.channels, d);
  });
  return use;
}

/// A lookup is a product with a one-hot vector, so its features are the table's columns. This is
/// their dimension, if `op` is one.
std::optional<int64_t> columnsOfLookup(Operation* op) {
  if (auto gather = dyn_cast<GatherOp>(op)) {
    for (int64_t d : llvm::reverse(longDimensionsOf(shapeOf(gather.getTable())))) {
      if (gather.getWindowDimensions()[d] >= 0 &&
          !llvm::is_contained(gather.getStartDimensions(), d)) {
        return d;
      }
    }
  } else if (auto slice = dyn_cast<DynamicSliceOp>(op); slice && rankOf(slice) == 2) {
    const ArrayRef<int64_t> table = shapeOf(slice.getInput());
    if (table[0] >= kFewestSlicedRows && shapeOf(slice)[1] == table[1] && table[1] > 1) return 1;
  }
  return std::nullopt;
}

}  // namespace

std::vector<WeightUse> findWeightUses(FuncOp function, const FixedValues& fixed) {
  std::vector<WeightUse> products, uses;
  llvm::DenseSet<Operation*> onPaths;
  const auto consider = [&](Operation* op, unsigned side, Dimensions channels) {
    if (fixed.contains(op->getOperand(1 - side))) return;
    std::optional<WeightUse> use = traceBack(op->getOpOperand(side), std::move(channels), fixed);
    if (!use) return;
    onPaths.insert_range(use->path);
    products.push_back(*std::move(use));
  };
  function.walk([&](Operation* op) {
    if (auto convolution = dyn_cast<ConvolutionOp>(op))
      consider(op, 1, {convolution.getKernelLayout()[0]});
    if (auto dot = dyn_cast<DotOp>(op)) {
      const auto kept = llvm::to_vector(llvm::seq(rankOf(dot)));
      consider(op, 0, positionsIn(dot.getLhsFactors(), kept));
      consider(op, 1, positionsIn(dot.getRhsFactors(), kept));
    }
  });
  function.walk([&](Operation* op) {
    const std::optional<int64_t> columns = columnsOfLookup(op);
    if (!columns || onPaths.contains(op) || fixed.contains(op->getResult(0))) return;
    if (std::optional<WeightUse> use = traceBack(op->getOpOperand(0), {*columns}, fixed))
      uses.push_back(*std::move(use));
  });
  llvm::append_range(uses, products);
  return uses;
}

Type workingTypeOf(Operation* user) {
  Type element = elementOf(user->getResult(0));
  return element.isF64() ? element : mlir::Float32Type::get(user->getContext());
}

}  // namespace meshwright
