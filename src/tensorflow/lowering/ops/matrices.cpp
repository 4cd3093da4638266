// Bands and diagonals of stacks of matrices, and triangular factors.
#include "tensorflow/lowering/ops/indexing.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

Term coordinates(NodeLowering& op, ArrayRef<int64_t> shape, int64_t axis) {
  return positionsAlong(op, shape, axis).to(op.ops().getI64Type());
}

/// `condition` has the last dimensions of the others.
Value choose(NodeLowering& op, Term condition, Value onTrue, Value onFalse) {
  const ArrayRef<int64_t> shape = shapeOf(onTrue);
  const Value spread = broadcastTo(op, condition.value(), shape);
  return op.select(spread, onTrue, broadcastTo(op, onFalse, shape));
}

/// A negative number of diagonals keeps that whole side.
Values lowerBandPart(NodeLowering& op) {
  if (!requireRankFrom(op, 0, 2) || !requireRank(op, 1, 0) || !requireRank(op, 2, 0)) return {};
  const ArrayRef<int64_t> matrix = shapeOf(op.input()).take_back(2);
  const auto isWithin = [&](Term distance, size_t input) {
    const Term count = op.term(op.input(input)).to(op.ops().getI64Type());
    op.faultIf((count > static_cast<double>(matrix[input - 1])).value(),
               "the band is wider than the matrix");
    const Term limit = op.term(broadcastTo(op, count.value(), matrix));
    return (limit < 0) | distance.apply(Le, limit);
  };
  const Term above = coordinates(op, matrix, 1) - coordinates(op, matrix, 0);
  const Term isInBand = isWithin(-above, 1);
  return {choose(op, isInBand & isWithin(above, 2), op.input(), scalarLike(op, op.input(), 0))};
}

/// Neighbouring diagonals of a matrix, packed as rows of one length with the highest first.
/// Diagonal 0 is the main one, and those above it are positive.
class Band {
 public:
  /// Input `range`, if the node has it, names the diagonal, or the lowest and the highest.
  Band(NodeLowering& op, size_t range) : op_(op) {
    const Dimensions ends = range < op.inputs().size() ? op.knownVector(range) : Dimensions{0};
    if (!op.require((ends.size() == 1 || ends.size() == 2) && ends.front() <= ends.back(),
                    "one diagonal, or the lowest and the highest")) {
      return;
    }
    lowest_ = ends.front();
    highest_ = ends.back();
  }

  /// That of the packed diagonals, which is 1 if there is one.
  int64_t rank() const { return lowest_ == highest_ ? 1 : 2; }
  /// The least matrix whose longest diagonal in the band has this length.
  Dimensions leastMatrixFor(int64_t length) const {
    return {length - std::min<int64_t>(highest_, 0), length + std::max<int64_t>(lowest_, 0)};
  }
  bool placeIn(ArrayRef<int64_t> matrix);
  /// The same, if no diagonal may miss the matrix.
  bool requireWithin(ArrayRef<int64_t> matrix);

  Value read(Value matrices, Value padding);
  /// `background` broadcasts to the matrices.
  Value write(Value diagonals, Value background);

 private:
  Dimensions packedShape() const {
    return rank() == 1 ? Dimensions{length_} : Dimensions{highest_ - lowest_ + 1, length_};
  }
  Term lengthOf(Term diagonal) const {
    return (diagonal.apply(Min, 0) + static_cast<double>(matrix_[0]))
        .apply(Min, -diagonal.apply(Max, 0) + static_cast<double>(matrix_[1]));
  }
  /// Where a diagonal starts in its row.
  Term indentOf(Term diagonal);
  /// Reads the last `axes` dimensions of `stack`, flattened.
  Value gatherFlat(Value stack, int64_t axes, Term positions);

  NodeLowering& op_;
  int64_t lowest_ = 0, highest_ = 0, length_ = 0;
  Dimensions matrix_;
};

bool Band::placeIn(ArrayRef<int64_t> matrix) {
  matrix_ = Dimensions(matrix);
  length_ = std::min(matrix[0] + std::min<int64_t>(highest_, 0),
                     matrix[1] - std::max<int64_t>(lowest_, 0));
  return op_.requireShape(matrix) && op_.requireShape(packedShape());
}

