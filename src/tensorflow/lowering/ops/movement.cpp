// Ops that rearrange, join and split whole tensors.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

/// A node's outputs are held one by one.
constexpr int64_t kMostPieces = 1 << 20;

Values lowerReshape(NodeLowering& op) {
  Dimensions shape = op.knownVector(1);
  int64_t* open = llvm::find(shape, -1);
  if (open != shape.end()) *open = 1;
  if (!op.requireShape(shape)) return {};
  if (open != shape.end()) {
    // If the new shape has a zero, the open size follows from the sizes that are not zero.
    const bool hasZero = llvm::is_contained(shape, 0);
    const auto count = [&](ArrayRef<int64_t> sizes) {
      Dimensions factors(sizes);
      if (hasZero) llvm::erase(factors, 0);
      return productOf(factors);
    };
    *open = count(shapeOf(op.input())) / count(shape);
  }
  if (!op.require(productOf(shape) == countOf(op.input()), "a shape with as many elements")) {
    return {};
  }
  return {op.reshape(op.input(), shape)};
}

Value withUnitAxis(NodeLowering& op, Value value, int64_t axis) {
  const ArrayRef<int64_t> shape = shapeOf(value);
  return op.reshape(value, joined({shape.take_front(axis), 1, shape.drop_front(axis)}));
}

Values lowerExpandDims(NodeLowering& op) {
  return {withUnitAxis(op, op.input(), axisAmong(op, op.knownInteger(1), rankOf(op.input()) + 1))};
}

Values lowerSqueeze(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  Dimensions dropped;
  for (int64_t named : op.attribute<std::vector<int64_t>>("squeeze_dims", {})) {
    dropped.push_back(axisAmong(op, named, std::ssize(shape)));
    if (!op.ok() || !op.require(shape[dropped.back()] == 1, "a size of 1 to squeeze")) return {};
  }
  const Dimensions kept =
      dropped.empty() ? longDimensionsOf(shape) : complementOf(dropped, std::ssize(shape));
  return {op.reshape(op.input(), pick(shape, kept))};
}

/// The axes that an input names, which must be distinct.
Dimensions distinctAxes(NodeLowering& op, size_t input) {
  const int64_t rank = rankOf(op.input());
  Dimensions axes = op.knownVector(input);
  for (int64_t& axis : axes) axis = axisAmong(op, axis, rank);
  op.require(std::ssize(axes) + std::ssize(complementOf(axes, rank)) == rank, "distinct axes");
  return axes;
}

Values lowerTranspose(NodeLowering& op) {
  const Dimensions permutation = distinctAxes(op, 1);
  if (!op.require(std::ssize(permutation) == rankOf(op.input()), "a permutation of its axes")) {
    return {};
  }
  return {op.transpose(op.input(), permutation)};
}

Values lowerConjugateTranspose(NodeLowering& op) {
  return op.lowerAs("Transpose", {conjugated(op.term(op.input())).value(), op.input(1)});
}

Values lowerReverseV2(NodeLowering& op) {
  Dimensions axes = distinctAxes(op, 1);
  if (!op.ok()) return {};
  llvm::sort(axes);
  return {reversed(op, op.input(), axes)};
}

Values lowerReverse(NodeLowering& op) {
  const Dimensions flags = op.knownVector(1);
  if (!op.require(std::ssize(flags) == rankOf(op.input()), "a flag for each axis")) return {};
  const auto axes = llvm::filter_to_vector(axesBetween(0, std::ssize(flags)),
                                           [&](int64_t axis) { return flags[axis] != 0; });
  return {reversed(op, op.input(), axes)};
}

Values lowerBroadcastTo(NodeLowering& op) {
  const Dimensions shape = op.knownVector(1);
  op.require(commonShapeOf(shapeOf(op.input()), shape) == shape, "a shape that it broadcasts to");
  if (!op.requireShape(shape)) return {};
  return {broadcastTo(op, op.input(), shape)};
}

Values lowerTile(NodeLowering& op) {
  const Dimensions multiples = op.knownVector(1);
  if (!op.require(std::ssize(multiples) == rankOf(op.input()), "a multiple for each axis"))
    return {};
  Dimensions spread, places, shape;
  for (auto [size, multiple] : llvm::zip(shapeOf(op.input()), multiples)) {
    if (multiple != 1 && size != 1) spread.push_back(multiple);
    places.push_back(std::ssize(spread));
    spread.push_back(size == 1 ? multiple : size);
    shape.push_back(saturatedProduct(size, multiple));
  }
  if (!op.requireShape(shape) || !op.requireShape(spread)) return {};
  return {op.reshape(op.broadcast(op.input(), spread, places), shape)};
}

Values concatenated(NodeLowering& op, ArrayRef<Value> pieces, int64_t axis) {
  Dimensions shape(shapeOf(pieces[0]));
  axis = axisAmong(op, axis, std::ssize(shape));
  int64_t total = 0;
  for (Value piece : pieces) {
    if (!op.require(rankOf(piece) == std::ssize(shape), "inputs of one rank")) return {};
    total += shape[axis] = shapeOf(piece)[axis];
    op.require(shapeOf(piece) == ArrayRef(shape), "shapes that differ only along its axis");
    op.requireShape(total);
  }
  shape[axis] = total;
  if (!op.requireShape(shape)) return {};
  return {op.concatenate(pieces, axis)};
}

