#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {

using enum PointwiseKind;

int64_t axisAmong(NodeLowering& op, int64_t axis, int64_t rank) {
  const bool isValid = axis >= -rank && axis < rank;
  op.require(isValid, "an axis among " + llvm::Twine(rank) + ", not " + llvm::Twine(axis));
  return !isValid ? 0 : axis < 0 ? axis + rank : axis;
}

Dimensions axesBetween(int64_t first, int64_t end) {
  return llvm::to_vector<6>(llvm::seq(first, std::max(first, end)));
}

Dimensions joined(std::initializer_list<ArrayRef<int64_t>> parts) {
  Dimensions all;
  for (ArrayRef<int64_t> part : parts) llvm::append_range(all, part);
  return all;
}

int64_t saturatedProduct(int64_t a, int64_t b) {
  if (a < 0 || b < 0) return -1;
  return b > 0 && a > kMaxElements / b ? kMaxElements + 1 : a * b;
}

bool requireRank(NodeLowering& op, size_t input, int64_t rank) {
  return op.require(rankOf(op.input(input)) == rank,
                    "input " + llvm::Twine(input) + " to have rank " + llvm::Twine(rank));
}

bool requireRankFrom(NodeLowering& op, size_t input, int64_t rank) {
  return op.require(
      rankOf(op.input(input)) >= rank,
      "input " + llvm::Twine(input) + " to have a rank of at least " + llvm::Twine(rank));
}

bool requireEqualShapes(NodeLowering& op, ArrayRef<Value> values) {
  return op.require(llvm::all_equal(llvm::map_range(values, shapeOf)), "equal shapes");
}

std::optional<Dimensions> commonShapeOf(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  if (a.size() < b.size()) std::swap(a, b);
  Dimensions shape(a);
  for (auto [size, other] : llvm::zip(llvm::reverse(shape), llvm::reverse(b))) {
    if (size == 1) size = other;
    if (other != 1 && other != size) return std::nullopt;
  }
  return shape;
}

Value broadcastTo(TensorBuilder& build, Value value, ArrayRef<int64_t> shape) {
  if (shapeOf(value) == shape) return value;
  const int64_t rank = std::ssize(shape);
  return build.broadcast(value, shape, axesBetween(rank - rankOf(value), rank));
}

Values broadcastTogether(NodeLowering& op, ArrayRef<Value> values) {
  std::optional<Dimensions> shape = Dimensions();
  for (Value value : values) {
    if (shape) shape = commonShapeOf(*shape, shapeOf(value));
  }
  if (!op.require(shape.has_value(), "shapes that broadcast") || !op.requireShape(*shape))
    return {};
  return llvm::map_to_vector<2>(values,
                                [&](Value value) { return broadcastTo(op, value, *shape); });
}

bool hasChannelsFirst(NodeLowering& op) {
  const auto format = op.attribute<std::string>("data_format", "NHWC");
  const bool isFirst = format == "NCHW" || format == "NCDHW";
  if (!isFirst && format != "NHWC" && format != "NDHWC") {
    op.unsupported("its channels are neither first nor last");
  }
  return isFirst;
}

int64_t channelAxisOf(NodeLowering& op, int64_t rank) {
  return hasChannelsFirst(op) ? 1 : rank - 1;
}

Term positionsAlong(TensorBuilder& build, ArrayRef<int64_t> shape, int64_t axis) {
  // With room for sums and differences of a few sizes.
  const unsigned width = *llvm::max_element(shape) <= INT32_MAX / 4 ? 32 : 64;
  return {build, build.iota(RankedTensorType::get(shape, build.ops().getIntegerType(width)), axis)};
}

Term comparableWith(TensorBuilder& build, Value indices, int64_t size) {
  const Term term(build, indices);
  const bool fits = elementOf(indices).isSignlessInteger(32) && size <= INT32_MAX;
  return fits ? term : term.to(build.ops().getI64Type());
}

Term isOutside(TensorBuilder& build, Value indices, int64_t size) {
  const Term index = comparableWith(build, indices, size);
  return (index < 0) | index.apply(Ge, static_cast<double>(size));
}

Value scalarLike(TensorBuilder& build, Value like, double number) {
  return build.splat(RankedTensorType::get({}, elementOf(like)), number);
}

Value finiteIdentity(TensorBuilder& build, PointwiseKind extreme, Value like) {
  auto element = dyn_cast<mlir::FloatType>(elementOf(like));
  if (!element) return build.identity(extreme, elementOf(like));
  const auto number = llvm::APFloat::getLargest(element.getFloatSemantics(), extreme == Max);
  return scalarLike(build, like, number.convertToDouble());
}

Term widened(TensorBuilder& build, Value value) {
  const Term term(build, value);
  const bool isNarrow = isFloat(elementOf(value)) && bytesOf(elementOf(value)) < 4;
  return isNarrow ? term.to(build.ops().getF32Type()) : term;
}

Term conjugated(Term z) {
  if (!isComplex(elementOf(z.value()))) return z;
  return z.apply(Real).apply(Complex, -z.apply(Imag));
}

Value reversed(TensorBuilder& build, Value value, ArrayRef<int64_t> axes) {
  return axes.empty() ? value : build.create<ReverseOp>(value.getType(), value, axes);
}

Value padded(TensorBuilder& build, Value value, Value padding, ArrayRef<int64_t> shape,
             ArrayRef<int64_t> low, ArrayRef<int64_t> interior) {
  const Dimensions none(shape.size(), 0);
  if (interior.empty()) interior = none;
  if (shapeOf(value) == shape && low == ArrayRef(none) && interior == ArrayRef(none)) return value;
  return build.create<PadOp>(typeOf(value).clone(shape), value, padding, low, interior);
}

Term summed(TensorBuilder& build, Term value, ArrayRef<int64_t> axes) {
  if (axes.empty()) return value;
  return {build, build.reduce(Add, value.value(), axes, scalarLike(build, value.value(), 0))};
}

}  // namespace meshwright::tf