bool Band::requireWithin(ArrayRef<int64_t> matrix) {
  for (int64_t diagonal : {lowest_, highest_}) {
    op_.require(diagonal == 0 || (diagonal > -matrix[0] && diagonal < matrix[1]),
                "diagonals within the matrix");
  }
  return placeIn(matrix);
}

Term Band::indentOf(Term diagonal) {
  const auto align = op_.attribute<std::string>(
      "align", op_.node().op.ends_with("V3") ? "RIGHT_LEFT" : "LEFT_LEFT");
  Term indent = -lengthOf(diagonal) + static_cast<double>(length_);
  if (align.starts_with("LEFT")) indent = (diagonal < 0).choose(indent, 0);
  if (align.ends_with("LEFT")) indent = (diagonal > 0).choose(indent, 0);
  return indent;
}

Value Band::gatherFlat(Value stack, int64_t axes, Term positions) {
  const ArrayRef<int64_t> shape = shapeOf(stack);
  const Value flat =
      op_.reshape(stack, joined({shape.drop_back(axes), productOf(shape.take_back(axes))}));
  return gatherAlong(op_, flat, positions.value(), rankOf(flat) - 1);
}

Value Band::read(Value matrices, Value padding) {
  const Dimensions packed = packedShape();
  const Term place = coordinates(op_, packed, rank() - 1);
  const Term diagonal =
      (rank() == 1 ? place.splat(0) : -coordinates(op_, packed, 0)) + static_cast<double>(highest_);
  const Term step = place - indentOf(diagonal);
  const Term row = step - diagonal.apply(Min, 0), column = step + diagonal.apply(Max, 0);
  const Value elements = gatherFlat(matrices, 2, row * static_cast<double>(matrix_[1]) + column);
  return choose(op_, step.apply(Ge, 0) & (step < lengthOf(diagonal)), elements, padding);
}

Value Band::write(Value diagonals, Value background) {
  const ArrayRef<int64_t> given = shapeOf(diagonals);
  const Dimensions shape = joined({given.drop_back(rank()), matrix_});
  op_.require(given.take_back(rank()) == ArrayRef(packedShape()), "diagonals of the band's shape");
  op_.require(rankOf(background) == 0 || shapeOf(background) == ArrayRef(shape),
              "diagonals for each matrix");
  if (!op_.requireShape(shape)) return background;
  const Term row = coordinates(op_, matrix_, 0), column = coordinates(op_, matrix_, 1);
  const Term diagonal = column - row, packedRow = -diagonal + static_cast<double>(highest_);
  const Term place =
      packedRow * static_cast<double>(length_) + row.apply(Min, column) + indentOf(diagonal);
  const Term isInBand = isOutside(op_, packedRow.value(), highest_ - lowest_ + 1).apply(Not);
  return choose(op_, isInBand, gatherFlat(diagonals, rank(), place), background);
}

/// The scalar that the later versions take as their last input, or zero.
Value paddingOf(NodeLowering& op) {
  if (op.inputs().size() == 1) return scalarLike(op, op.input(), 0);
  requireRank(op, op.inputs().size() - 1, 0);
  return op.inputs().back();
}

Values lowerMatrixDiagPart(NodeLowering& op) {
  Band band(op, 1);
  const Value padding = paddingOf(op);
  if (!requireRankFrom(op, 0, 2) || !band.requireWithin(shapeOf(op.input()).take_back(2)))
    return {};
  return {band.read(op.input(), padding)};
}

Values lowerMatrixSetDiag(NodeLowering& op) {
  Band band(op, 2);
  if (!requireRankFrom(op, 0, 2) || !requireRankFrom(op, 1, band.rank()) ||
      !band.requireWithin(shapeOf(op.input()).take_back(2))) {
    return {};
  }
  return {band.write(op.input(1), op.input(0))};
}

