// Ops that give shapes, axes and ranges. Their results are known at compile time.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

Value vectorOf(NodeLowering& op, ArrayRef<int64_t> numbers, Type element) {
  return op.integers(numbers, std::ssize(numbers), element);
}

/// Sizes, in the type that the attribute `out_type` names.
Value sizesOf(NodeLowering& op, ArrayRef<int64_t> sizes, ArrayRef<int64_t> shape) {
  const Type element = op.typeAttribute("out_type", DataType::Int32);
  op.require(bytesOf(element) == 8 || llvm::all_of(sizes, llvm::isInt<32>),
             "sizes that fit its 'out_type'");
  return op.integers(sizes, shape, element);
}

Values lowerShapes(NodeLowering& op) {
  return llvm::map_to_vector<2>(
      op.inputs(), [&](Value input) { return sizesOf(op, shapeOf(input), rankOf(input)); });
}

Values lowerSize(NodeLowering& op) { return {sizesOf(op, countOf(op.input()), {})}; }

Values lowerRank(NodeLowering& op) { return {sizesOf(op, rankOf(op.input()), {})}; }

Values lowerBroadcastArgs(NodeLowering& op) {
  const Dimensions a = op.knownVector(0), b = op.knownVector(1);
  const std::optional<Dimensions> shape = commonShapeOf(a, b);
  if (!op.require(shape.has_value(), "shapes that broadcast")) return {};
  return {vectorOf(op, *shape, elementOf(op.input()))};
}

Values lowerBroadcastGradientArgs(NodeLowering& op) {
  const Dimensions a = op.knownVector(0), b = op.knownVector(1);
  const std::optional<Dimensions> common = commonShapeOf(a, b);
  if (!op.require(common.has_value(), "shapes that broadcast")) return {};
  const auto summedAxesOf = [&](const Dimensions& shape) {
    const int64_t added = std::ssize(*common) - std::ssize(shape);
    Dimensions axes = axesBetween(0, added);
    for (int64_t d = 0; a != b && d < std::ssize(shape); ++d) {
      if (shape[d] == 1) axes.push_back(added + d);
    }
    return vectorOf(op, axes, elementOf(op.input()));
  };
  return {summedAxesOf(a), summedAxesOf(b)};
}

Values lowerConcatOffset(NodeLowering& op) {
  const int64_t rank = countOf(op.input(1)), axis = axisAmong(op, op.knownInteger(0), rank);
  Values offsets;
  int64_t total = 0;
  for (size_t input = 1; input < op.inputs().size(); ++input) {
    const Dimensions shape = op.knownVector(input);
    op.require(std::ssize(shape) == rank, "shapes of one rank");
    if (!op.requireShape(total) || !op.requireShape(shape)) return {};
    Dimensions offset(rank, 0);
    offset[axis] = std::exchange(total, total + shape[axis]);
    offsets.push_back(vectorOf(op, offset, elementOf(op.input(input))));
  }
  return offsets;
}

Values lowerInvertPermutation(NodeLowering& op) {
  const Dimensions permutation = op.knownVector(0);
  Dimensions inverse(permutation.size(), -1);
  for (auto [position, target] : llvm::enumerate(permutation)) {
    const bool isFree = target >= 0 && target < std::ssize(inverse) && inverse[target] < 0;
    if (!op.require(isFree, "a permutation")) return {};
    inverse[target] = static_cast<int64_t>(position);
  }
  return {vectorOf(op, inverse, elementOf(op.input()))};
}

/// The gradient of a product finds with this the axes that are not reduced.
Values lowerListDiff(NodeLowering& op) {
  op.knownVector(0);
  op.knownVector(1);
  if (!op.ok()) return {};
  // These are numbers rather than sizes, and must not saturate.
  const Dimensions all = *op.tryIntegers(op.input(0));
  Dimensions removed = *op.tryIntegers(op.input(1)), positions;
  llvm::sort(removed);
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    if (!llvm::binary_search(removed, all[i])) positions.push_back(i);
  }
  return {vectorOf(op, pick(all, positions), elementOf(op.input())),
          vectorOf(op, positions, op.typeAttribute("out_idx", DataType::Int32))};
}

