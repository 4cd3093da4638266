#include "fuse/library_kernels.h"

#include <llvm/ADT/TypeSwitch.h>

#include "fuse/matmul_axes.h"
#include "ir/attention_op.h"

namespace meshwright {
namespace {

ElementType elementTypeOf(Value value) { return *toElementType(elementOf(value)); }

kernels::Matmul describe(DotOp op) { return *toMatmul(op); }

kernels::Convolution describe(ConvolutionOp op) {
  auto axesOf = [](Value array, ArrayRef<int64_t> layout) {
    Dimensions strides = rowMajorStrides(shapeOf(array));
    SmallVector<kernels::StridedAxis> axes;
    for (int64_t d : layout) axes.push_back({shapeOf(array)[d], strides[d]});
    return axes;
  };
  auto input = axesOf(op.getInput(), op.getInputLayout());
  auto kernel = axesOf(op.getKernel(), op.getKernelLayout());
  auto result = axesOf(op.getResult(), op.getResultLayout());
  kernels::Convolution convolution = {.type = elementTypeOf(op.getResult()),
                                      .inputBatch = input[0],
                                      .inputFeature = input[1],
                                      .kernelInput = kernel[1],
                                      .kernelOutput = kernel[0],
                                      .resultBatch = result[0],
                                      .resultFeature = result[1],
                                      .featureGroups = static_cast<int64_t>(op.getFeatureGroups()),
                                      .batchGroups = static_cast<int64_t>(op.getBatchGroups()),
                                      .int8Kernel = elementOf(op.getKernel()).isInteger(8)};
  for (size_t i = 0; i < op.getStrides().size(); ++i) {
    convolution.spatial.push_back({.input = input[i + 2],
                                   .kernel = kernel[i + 2],
                                   .result = result[i + 2],
                                   .windowStride = op.getStrides()[i],
                                   .padLow = op.getLow()[i],
                                   .inputDilation = op.getInputDilations()[i],
                                   .kernelDilation = op.getKernelDilations()[i],
                                   .reversed = op.getReversed()[i] != 0});
  }
  return convolution;
}

kernels::Attention describe(const AttentionSpace& space) {
  using Axis = kernels::AttentionAxis;
  std::vector<Axis> axes;
  for (auto [factor, size] : llvm::enumerate(space.sizes)) {
    const auto& [query, key, value, mask, bias, result] = space.steps;
    axes.push_back({size, query[factor], key[factor], value[factor], mask[factor], bias[factor],
                    result[factor]});
  }

  auto take = [&](auto position) {
    const Axis axis = *position;
    axes.erase(position);
    return axis;
  };
  auto takeLongest = [&](auto isOfKind) {
    return take(std::ranges::max_element(
        axes, {}, [&](const Axis& axis) { return isOfKind(axis) ? axis.size : 0; }));
  };
  kernels::Attention attention = {.scaleBits = std::bit_cast<uint32_t>(space.scale),
                                  .fillBits = std::bit_cast<uint32_t>(space.fill)};
  attention.depth = take(axes.end() - 1);
  attention.keys = take(axes.end() - 1);
  attention.features =
      takeLongest([](const Axis& axis) { return axis.query == 0 && axis.key == 0; });
  attention.rows = takeLongest([](const Axis& axis) { return axis.key == 0 && axis.value == 0; });
  // Heads that share their keys follow each other, so that those are packed once.
  std::ranges::sort(axes, std::greater(),
                    [](const Axis& axis) { return std::pair(axis.key, axis.result); });
  attention.batch = std::move(axes);
  return attention;
}

kernels::Attention describe(AttentionOp op) { return describe(op.getSpace()); }
kernels::AttentionGradient describe(AttentionGradientOp op) { return {describe(op.getSpace())}; }

kernels::Sort describeSort(ValueRange inputs, int64_t dimension) {
  ArrayRef<int64_t> shape = shapeOf(inputs[0]);
  kernels::Sort sort = {productOf(shape.take_front(dimension)), shape[dimension],
                        productOf(shape.drop_front(dimension + 1))};
  for (Value input : inputs) sort.elementBytes.push_back(bytesOf(elementOf(input)));
  return sort;
}

kernels::Sort describe(SortOp op) { return describeSort(op.getInputs(), op.getDimension()); }

kernels::SortByKey describe(SortByKeyOp op) {
  return {describeSort(op.getInputs(), op.getDimension()), elementTypeOf(op.getKeys())};
}

kernels::TopK describe(TopKOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInput());
  return {elementTypeOf(op.getInput()), productOf(shape.drop_back()), shape.back(),
          shapeOf(op.getValues()).back()};
}

kernels::Fft describe(FftOp op) {
  using Kind = kernels::Fft::Kind;
  constexpr Kind kKinds[] = {Kind::Forward, Kind::Inverse, Kind::RealForward, Kind::RealInverse};
  Value signal = op.getKind() == FftKind::RealInverse ? op.getResult() : op.getInput();
  ArrayRef<int64_t> shape = shapeOf(signal);
  return {kKinds[static_cast<int>(op.getKind())], realTypeOf(elementOf(signal)).isF64(),
          productOf(shape.drop_back(op.getRank())), shape.take_back(op.getRank()).vec()};
}

kernels::Cholesky describe(CholeskyOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getInput());
  return {elementTypeOf(op.getInput()), productOf(shape.drop_back(2)), shape.back(), op.getLower()};
}

kernels::TriangularSolve describe(TriangularSolveOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getB());
  return {.type = elementTypeOf(op.getB()),
          .batch = productOf(shape.drop_back(2)),
          .rows = shape[shape.size() - 2],
          .columns = shape.back(),
          .leftSide = op.getLeftSide(),
          .lower = op.getLower(),
          .unitDiagonal = op.getUnitDiagonal(),
          .transpose = op.getTranspose(),
          .conjugate = op.getConjugate()};
}

}  // namespace

std::optional<LibraryKernel> libraryKernelOf(Operation* op) {
  return llvm::TypeSwitch<Operation*, std::optional<LibraryKernel>>(op)
      .Case<AttentionOp, AttentionGradientOp, DotOp, ConvolutionOp, SortOp, SortByKeyOp, TopKOp,
            FftOp, CholeskyOp, TriangularSolveOp>(
          [](auto typed) { return LibraryKernel(describe(typed)); })
      .Default([](Operation*) { return std::optional<LibraryKernel>(); });
}

}  // namespace meshwright