/// Sizes of -1 are as small as can be, except that the matrix is square if both are.
Values lowerMatrixDiag(NodeLowering& op) {
  Band band(op, 1);
  const Value padding = paddingOf(op);
  Dimensions matrix = {-1, -1};
  if (op.inputs().size() > 1) matrix = {op.knownInteger(2), op.knownInteger(3)};
  if (!requireRankFrom(op, 0, band.rank())) return {};
  const Dimensions least = band.leastMatrixFor(shapeOf(op.input()).back());
  if (matrix == Dimensions{-1, -1}) matrix.assign(2, std::max(least[0], least[1]));
  for (auto [size, smallest] : llvm::zip(matrix, least)) {
    if (size == -1) size = smallest;
  }
  if (!band.placeIn(matrix)) return {};
  return {band.write(op.input(), padding)};
}

Values lowerDiag(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  if (!requireRankFrom(op, 0, 1) || !op.requireShape(joined({shape, shape}))) return {};
  const Values square = op.lowerAs("MatrixDiag", op.reshape(op.input(), productOf(shape)));
  if (!op.ok()) return {};
  return {op.reshape(square[0], joined({shape, shape}))};
}

Values lowerDiagPart(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input()), half = shape.take_front(shape.size() / 2);
  if (!op.require(!half.empty() && half == shape.drop_front(half.size()),
                  "a shape of two equal halves")) {
    return {};
  }
  const Values diagonal =
      op.lowerAs("MatrixDiagPart", op.reshape(op.input(), {productOf(half), productOf(half)}));
  if (!op.ok()) return {};
  return {op.reshape(diagonal[0], half)};
}

bool requireSquare(NodeLowering& op) {
  const ArrayRef<int64_t> matrix = shapeOf(op.input()).take_back(2);
  return op.require(matrix.size() == 2 && matrix[0] == matrix[1], "square matrices");
}

Values lowerCholesky(NodeLowering& op) {
  if (!requireSquare(op)) return {};
  return {op.create<CholeskyOp>(op.input().getType(), op.input(), /*lower=*/true)};
}

Values lowerTriangularSolve(NodeLowering& op) {
  if (!requireSquare(op) || !requireRankFrom(op, 1, 2)) return {};
  const std::optional<Dimensions> batch =
      commonShapeOf(shapeOf(op.input(0)).drop_back(2), shapeOf(op.input(1)).drop_back(2));
  if (!op.require(batch.has_value(), "batch dimensions that broadcast")) return {};
  Values stacks;
  for (Value input : op.inputs()) {
    const Dimensions shape = joined({*batch, shapeOf(input).take_back(2)});
    if (!op.requireShape(shape)) return {};
    stacks.push_back(broadcastTo(op, input, shape));
  }
  const bool isAdjoint = op.attribute("adjoint", false);
  return {op.create<TriangularSolveOp>(stacks[1].getType(), stacks[0], stacks[1],
                                       /*left_side=*/true, op.attribute("lower", true),
                                       /*unit_diagonal=*/false, isAdjoint, isAdjoint)};
}

constexpr Rule kRules[] = {
    {"Cholesky", lowerCholesky, "T", kInexact},
    {"Diag", lowerDiag, "t"},
    {"DiagPart", lowerDiagPart, "t"},
    {"MatrixBandPart", lowerBandPart, "tii"},
    {"MatrixDiag", lowerMatrixDiag, "t"},
    {"MatrixDiagPart", lowerMatrixDiagPart, "t"},
    {"MatrixDiagPartV2", lowerMatrixDiagPart, "TkT"},
    {"MatrixDiagPartV3", lowerMatrixDiagPart, "TkT"},
    {"MatrixDiagV2", lowerMatrixDiag, "TkkkT"},
    {"MatrixDiagV3", lowerMatrixDiag, "TkkkT"},
    {"MatrixSetDiag", lowerMatrixSetDiag, "TT"},
    {"MatrixSetDiagV2", lowerMatrixSetDiag, "TTk"},
    {"MatrixSetDiagV3", lowerMatrixSetDiag, "TTk"},
    {"MatrixTriangularSolve", lowerTriangularSolve, "TT", kInexact},
};

}  // namespace

ArrayRef<Rule> matrixRules() { return kRules; }

}  // namespace meshwright::tf
