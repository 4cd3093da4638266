// Ops that write at indices, in the order of the indices.
#include "tensorflow/lowering/ops/indexing.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

Values scatterNd(NodeLowering& op, Value table, Value indices, Value updates, Combiner combiner) {
  // A single vector of indices stands for as many vectors of one.
  if (rankOf(indices) == 1) indices = op.reshape(indices, {countOf(indices), 1});
  if (countOf(indices) == 0 && countOf(updates) == 0) return {table};
  if (!op.require(rankOf(indices) > 0 && shapeOf(indices).back() <= rankOf(table) &&
                      shapeGatheredByVectors(table, indices) == Dimensions(shapeOf(updates)),
                  "an update for each vector of indices")) {
    return {};
  }
  if (!ignoresBadIndices(op)) {
    op.faultIf(leavesTable(op, table, indices).value(), "an index is out of range");
  }
  return {scatterByVectors(op, table, indices, updates, combiner)};
}

Values lowerScatterNd(NodeLowering& op) {
  const Dimensions shape = op.knownVector(2);
  if (!op.requireShape(shape)) return {};
  const Value zeros = op.splat(typeOf(op.input(1)).clone(shape), 0);
  return scatterNd(op, zeros, op.input(0), op.input(1), Add);
}

/// With no kind, updates replace.
template <PointwiseKind... Kind>
Values lowerTensorScatter(NodeLowering& op) {
  return scatterNd(op, op.input(0), op.input(1), op.input(2), Combiner(Kind...));
}

/// Updates rows of a variable. With no kind, they are replaced.
template <PointwiseKind... Kind>
Values lowerRowScatter(NodeLowering& op) {
  if (!requireRankFrom(op, 0, 1)) return {};
  const Value table = op.input(0), indices = op.input(1), updates = op.input(2);
  const Dimensions shape = shapeGatheredAlong(table, indices, 0);
  op.require(rankOf(updates) == 0 || shapeOf(updates) == ArrayRef(shape), "a row for each index");
  if (!op.requireShape(shape)) return {};
  const int64_t rows = shapeOf(table)[0];
  op.faultIf(isOutside(op, indices, rows).value(),
             "an index is not in [0, " + llvm::Twine(rows) + ")");
  if (Combiner(Kind...) == Div && isInteger(elementOf(table))) {
    op.faultIf(op.term(updates).is(0).value(), "integer division by zero");
  }
  return {scatterAlong(op, table, indices, broadcastTo(op, updates, shape), 0, Combiner(Kind...))};
}

/// Rows of a negative segment are dropped.
template <PointwiseKind Kind>
Values lowerUnsortedSegment(NodeLowering& op) {
  const Value ids = op.input(1);
  const int64_t segments = op.knownInteger(2);
  const Value data = Kind == Add ? widened(op, op.input()).value() : op.input();
  if (!op.require(shapeOf(data).take_front(rankOf(ids)) == shapeOf(ids),
                  "a segment for each row")) {
    return {};
  }
  const Dimensions shape = joined({segments, shapeOf(data).drop_front(rankOf(ids))});
  if (!op.requireShape(shape)) return {};
  op.faultIf(comparableWith(op, ids, segments).apply(Ge, static_cast<double>(segments)).value(),
             "a segment is not below " + llvm::Twine(segments));
  const Value empty = Kind == Add || Kind == Mul ? scalarLike(op, data, Kind == Mul)
                                                 : finiteIdentity(op, Kind, data);
  const Value result = scatterAlong(op, broadcastTo(op, empty, shape), ids, data, 0, Kind);
  return {op.convert(result, elementOf(op.input()))};
}

constexpr Rule kRules[] = {
    {"ScatterNd", lowerScatterNd, "itk"},
    {"TensorScatterAdd", lowerTensorScatter<Add>, "TiT"},
    {"TensorScatterMax", lowerTensorScatter<Max>, "TiT", kReals},
    {"TensorScatterMin", lowerTensorScatter<Min>, "TiT", kReals},
    {"TensorScatterSub", lowerTensorScatter<Sub>, "TiT", kNumbers},
    {"TensorScatterUpdate", lowerTensorScatter<>, "TiT"},
    {"UnsortedSegmentMax", lowerUnsortedSegment<Max>, "Tik", kReals},
    {"UnsortedSegmentMin", lowerUnsortedSegment<Min>, "Tik", kReals},
    {"UnsortedSegmentProd", lowerUnsortedSegment<Mul>, "Tik", kNumbers},
    {"UnsortedSegmentSum", lowerUnsortedSegment<Add>, "Tik", kNumbers},
    {"_ScatterAdd", lowerRowScatter<Add>, "TiT", kNumbers},
    {"_ScatterDiv", lowerRowScatter<Div>, "TiT", kNumbers},
    {"_ScatterMax", lowerRowScatter<Max>, "TiT", kReals},
    {"_ScatterMin", lowerRowScatter<Min>, "TiT", kReals},
    {"_ScatterMul", lowerRowScatter<Mul>, "TiT", kNumbers},
    {"_ScatterSub", lowerRowScatter<Sub>, "TiT", kNumbers},
    {"_ScatterUpdate", lowerRowScatter<>, "TiT"},
};

}  // namespace

ArrayRef<Rule> scatterRules() { return kRules; }

}  // namespace meshwright::tf
