// Dots and convolutions take their operands in any layout, so they absorb data movement.

#include "simplify/building.h"
#include "simplify/matching.h"
#include "simplify/rules.h"

namespace meshwright::rules {
namespace {

/// An operand, with a label for each dimension.
struct Labelled {
  Value value;
  Dimensions labels;

  bool absorbTranspose() {
    auto transpose = value.getDefiningOp<TransposeOp>();
    if (!transpose) return false;
    value = transpose.getInput();
    labels = pick(labels, sortingOrderOf(transpose.getPermutation()));
    return true;
  }

  /// The matmul kernel widens 16-bit floats as it packs them.
  bool absorbWidening() {
    PointwiseOp convert = pointwiseOf(value, PointwiseKind::Convert);
    if (!convert || !elementOf(value).isF32()) return false;
    Type narrow = elementOf(convert.getOperand(0));
    if (!narrow.isF16() && !narrow.isBF16()) return false;
    value = convert.getOperand(0);
    return true;
  }

  void dropUnitDimensions(TensorBuilder& build) {
    labels = pick(labels, longDimensionsOf(shapeOf(value)));
    value = squeeze(build, value);
  }
};

Labelled lhsOf(DotOp dot) { return {dot.getLhs(), Dimensions(dot.getLhsFactors())}; }
Labelled rhsOf(DotOp dot) { return {dot.getRhs(), Dimensions(dot.getRhsFactors())}; }

/// The dot whose result has the labels `kept`, summing over the others.
Value buildDot(const Labelled& lhs, const Labelled& rhs, ArrayRef<int64_t> kept,
               RankedTensorType type, TensorBuilder& build) {
  Dimensions factors(kept);
  llvm::copy_if(lhs.labels, std::back_inserter(factors),
                [&](int64_t label) { return !llvm::is_contained(kept, label); });
  return build.create<DotOp>(type, lhs.value, rhs.value, positionsIn(factors, lhs.labels),
                             positionsIn(factors, rhs.labels));
}

ConvolutionOp copyOf(ConvolutionOp op, Value input, Value kernel, Type type, TensorBuilder& build) {
  return cast<ConvolutionOp>(rebuild(build, op, {input, kernel}, type));
}

/// A convolution adds zeros around its spatial axes itself.
Value absorbPadding(ConvolutionOp op, TensorBuilder& build) {
  auto pad = op.getInput().getDefiningOp<PadOp>();
  if (!pad || !isZero(pad.getPadding())) return {};
  Dimensions low(op.getLow());
  for (auto [position, d] : llvm::enumerate(op.getInputLayout())) {
    const int64_t before = pad.getLow()[d], added = shapeOf(pad)[d] - shapeOf(pad.getInput())[d];
    if (pad.getInterior()[d] != 0 || before < 0 || added < before) return {};
    if (added == 0) continue;
    if (position < 2 || op.getInputDilations()[position - 2] != 1) return {};
    low[position - 2] += before;
  }
  ConvolutionOp copy = copyOf(op, pad.getInput(), op.getKernel(), op.getType(), build);
  copy.setLow(low);
  return copy;
}

}  // namespace

Value simplify(DotOp op, TensorBuilder& build) {
  Labelled lhs = lhsOf(op), rhs = rhsOf(op);
  bool changed = false;
  for (Labelled* operand : {&lhs, &rhs}) {
    changed |= operand->absorbTranspose();
    changed |= elementOf(op).isF32() && operand->absorbWidening();
    changed |= hasUnitDimension(operand->value);
  }
  if (!changed) return {};
  lhs.dropUnitDimensions(build);
  rhs.dropUnitDimensions(build);
  Dimensions kept = longDimensionsOf(shapeOf(op));
  RankedTensorType type = op.getType().clone(pick(shapeOf(op), kept));
  return build.reshape(buildDot(lhs, rhs, kept, type, build), shapeOf(op));
}

Value simplify(ConvolutionOp op, TensorBuilder& build) {
  if (auto transpose = op.getInput().getDefiningOp<TransposeOp>()) {
    ConvolutionOp copy = copyOf(op, transpose.getInput(), op.getKernel(), op.getType(), build);
    copy.setInputLayout(pick(transpose.getPermutation(), op.getInputLayout()));
    return copy;
  }
  if (auto transpose = op.getKernel().getDefiningOp<TransposeOp>()) {
    ConvolutionOp copy = copyOf(op, op.getInput(), transpose.getInput(), op.getType(), build);
    copy.setKernelLayout(pick(transpose.getPermutation(), op.getKernelLayout()));
    return copy;
  }
  if (Value unpadded = absorbPadding(op, build)) return unpadded;
  auto reverse = op.getKernel().getDefiningOp<ReverseOp>();
  if (!reverse) return {};
  Dimensions axes = positionsIn(op.getKernelLayout().drop_front(2), reverse.getDimensions());
  if (axes.size() != reverse.getDimensions().size()) return {};
  Dimensions reversed(op.getReversed());
  for (int64_t axis : axes) reversed[axis] = reversed[axis] == 0 ? 1 : 0;
  ConvolutionOp copy = copyOf(op, op.getInput(), reverse.getInput(), op.getType(), build);
  copy.setReversed(reversed);
  return copy;
}

Value transposeContraction(TransposeOp op, TensorBuilder& build) {
  Value input = op.getInput();
  if (!input.hasOneUse() || input.getParentBlock() != op->getBlock()) return {};
  if (auto dot = input.getDefiningOp<DotOp>()) {
    return buildDot(lhsOf(dot), rhsOf(dot), op.getPermutation(), op.getType(), build);
  }
  auto convolution = input.getDefiningOp<ConvolutionOp>();
  if (!convolution) return {};
  ConvolutionOp copy =
      copyOf(convolution, convolution.getInput(), convolution.getKernel(), op.getType(), build);
  copy.setResultLayout(positionsIn(op.getPermutation(), convolution.getResultLayout()));
  return copy;
}

Value sliceDot(SliceOp op, DotOp dot, TensorBuilder& build) {
  Values parts;
  for (const Labelled& operand : {lhsOf(dot), rhsOf(dot)}) {
    Dimensions starts, sizes, strides;
    for (auto [factor, size] : llvm::zip(operand.labels, shapeOf(operand.value))) {
      bool summed = factor >= rankOf(op);
      starts.push_back(summed ? 0 : op.getStarts()[factor]);
      sizes.push_back(summed ? size : shapeOf(op)[factor]);
      strides.push_back(summed ? 1 : op.getStrides()[factor]);
    }
    parts.push_back(build.slice(operand.value, starts, sizes, strides));
  }
  return rebuild(build, dot, parts, op.getType())->getResult(0);
}

}  // namespace meshwright::rules
