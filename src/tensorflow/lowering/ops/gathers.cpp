// Ops that read at indices.
#include <bit>

#include "tensorflow/lowering/ops/indexing.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

Values lowerGather(NodeLowering& op) {
  const Value table = op.input(0), indices = op.input(1);
  auto batchAxes = op.attribute<int64_t>("batch_dims", 0);
  if (batchAxes < 0) batchAxes += rankOf(indices);
  const int64_t named = op.inputs().size() == 3 ? op.knownInteger(2) : 0;
  // An axis of 0 stands for the first after the batch.
  const int64_t axis = axisAmong(op, named == 0 ? batchAxes : named, rankOf(table));
  if (!op.require(
          batchAxes >= 0 && batchAxes <= std::min(axis, rankOf(indices)) &&
              shapeOf(table).take_front(batchAxes) == shapeOf(indices).take_front(batchAxes),
          "batch dimensions that both inputs share, before its axis")) {
    return {};
  }
  const Dimensions shape = shapeGatheredAlong(table, indices, axis, batchAxes);
  if (!op.requireShape(shape)) return {};
  if (productOf(shape) > 0) {
    op.faultIf(isOutside(op, indices, shapeOf(table)[axis]).value(),
               "an index is not in [0, " + llvm::Twine(shapeOf(table)[axis]) + ")");
  }
  return {gatherAlong(op, table, indices, axis, batchAxes)};
}

Values lowerGatherNd(NodeLowering& op) {
  const Value table = op.input(0), indices = op.input(1);
  if (!requireRankFrom(op, 1, 1) ||
      !op.require(shapeOf(indices).back() <= rankOf(table), "no more indices than dimensions") ||
      !op.requireShape(shapeGatheredByVectors(table, indices))) {
    return {};
  }
  const Value result = gatherByVectors(op, table, indices);
  const Value isBad = leavesTable(op, table, indices).value();
  if (!ignoresBadIndices(op)) {
    op.faultIf(isBad, "an index is out of range");
    return {result};
  }
  const Value isZero = op.broadcast(isBad, shapeOf(result), axesBetween(0, rankOf(isBad)));
  return {op.select(isZero, op.splatLike(result, 0), result)};
}

Values lowerOneHot(NodeLowering& op) {
  const ArrayRef<int64_t> given = shapeOf(op.input());
  const int64_t rank = std::ssize(given) + 1, depth = op.knownInteger(1);
  const int64_t axis = axisAmong(op, op.attribute<int64_t>("axis", -1), rank);
  const Dimensions shape = joined({given.take_front(axis), depth, given.drop_front(axis)});
  if (!requireRank(op, 2, 0) || !requireRank(op, 3, 0) || !op.requireShape(shape)) return {};
  const Value indices = comparableWith(op, op.input(), depth).value();
  const Value spread = op.broadcast(indices, shape, complementOf(axis, rank));
  const Value isHot = op.apply(Eq, spread, op.iota(typeOf(spread), axis));
  const Value on = broadcastTo(op, op.input(2), shape);
  return {op.select(isHot, on, broadcastTo(op, op.input(3), shape))};
}

/// Gathers from all the data joined, and a row of zeros for the positions that no index names.
Values lowerDynamicStitch(NodeLowering& op) {
  constexpr int64_t kMostRows = 1 << 24;
  const size_t count = op.inputs().size() / 2;
  if (!op.require(count > 0 && rankOf(op.input(count)) >= rankOf(op.input(0)), "data to stitch")) {
    return {};
  }
  const ArrayRef<int64_t> row = shapeOf(op.input(count)).drop_front(rankOf(op.input(0)));
  Values pieces = {op.splat(typeOf(op.input(count)).clone(joined({1, row})), 0)};
  Dimensions sources;
  int64_t nextRow = 1;
  for (size_t i = 0; i < count; ++i) {
    const Dimensions indices = op.knownIntegers(i);
    const Value data = op.input(count + i);
    if (!op.require(joined({shapeOf(op.input(i)), row}) == Dimensions(shapeOf(data)),
                    "a row of one shape for each index")) {
      return {};
    }
    for (int64_t index : indices) {
      if (!op.require(index >= 0, "indices that are not negative")) return {};
      if (index >= kMostRows) return op.unsupported("it has an index beyond 2^24");
      if (index >= std::ssize(sources)) sources.resize(index + 1, 0);
      sources[index] = nextRow++;
    }
    pieces.push_back(op.reshape(data, joined({std::ssize(indices), row})));
  }
  const Value table = op.concatenate(pieces, 0);
  return {
      gatherAlong(op, table, op.integers(sources, std::ssize(sources), op.ops().getI32Type()), 0)};
}