Values lowerConcat(NodeLowering& op) {
  return concatenated(op, op.inputs().drop_front(), op.knownInteger(0));
}

Values lowerConcatV2(NodeLowering& op) {
  return concatenated(op, op.inputs().drop_back(), op.knownInteger(op.inputs().size() - 1));
}

Values lowerPack(NodeLowering& op) {
  const int64_t axis = axisAmong(op, op.attribute<int64_t>("axis", 0), rankOf(op.input()) + 1);
  if (!requireEqualShapes(op, op.inputs())) return {};
  const auto pieces =
      llvm::map_to_vector(op.inputs(), [&](Value input) { return withUnitAxis(op, input, axis); });
  return concatenated(op, pieces, axis);
}

Values split(NodeLowering& op, Value whole, int64_t axis, ArrayRef<int64_t> sizes) {
  Values pieces;
  int64_t start = 0;
  for (int64_t size : sizes) {
    if (!op.require(size >= 0 && size <= shapeOf(whole)[axis] - start, "pieces within the input")) {
      return {};
    }
    pieces.push_back(op.sliceAlong(whole, axis, std::exchange(start, start + size), size));
  }
  op.require(start == shapeOf(whole)[axis], "pieces that make up the input");
  return pieces;
}

int64_t pieceCount(NodeLowering& op, std::string_view attribute, int64_t least) {
  const auto count = op.attribute<int64_t>(attribute);
  op.require(count >= least && count <= kMostPieces, "a number of pieces up to 2^20");
  return count;
}

Values lowerSplit(NodeLowering& op) {
  const Value whole = op.input(1);
  const int64_t axis = axisAmong(op, op.knownInteger(0), rankOf(whole));
  const int64_t count = pieceCount(op, "num_split", 1);
  if (!op.ok()) return {};
  return split(op, whole, axis, Dimensions(count, shapeOf(whole)[axis] / count));
}

Values lowerSplitV(NodeLowering& op) {
  const int64_t axis = axisAmong(op, op.knownInteger(2), rankOf(op.input()));
  Dimensions sizes = op.knownVector(1);
  if (!op.require(std::ssize(sizes) == pieceCount(op, "num_split", 1), "a size for each piece")) {
    return {};
  }
  if (int64_t* open = llvm::find(sizes, -1); open != sizes.end()) {
    int64_t rest = shapeOf(op.input())[axis];
    for (int64_t size : sizes) rest = std::max<int64_t>(rest - std::max<int64_t>(size, 0), -1);
    *open = rest;
  }
  return split(op, op.input(), axis, sizes);
}

Values lowerUnpack(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  const int64_t axis = axisAmong(op, op.attribute<int64_t>("axis", 0), std::ssize(shape));
  const int64_t count = pieceCount(op, "num", 0);
  if (!op.ok()) return {};
  Values pieces = split(op, op.input(), axis, Dimensions(count, 1));
  const Dimensions kept = pick(shape, complementOf(axis, std::ssize(shape)));
  for (Value& piece : pieces) piece = op.reshape(piece, kept);
  return pieces;
}

/// A window of the input joined to itself, so the shifts need not be known.
Values lowerRoll(NodeLowering& op) {
  const Dimensions axes = op.knownVector(2);
  if (!requireEqualShapes(op, op.inputs().drop_front())) return {};
  const Value shifts = op.reshape(op.convert(op.input(1), op.ops().getI64Type()), std::ssize(axes));
  Value result = op.input();
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const int64_t axis = axisAmong(op, axes[i], rankOf(result));
    if (!op.ok()) return {};
    const auto size = static_cast<double>(shapeOf(result)[axis]);
    if (size == 0) continue;
    const Term back =
        (-op.term(op.reshape(op.sliceAlong(shifts, 0, i, 1), {}))).apply(PointwiseKind::Rem, size);
    Values starts(rankOf(result), back.splat(0).value());
    starts[axis] = (back < 0).choose(back + size, back).value();
    result =
        op.create<DynamicSliceOp>(result.getType(), op.concatenate({result, result}, axis), starts);
  }
  return {result};
}

constexpr Rule kRules[] = {
    {"BroadcastTo", lowerBroadcastTo, "tk"},
    {"Concat", lowerConcat, "kTT*"},
    {"ConcatV2", lowerConcatV2, "TT*k"},
    {"ConjugateTranspose", lowerConjugateTranspose, "tk"},
    {"ExpandDims", lowerExpandDims, "tk"},
    {"Pack", lowerPack, "TT*"},
    {"Reshape", lowerReshape, "tk"},
    {"Reverse", lowerReverse, "tk"},
    {"ReverseV2", lowerReverseV2, "tk"},
    {"Roll", lowerRoll, "tik"},
    {"Split", lowerSplit, "kt"},
    {"SplitV", lowerSplitV, "tkk"},
    {"Squeeze", lowerSqueeze, "t"},
    {"Tile", lowerTile, "tk"},
    {"Transpose", lowerTranspose, "tk"},
    {"Unpack", lowerUnpack, "t"},
};

}  // namespace

ArrayRef<Rule> movementRules() { return kRules; }

}  // namespace meshwright::tf
