// Padding, and the ops that move blocks of space into the batch or the channels and back.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

/// What is added at each end of each axis.
struct Margins {
  Dimensions low, high;

  /// `shape` with the margins added, or taken off if `sign` is -1.
  Dimensions around(ArrayRef<int64_t> shape, int64_t sign = 1) const {
    Dimensions sizes(shape);
    for (auto [size, before, after] : llvm::zip(sizes, low, high)) size += sign * (before + after);
    return sizes;
  }
};

/// Reads a pair for each of `count` axes from `first`. The other axes of input 0 get no margin.
Margins marginsOf(NodeLowering& op, size_t input, int64_t first, int64_t count) {
  const Dimensions pairs = op.knownIntegers(input);
  Margins margins{Dimensions(rankOf(op.input()), 0), Dimensions(rankOf(op.input()), 0)};
  op.require(shapeOf(op.input(input)) == ArrayRef<int64_t>{count, 2}, "two margins for each axis");
  if (!op.require(llvm::all_of(pairs, [](int64_t margin) { return margin >= 0; }),
                  "margins that are not negative")) {
    return margins;
  }
  for (int64_t i = 0; i < count; ++i) {
    margins.low[first + i] = pairs[2 * i];
    margins.high[first + i] = pairs[2 * i + 1];
  }
  return margins;
}

Values lowerPad(NodeLowering& op) {
  const Margins margins = marginsOf(op, 1, 0, rankOf(op.input()));
  const Dimensions shape = margins.around(shapeOf(op.input()));
  const bool hasValue = op.inputs().size() == 3;
  if (!op.requireShape(shape) || (hasValue && !requireRank(op, 2, 0))) return {};
  return {padded(op, op.input(), hasValue ? op.input(2) : scalarLike(op, op.input(), 0), shape,
                 margins.low)};
}

/// How many elements at each edge of `inner` are not mirrored. The margins must fit in the rest.
int64_t unmirroredEdge(NodeLowering& op, const Margins& margins, ArrayRef<int64_t> inner) {
  const auto mode = op.attribute<std::string>("mode");
  op.require(mode == "REFLECT" || mode == "SYMMETRIC", "a mode of REFLECT or SYMMETRIC");
  const int64_t edge = mode == "REFLECT" ? 1 : 0;
  for (auto [size, before, after] : llvm::zip(inner, margins.low, margins.high)) {
    op.require(std::max(before, after) <= std::max<int64_t>(size - edge, 0),
               "margins no wider than what they mirror");
  }
  return edge;
}

Value mirroredPart(NodeLowering& op, Value value, int64_t axis, int64_t start, int64_t size) {
  return reversed(op, op.sliceAlong(value, axis, start, size), axis);
}

Values lowerMirrorPad(NodeLowering& op) {
  Value result = op.input();
  const Margins margins = marginsOf(op, 1, 0, rankOf(result));
  const int64_t edge = unmirroredEdge(op, margins, shapeOf(result));
  if (!op.requireShape(margins.around(shapeOf(result)))) return {};
  for (int64_t d = 0; d < rankOf(result); ++d) {
    const int64_t low = margins.low[d], high = margins.high[d], size = shapeOf(result)[d];
    Values pieces;
    if (low > 0) pieces.push_back(mirroredPart(op, result, d, edge, low));
    pieces.push_back(result);
    if (high > 0) pieces.push_back(mirroredPart(op, result, d, size - edge - high, high));
    result = op.concatenate(pieces, d);
  }
  return {result};
}

Values lowerMirrorPadGrad(NodeLowering& op) {
  Value result = op.input();
  const Margins margins = marginsOf(op, 1, 0, rankOf(result));
  const Dimensions inner = margins.around(shapeOf(result), -1);
  const int64_t edge = unmirroredEdge(op, margins, inner);
  if (!op.requireShape(inner)) return {};
  for (int64_t d = 0; d < rankOf(result); ++d) {
    const int64_t low = margins.low[d], high = margins.high[d];
    const Value outer = std::exchange(result, op.sliceAlong(result, d, low, inner[d]));
    const auto foldIn = [&](int64_t from, int64_t size, int64_t to) {
      Dimensions place(inner.size(), 0);
      place[d] = to;
      const Value margin = mirroredPart(op, outer, d, from, size);
      result = op.apply(PointwiseKind::Add, result,
                        padded(op, margin, scalarLike(op, result, 0), shapeOf(result), place));
    };
    if (low > 0) foldIn(0, low, edge);
    if (high > 0) foldIn(low + inner[d], high, inner[d] - edge - high);
  }
  return {result};
}

/// The sizes of a block, along the axes that follow the batch.
Dimensions blockOf(NodeLowering& op) {
  const bool isSquare = op.inputs().size() < 3;
  const Dimensions block =
      isSquare ? Dimensions(2, op.attribute<int64_t>("block_size")) : op.knownVector(1);
  op.require(llvm::all_of(block, [](int64_t size) { return size > 0; }), "a block with elements");
  op.requireShape(block);
  if (isSquare) requireRank(op, 0, 4);
  requireRankFrom(op, 0, std::ssize(block) + 1);
  return block;
}