/// How many steps of `delta` from `start` stay short of `limit`. Negative if they lead away from
/// it, or nowhere.
Term stepsBetween(NodeLowering& op, Term start, Term limit, Term delta) {
  const Type count = op.ops().getI64Type();
  const Term isValid =
      ((delta > 0) & start.apply(Le, limit)) | ((delta < 0) & start.apply(Ge, limit));
  if (isFloat(elementOf(start.value()))) {
    return isValid.choose(((limit - start) / delta).apply(Abs).apply(Ceil).to(count), -1);
  }
  // A distance may be too large for a signed type.
  const Type word = op.ops().getIntegerType(64, /*isSigned=*/false);
  const Term distance = start.apply(Max, limit).to(word) - start.apply(Min, limit).to(word);
  const Term step = delta.to(count).apply(Abs).to(word);
  return isValid.choose(distance.is(0).choose(distance, (distance - 1) / step + 1).to(count), -1);
}

Values lowerRange(NodeLowering& op) {
  const Type element = elementOf(op.input());
  SmallVector<Term, 3> bounds;
  for (auto [index, input] : llvm::enumerate(op.inputs())) {
    const bool fits = countOf(input) == 1 && elementOf(input) == element;
    if (!op.require(fits && (isInteger(element) || isFloat(element)), "real scalars of one type")) {
      return {};
    }
    if (!op.function().known().elementsOf(input)) return op.needsValueOf(index);
    bounds.push_back(op.term(op.reshape(input, {})));
  }
  const Term start = bounds[0], delta = bounds[2];
  const Dimensions shape =
      op.tryIntegers(stepsBetween(op, start, bounds[1], delta).value()).value_or(Dimensions{-1});
  if (!op.require(shape[0] >= 0, "a step that leads to the limit") || !op.requireShape(shape)) {
    return {};
  }
  const auto spread = [&](Term scalar) { return op.term(broadcastTo(op, scalar.value(), shape)); };
  return {(positionsAlong(op, shape, 0).to(element) * spread(delta) + spread(start)).value()};
}

/// The last element is exactly the end.
Values lowerLinSpace(NodeLowering& op) {
  const int64_t count = op.knownInteger(2);
  op.require(count > 0, "a positive number of elements");
  if (!requireRank(op, 0, 0) || !requireRank(op, 1, 0) || !op.requireShape(count)) return {};
  const Term start = op.term(broadcastTo(op, op.input(0), count));
  if (count == 1) return {start.value()};
  const Term end = op.term(broadcastTo(op, op.input(1), count)),
             step = positionsAlong(op, count, 0);
  const auto last = static_cast<double>(count - 1);
  const Term between = start + (end - start) / last * step.to(elementOf(op.input()));
  return {step.is(last).choose(end, between).value()};
}

constexpr Rule kRules[] = {
    {"BroadcastArgs", lowerBroadcastArgs, "kk"},
    {"BroadcastGradientArgs", lowerBroadcastGradientArgs, "kk"},
    {"ConcatOffset", lowerConcatOffset, "kkk*"},
    {"InvertPermutation", lowerInvertPermutation, "k"},
    {"LinSpace", lowerLinSpace, "TTk", kFloats},
    {"ListDiff", lowerListDiff, "kk", kIntegers},
    {"Range", lowerRange, "kkk"},
    {"Rank", lowerRank, "s"},
    {"Shape", lowerShapes, "s"},
    {"ShapeN", lowerShapes, "s*"},
    {"Size", lowerSize, "s"},
};

}  // namespace

ArrayRef<Rule> shapeRules() { return kRules; }

}  // namespace meshwright::tf
