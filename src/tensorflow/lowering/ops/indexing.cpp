#include "tensorflow/lowering/ops/indexing.h"

namespace meshwright::tf {
namespace {

/// The operand and attributes that `mw.gather` and `mw.scatter` share.
struct Indexing {
  Value vectors;
  Dimensions starts, indices, windows;
};

Indexing indexingAlong(TensorBuilder& build, Value table, Value indices, int64_t axis,
                       int64_t batchAxes) {
  const int64_t after = axis + rankOf(indices) - batchAxes;
  return {build.reshape(indices, joined({shapeOf(indices), 1})),
          {axis},
          joined({axesBetween(0, batchAxes), axesBetween(axis, after)}),
          joined({axesBetween(0, axis), -1, axesBetween(after, after + rankOf(table) - axis - 1)})};
}

Indexing indexingByVectors(Value table, Value indices) {
  const int64_t depth = shapeOf(indices).back(), outer = rankOf(indices) - 1;
  return {indices, axesBetween(0, depth), axesBetween(0, outer),
          joined({Dimensions(depth, -1), axesBetween(outer, outer + rankOf(table) - depth)})};
}

Value gather(TensorBuilder& build, Value table, const Indexing& how, ArrayRef<int64_t> shape) {
  const RankedTensorType type = typeOf(table).clone(shape);
  if (countOf(table) == 0) return build.splat(type, 0);
  return build.create<GatherOp>(type, table, how.vectors, how.starts, how.indices, how.windows);
}

Value scatter(TensorBuilder& build, Value table, const Indexing& how, Value updates,
              Combiner combiner) {
  if (countOf(table) == 0) return table;
  auto op = build.create<ScatterOp>(table.getType(), table, how.vectors, updates, how.starts,
                                    how.indices, how.windows);
  if (combiner) {
    build.fillCombiner(op.getBody(), *combiner, elementOf(table));
  } else {
    const mlir::OpBuilder::InsertionGuard guard(build.ops());
    const Type scalar = RankedTensorType::get({}, elementOf(table));
    mlir::Block* block = build.ops().createBlock(&op.getBody(), {}, {scalar, scalar},
                                                 {build.location(), build.location()});
    build.create<YieldOp>(block->getArgument(1));
  }
  return op.getResult(0);
}

}  // namespace

Dimensions shapeGatheredAlong(Value table, Value indices, int64_t axis, int64_t batchAxes) {
  return joined({shapeOf(table).take_front(axis), shapeOf(indices).drop_front(batchAxes),
                 shapeOf(table).drop_front(axis + 1)});
}

Value gatherAlong(TensorBuilder& build, Value table, Value indices, int64_t axis,
                  int64_t batchAxes) {
  return gather(build, table, indexingAlong(build, table, indices, axis, batchAxes),
                shapeGatheredAlong(table, indices, axis, batchAxes));
}

Value scatterAlong(TensorBuilder& build, Value table, Value indices, Value updates, int64_t axis,
                   Combiner combiner) {
  return scatter(build, table, indexingAlong(build, table, indices, axis, 0), updates, combiner);
}

Dimensions shapeGatheredByVectors(Value table, Value indices) {
  return joined({shapeOf(indices).drop_back(), shapeOf(table).drop_front(shapeOf(indices).back())});
}

Value gatherByVectors(TensorBuilder& build, Value table, Value indices) {
  return gather(build, table, indexingByVectors(table, indices),
                shapeGatheredByVectors(table, indices));
}

Value scatterByVectors(TensorBuilder& build, Value table, Value indices, Value updates,
                       Combiner combiner) {
  return scatter(build, table, indexingByVectors(table, indices), updates, combiner);
}

Term leavesTable(NodeLowering& op, Value table, Value indices) {
  const int64_t depth = shapeOf(indices).back();
  const Term index = comparableWith(op, indices, countOf(table));
  const Value sizes =
      op.integers(shapeOf(table).take_front(depth), depth, elementOf(index.value()));
  const Term isBad = (index < 0) | index.apply(PointwiseKind::Ge,
                                               op.term(broadcastTo(op, sizes, shapeOf(indices))));
  return op.term(op.reduce(PointwiseKind::Or, isBad.value(), rankOf(indices) - 1));
}

bool ignoresBadIndices(NodeLowering& op) {
  return op.attribute<std::string>("bad_indices_policy", "") == "IGNORE";
}

}  // namespace meshwright::tf