/// Takes the axes [batch, blocks, within, blocks, within, ..., rest] to the order
/// [within..., batch, blocks..., rest].
Dimensions blocksToBatchOrder(int64_t spatialAxes) {
  Dimensions within, blocks;
  for (int64_t i = 0; i < spatialAxes; ++i) {
    blocks.push_back(2 * i + 1);
    within.push_back(2 * i + 2);
  }
  return joined({within, Dimensions{0}, blocks, 2 * spatialAxes + 1});
}

Values lowerSpaceToBatch(NodeLowering& op) {
  const Dimensions block = blockOf(op);
  if (!op.ok()) return {};
  const int64_t axes = std::ssize(block);
  const Margins margins = marginsOf(op, op.inputs().size() - 1, 1, axes);
  const Dimensions full = margins.around(shapeOf(op.input()));
  if (!op.requireShape(full)) return {};
  Dimensions cut = {full[0]}, shape = full;
  shape[0] = saturatedProduct(full[0], productOf(block));
  for (int64_t i = 0; i < axes; ++i) {
    op.require(full[i + 1] % block[i] == 0, "padded sizes that are whole blocks");
    cut.append({shape[i + 1] /= block[i], block[i]});
  }
  cut.push_back(productOf(ArrayRef(full).drop_front(axes + 1)));
  if (!op.requireShape(shape)) return {};
  const Value space = padded(op, op.input(), scalarLike(op, op.input(), 0), full, margins.low);
  return {op.reshape(op.transpose(op.reshape(space, cut), blocksToBatchOrder(axes)), shape)};
}

Values lowerBatchToSpace(NodeLowering& op) {
  const Dimensions block = blockOf(op);
  if (!op.ok()) return {};
  const int64_t axes = std::ssize(block);
  const Margins crops = marginsOf(op, op.inputs().size() - 1, 1, axes);
  const ArrayRef<int64_t> given = shapeOf(op.input());
  op.require(given[0] % productOf(block) == 0, "a batch that is whole blocks");
  Dimensions full(given);
  full[0] /= productOf(block);
  for (int64_t i = 0; i < axes; ++i) full[i + 1] = saturatedProduct(full[i + 1], block[i]);
  const Dimensions shape = crops.around(full, -1);
  if (!op.requireShape(full) || !op.requireShape(shape)) return {};
  const Value cut = op.reshape(op.input(), joined({block, full[0], given.slice(1, axes),
                                                   productOf(given.drop_front(axes + 1))}));
  const Value space = op.reshape(op.transpose(cut, sortingOrderOf(blocksToBatchOrder(axes))), full);
  return {op.slice(space, crops.low, shape)};
}

/// Either direction exchanges the same two axes, once channels are last and sizes are factored.
template <bool ToDepth>
Values lowerDepthAndSpace(NodeLowering& op) {
  const Dimensions block = blockOf(op);
  const bool isFirst = hasChannelsFirst(op);
  if (!op.ok()) return {};
  const Value input = isFirst ? op.transpose(op.input(), {0, 2, 3, 1}) : op.input();
  const int64_t side = block[0], area = side * side, batch = shapeOf(input)[0];
  int64_t height = shapeOf(input)[1], width = shapeOf(input)[2], depth = shapeOf(input)[3];
  Dimensions cut, shape;
  if (ToDepth) {
    op.require(height % side == 0 && width % side == 0, "an image that is whole blocks");
    cut = {batch, height /= side, side, width /= side, saturatedProduct(depth, side)};
    shape = {batch, height, width, saturatedProduct(depth, area)};
  } else {
    op.require(depth % area == 0, "a depth that is whole blocks");
    cut = {batch, height, width, side, depth / side};
    shape = {batch, saturatedProduct(height, side), saturatedProduct(width, side), depth / area};
  }
  if (!op.requireShape(shape)) return {};
  const Value result = op.reshape(op.transpose(op.reshape(input, cut), {0, 1, 3, 2, 4}), shape);
  return {isFirst ? op.transpose(result, {0, 3, 1, 2}) : result};
}

constexpr Rule kRules[] = {
    {"BatchToSpace", lowerBatchToSpace, "tk"},
    {"BatchToSpaceND", lowerBatchToSpace, "tkk"},
    {"DepthToSpace", lowerDepthAndSpace<false>, "t"},
    {"MirrorPad", lowerMirrorPad, "tk"},
    {"MirrorPadGrad", lowerMirrorPadGrad, "Tk", kNumbers},
    {"Pad", lowerPad, "tk"},
    {"PadV2", lowerPad, "TkT"},
    {"SpaceToBatch", lowerSpaceToBatch, "tk"},
    {"SpaceToBatchND", lowerSpaceToBatch, "tkk"},
    {"SpaceToDepth", lowerDepthAndSpace<true>, "t"},
};

}  // namespace

ArrayRef<Rule> paddingRules() { return kRules; }

}  // namespace meshwright::tf
