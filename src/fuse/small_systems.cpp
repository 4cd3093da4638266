// A call of a precompiled kernel costs a loop more than the whole of a small factorisation, and
// takes the operands out of registers. These are the kernels' own algorithms, unrolled.
#include <cmath>

#include "cluster/block_graph.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/passes.h"
#include "simplify/building.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// Larger right-hand sides are worth the kernel's call.
constexpr int64_t kMostUnknowns = 64;

/// The entry of each matrix of a batch.
Value entryOf(Value matrices, int64_t row, int64_t column, TensorBuilder& build) {
  int64_t rank = rankOf(matrices);
  Dimensions starts(rank - 2, 0), sizes(shapeOf(matrices).drop_back(2));
  starts.append({row, column});
  sizes.append({1, 1});
  return build.reshape(build.slice(matrices, starts, sizes), shapeOf(matrices).drop_back(2));
}

/// Joins values of one shape along a new dimension.
Value stack(ValueRange parts, int64_t dimension, TensorBuilder& build) {
  Dimensions shape(shapeOf(parts[0]));
  shape.insert(shape.begin() + dimension, 1);
  return build.concatenate(
      llvm::map_to_vector(parts, [&](Value part) { return build.reshape(part, shape); }),
      dimension);
}

Value expand(CholeskyOp op, TensorBuilder& build) {
  int64_t order = shapeOf(op).back();
  // The upper factor is the transposed lower factor of the transpose.
  auto place = [&](int64_t row, int64_t column) {
    return op.getLower() ? row * order + column : column * order + row;
  };
  Value zero = build.splat(op.getType().clone(shapeOf(op).drop_back(2)), 0), pivot;
  Values factor(order * order, zero);
  for (int64_t column = 0; column < order; ++column) {
    for (int64_t row = column; row < order; ++row) {
      int64_t at = place(row, column);
      Value rest = entryOf(op.getInput(), at / order, at % order, build);
      for (int64_t k = 0; k < column; ++k) {
        rest = build.apply(Sub, rest,
                           build.apply(Mul, factor[place(row, k)], factor[place(column, k)]));
      }
      if (row == column) pivot = rest;
      factor[at] = row == column ? build.apply(Sqrt, rest)
                                 : build.apply(Div, rest, factor[place(column, column)]);
    }
  }
  // A pivot that is not positive makes each later one NaN or -infinity.
  Value exists = build.apply(Gt, pivot, zero), nan = build.splatLike(zero, NAN);
  for (Value& entry : factor) {
    if (entry != zero) entry = build.select(exists, entry, nan);
  }
  return build.reshape(stack(factor, rankOf(zero), build), shapeOf(op));
}

Value expand(TriangularSolveOp op, TensorBuilder& build) {
  int64_t order = shapeOf(op.getA()).back(), batchRank = rankOf(op) - 2;
  // Transposing both sides turns a solve from the right into one from the left.
  bool transposed = op.getTranspose() == op.getLeftSide(), lower = op.getLower() != transposed;
  int64_t along = batchRank + !op.getLeftSide();
  Dimensions rowShape(shapeOf(op));
  rowShape.erase(rowShape.begin() + along);
  auto coefficient = [&](int64_t row, int64_t column) {
    if (transposed) std::swap(row, column);
    return build.broadcast(entryOf(op.getA(), row, column, build), rowShape,
                           llvm::to_vector(llvm::seq(batchRank)));
  };
  auto rowAt = [&](int64_t step) { return lower ? step : order - 1 - step; };
  Values unknowns(order);
  for (int64_t step = 0; step < order; ++step) {
    int64_t row = rowAt(step);
    Value rest = build.reshape(build.sliceAlong(op.getB(), along, row, 1), rowShape);
    for (int64_t known : llvm::map_range(llvm::seq(step), rowAt))
      rest = build.apply(Sub, rest, build.apply(Mul, coefficient(row, known), unknowns[known]));
    unknowns[row] = op.getUnitDiagonal() ? rest : build.apply(Div, rest, coefficient(row, row));
  }
  return stack(unknowns, along, build);
}

bool isSmallSystem(Operation* op) {
  if (!isa<CholeskyOp, TriangularSolveOp>(op) || isComplex(elementOf(op->getResult(0))))
    return false;
  int64_t most = isa<CholeskyOp>(op) ? kTinyElements : kMostUnknowns;
  return shapeOf(op->getOperand(0)).back() <= kUnrolledSize && countOf(op->getResult(0)) <= most;
}

}  // namespace

LogicalResult expandSmallSystems(FuncOp function, PassContext& context) {
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (Operation& op : llvm::make_early_inc_range(block)) {
      if (!isSmallSystem(&op) || !op.getParentOfType<WhileOp>() || !context.fuel.spend()) continue;
      mlir::OpBuilder builder(&op);
      TensorBuilder build(builder, op.getLoc());
      auto cholesky = dyn_cast<CholeskyOp>(op);
      op.getResult(0).replaceAllUsesWith(cholesky ? expand(cholesky, build)
                                                  : expand(cast<TriangularSolveOp>(op), build));
      op.erase();
    }
  });
  return success();
}

}  // namespace meshwright
