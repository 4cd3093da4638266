// Kernels take only bodies of scalar arithmetic. A reduction or scatter with any other body, such
// as one that loops or reads a table, becomes a loop that folds in one element on each trip.

#include <llvm/ADT/TypeSwitch.h>

#include "ir/formula.h"
#include "simplify/building.h"
#include "simplify/legal_forms.h"
#include "simplify/matching.h"
#include "simplify/rules.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// For each trip in row-major order, the flat position of the element that it reads, and of the one
/// that it updates. A trip with a negative target does nothing.
struct Trips {
  Value sources;
  Value targets;
};

/// The row-major position of each element of `shape`.
Value positionsOf(ArrayRef<int64_t> shape, TensorBuilder& build) {
  auto flat = RankedTensorType::get({productOf(shape)}, build.ops().getI64Type());
  return build.reshape(build.iota(flat, 0), shape);
}

Trips tripsOf(ReduceOp op, TensorBuilder& build) {
  ArrayRef<int64_t> shape = shapeOf(op.getInputs()[0]);
  Dimensions kept = complementOf(op.getDimensions(), std::ssize(shape));
  Value targets = build.broadcast(positionsOf(shapeOf(op.getResult(0)), build), shape, kept);
  return {positionsOf(shape, build), targets};
}

Trips tripsOf(ReduceWindowOp op, TensorBuilder& build) {
  ArrayRef<int64_t> input = shapeOf(op.getInputs()[0]), result = shapeOf(op.getResult(0));
  int64_t rank = std::ssize(input);
  Dimensions shape(result);
  llvm::append_range(shape, op.getWindow());
  Term targets(build, build.broadcast(positionsOf(result, build), shape, complementOf({}, rank)));
  Term sources = targets.splat(0);
  auto along = [&](int64_t d) { return Term(build, build.iota(typeOf(targets.value()), d)); };
  auto number = [&](int64_t n) { return Term(build, build.splatBits(typeOf(targets.value()), n)); };
  for (int64_t d = 0; d < rank; ++d) {
    Term dilated = along(d) * number(op.getStrides()[d]) - number(op.getLow()[d]) +
                   along(rank + d) * number(op.getWindowDilations()[d]);
    Term dilation = number(op.getInputDilations()[d]), position = dilated / dilation;
    Term exists = (dilated > -1) & dilated.apply(Rem, dilation).is(0);
    targets = (exists & (position < number(input[d]))).choose(targets, -1);
    sources = sources * number(input[d]) + position;
  }
  return {sources.value(), targets.value()};
}

Trips tripsOf(ScatterOp op, TensorBuilder& build) {
  Value sources = positionsOf(shapeOf(op.getUpdates()[0]), build);
  Value places = positionsOf(shapeOf(op.getTables()[0]), build);
  Value targets =
      build.create<GatherOp>(sources.getType(), places, op.getIndices(), op.getStartDimensions(),
                             op.getIndexDimensions(), op.getWindowDimensions());
  Value inside = rules::windowsInside(op, build);
  targets = build.select(inside, targets, build.splatLike(targets, -1));
  // Each window is finished before the next begins.
  Dimensions order(op.getIndexDimensions());
  llvm::append_range(order, complementOf(order, rankOf(sources)));
  return {build.transpose(sources, order), build.transpose(targets, order)};
}

void fillRegion(mlir::Region& region, mlir::TypeRange types, TensorBuilder& build,
                llvm::function_ref<Values(ValueRange)> yielded) {
  mlir::OpBuilder::InsertionGuard guard(build.ops());
  SmallVector<mlir::Location> locations(types.size(), build.location());
  mlir::Block* block = build.ops().createBlock(&region, {}, types, locations);
  build.create<YieldOp>(yielded(block->getArguments()));
}

Value elementAt(Value flat, Value position, TensorBuilder& build) {
  return build.reshape(build.create<DynamicSliceOp>(typeOf(flat).clone({1}), flat, position), {});
}

/// Combines elements of `inputs` into `tables` by the body of `op`, which this takes away.
Values fold(Operation* op, ValueRange tables, ValueRange inputs, Trips trips,
            TensorBuilder& build) {
  auto flatten = [&](Value value) { return build.reshape(value, countOf(value)); };
  Value sources = flatten(trips.sources), targets = flatten(trips.targets);
  Values elements = llvm::map_to_vector<2>(inputs, flatten);
  Values state = llvm::map_to_vector<2>(tables, flatten);
  state.push_back(build.splat(RankedTensorType::get({}, elementOf(sources)), 0));

  auto loop = build.create<WhileOp>(ValueRange(state).getTypes(), state);
  fillRegion(loop.getCondition(), loop.getResultTypes(), build, [&](ValueRange now) -> Values {
    return {build.apply(Lt, now.back(), build.splatBits(typeOf(now.back()), countOf(sources)))};
  });
  fillRegion(loop.getBody(), loop.getResultTypes(), build, [&](ValueRange now) {
    Term trip(build, now.back()), target(build, elementAt(targets, trip.value(), build));
    Values held;
    for (Value table : now.drop_back()) held.push_back(elementAt(table, target.value(), build));
    // A body that loops might never end on elements that it was not meant to see.
    Value isSkipped = (target < 0).to(build.ops().getI32Type()).value();
    auto choice = build.create<CaseOp>(ValueRange(held).getTypes(), isSkipped, 2);
    fillRegion(choice.getBranches()[0], {}, build, [&](ValueRange) {
      Value source = elementAt(sources, trip.value(), build);
      Values arguments = held;
      for (Value flat : elements) arguments.push_back(elementAt(flat, source, build));
      return inlineRegion(build, op->getRegion(0), arguments);
    });
    fillRegion(choice.getBranches()[1], {}, build, [&](ValueRange) { return held; });
    Values next;
    for (auto [table, element] : llvm::zip(now, choice.getResults())) {
      next.push_back(build.create<DynamicUpdateSliceOp>(table.getType(), table,
                                                        build.reshape(element, 1), target.value()));
    }
    next.push_back((trip + 1).value());
    return next;
  });
  return llvm::map_to_vector<2>(loop.getResults().drop_back(), [&](Value flat) {
    return build.reshape(flat, shapeOf(op->getResult(0)));
  });
}

}  // namespace

bool canFoldSerially(Operation* op) { return isa<ReduceOp, ReduceWindowOp, ScatterOp>(op); }

Values foldSerially(Operation* op, TensorBuilder& build) {
  return llvm::TypeSwitch<Operation*, Values>(op)
      .Case<ReduceOp, ReduceWindowOp>([&](auto reduce) {
        Values tables;
        for (Value init : reduce.getInits()) tables.push_back(fill(build, init, op->getResult(0)));
        return fold(op, tables, reduce.getInputs(), tripsOf(reduce, build), build);
      })
      .Case([&](ScatterOp scatter) {
        return fold(op, scatter.getTables(), scatter.getUpdates(), tripsOf(scatter, build), build);
      });
}

}  // namespace meshwright