Values lowerReverseSequence(NodeLowering& op) {
  const int64_t rank = rankOf(op.input());
  const int64_t batchAxis = axisAmong(op, op.attribute<int64_t>("batch_dim", 0), rank);
  const int64_t timeAxis = axisAmong(op, op.attribute<int64_t>("seq_dim"), rank);
  if (!op.require(batchAxis != timeAxis, "distinct axes of batch and sequence")) return {};
  const Dimensions leading = {batchAxis, timeAxis}, grid = pick(shapeOf(op.input()), leading);
  if (!op.require(shapeOf(op.input(1)) == ArrayRef(grid[0]), "a length for each sequence"))
    return {};
  op.faultIf(isOutside(op, op.input(1), grid[1] + 1).value(), "a length is out of range");
  const Term step = positionsAlong(op, grid, 1);
  const Term length =
      op.term(op.broadcast(op.input(1), grid, Dimensions{0})).to(elementOf(step.value()));
  const Term source = (step < length).choose(length - step - 1, step);
  const Dimensions order = joined({leading, complementOf(leading, rank)});
  const Value result = gatherAlong(op, op.transpose(op.input(), order), source.value(), 1, 1);
  return {op.transpose(result, sortingOrderOf(order))};
}

/// A binary search of each row, for how many of its elements come before each value.
template <bool IsUpper>
Values lowerBound(NodeLowering& op) {
  const Value sorted = op.input(0);
  const Type index = op.typeAttribute("out_type", DataType::Int32);
  if (!requireRank(op, 0, 2) || !requireRank(op, 1, 2) ||
      !op.require(shapeOf(sorted)[0] == shapeOf(op.input(1))[0], "values for each sorted row")) {
    return {};
  }
  const Term values = op.term(op.input(1));
  const int64_t length = shapeOf(sorted)[1];
  Term count = op.term(op.splat(typeOf(op.input(1)).clone(op.ops().getI64Type()), 0));
  for (uint64_t step = std::bit_floor<uint64_t>(length); step > 0; step /= 2) {
    const Term further = count + static_cast<double>(step);
    const Term last = op.term(gatherAlong(op, sorted, (further - 1).value(), 1, 1));
    const Term isBefore = IsUpper ? (values < last).apply(Not) : last < values;
    count = (isBefore & further.apply(Le, static_cast<double>(length))).choose(further, count);
  }
  return {count.to(index).value()};
}

constexpr Rule kRules[] = {
    {"DynamicStitch", lowerDynamicStitch, "k*T*"},
    {"Gather", lowerGather, "ti"},
    {"GatherNd", lowerGatherNd, "ti"},
    {"GatherV2", lowerGather, "tik"},
    {"LowerBound", lowerBound<false>, "TT", kReals},
    {"OneHot", lowerOneHot, "ikTT"},
    {"ParallelDynamicStitch", lowerDynamicStitch, "k*T*"},
    {"ReverseSequence", lowerReverseSequence, "ti"},
    {"UpperBound", lowerBound<true>, "TT", kReals},
};

}  // namespace

ArrayRef<Rule> gatherRules() { return kRules; }

}  // namespace meshwright::tf
