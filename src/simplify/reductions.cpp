// Reductions of fewer values and fewer dimensions, and windows that are scans.

#include "simplify/building.h"
#include "simplify/matching.h"
#include "simplify/rules.h"

namespace meshwright::rules {
namespace {

using enum PointwiseKind;

/// Drops the inputs whose results are unused and do not affect the others.
Values dropUnusedInputs(ReduceOp op, TensorBuilder& build) {
  if (llvm::none_of(op.getResults(), [](Value result) { return result.use_empty(); })) return {};
  unsigned count = op.getNumResults();
  mlir::OperandRange yielded = yieldedBy(op.getBody());
  llvm::BitVector live(count);
  Values roots;
  for (auto [index, result] : llvm::enumerate(op.getResults())) {
    live[index] = !result.use_empty();
    if (live[index]) roots.push_back(yielded[index]);
  }
  dependenciesOf(roots, op.getBody().front(), [&](unsigned argument) {
    live.set(argument % count);
    return yielded[argument % count];
  });
  if (live.all()) return {};

  Values inputs, inits, results(count);
  SmallVector<Type> types;
  llvm::BitVector deadArguments(2 * count, true);
  for (unsigned index : live.set_bits()) {
    inputs.push_back(op.getInputs()[index]);
    inits.push_back(op.getInits()[index]);
    types.push_back(op.getResult(index).getType());
    deadArguments.reset(index).reset(count + index);
  }
  auto smaller = build.create<ReduceOp>(types, inputs, inits, op.getDimensions());
  mlir::IRMapping mapping;
  op.getBody().cloneInto(&smaller.getBody(), mapping);
  mlir::Block& body = smaller.getBody().front();
  body.getTerminator()->eraseOperands(llvm::BitVector(live).flip());
  eraseDeadOps(body);
  body.eraseArguments(deadArguments);
  for (auto [index, result] : llvm::zip(live.set_bits(), smaller.getResults()))
    results[index] = result;
  return results;
}

/// The reduction `op` of other inputs, whose dimension `i` stands for its dimension `origins[i]`.
/// The results are repeated along any dimension that has none standing for it.
Values reduceInstead(ReduceOp op, ValueRange inputs, ArrayRef<int64_t> origins,
                     TensorBuilder& build) {
  Dimensions reduced = positionsIn(origins, op.getDimensions());
  llvm::sort(reduced);
  Dimensions kept = complementOf(reduced, origins.size());
  SmallVector<Type> types;
  for (Value input : inputs) types.push_back(typeOf(input).clone(pick(shapeOf(input), kept)));
  auto reduce = build.create<ReduceOp>(types, inputs, op.getInits(), reduced);
  mlir::IRMapping mapping;
  op.getBody().cloneInto(&reduce.getBody(), mapping);

  Dimensions places =
      positionsIn(complementOf(op.getDimensions(), rankOf(op.getInputs()[0])), pick(origins, kept));
  return llvm::map_to_vector<2>(reduce.getResults(), [&](Value result) {
    return build.broadcast(result, shapeOf(op.getResult(0)), places);
  });
}

/// A reduction of no dimensions combines each element with the initial value.
Values combineOnce(ReduceOp op, TensorBuilder& build) {
  auto holdsComplex = [](Value input) { return isComplex(elementOf(input)); };
  if (!isScalarArithmetic(op.getBody()) || llvm::any_of(op.getInputs(), holdsComplex)) return {};
  Values arguments;
  for (Value init : op.getInits()) arguments.push_back(fill(build, init, op.getResult(0)));
  llvm::append_range(arguments, op.getInputs());
  return applyRegion(build, op.getBody(), arguments, yieldedBy(op.getBody()));
}

Values reduceSpread(ReduceOp op, const Spread& input, TensorBuilder& build) {
  int64_t repeats = 1;
  for (int64_t d : op.getDimensions()) {
    if (!llvm::is_contained(input.dimensions, d)) repeats *= shapeOf(op.getInputs()[0])[d];
  }
  Value source = input.source;
  std::optional<PointwiseKind> combiner = combinerOf(op.getBody());
  if (repeats > 1 && !llvm::is_contained({Max, Min, And, Or}, combiner)) {
    Type element = elementOf(source);
    if (combiner != Add || isComplex(element) || bytesOf(element) < 4) return {};
    source = build.apply(Mul, source, build.splatLike(source, static_cast<double>(repeats)));
  }
  return reduceInstead(op, source, input.dimensions, build);
}

/// Whether swapping the region's two arguments leaves `value` the same.
bool isSymmetric(Value value, int depth = 8) {
  auto op = value.getDefiningOp<PointwiseOp>();
  if (!op || depth == 0) return bool(value.getDefiningOp<ConstantOp>());
  auto takesBoth = [](PointwiseOp binary) {
    return binary && llvm::all_of(binary.getInputs(), llvm::IsaPred<mlir::BlockArgument>) &&
           !llvm::all_equal(binary.getInputs());
  };
  if (llvm::is_contained({Add, Mul, Max, Min, And, Or, Xor}, op.getKind()) && takesBoth(op))
    return true;
  // The magnitude of the difference and whether it is NaN, as in `logaddexp`.
  bool ignoresSign = op.getKind() == Abs || (op.getKind() == Ne && llvm::all_equal(op.getInputs()));
  if (ignoresSign && takesBoth(pointwiseOf(op.getOperand(0), Sub))) return true;
  return llvm::all_of(op.getInputs(), [&](Value input) { return isSymmetric(input, depth - 1); });
}

}  // namespace

Values simplify(ReduceOp op, TensorBuilder& build) {
  if (Values results = dropUnusedInputs(op, build); !results.empty()) return results;
  if (op.getDimensions().empty()) return combineOnce(op, build);
  if (Values results = separateArgExtreme(op, build); !results.empty()) return results;
  Value input = op.getInputs()[0];
  if (op.getNumResults() == 1) {
    if (Value sum = simplifySparseSum(op, build)) return {sum};
    if (auto transpose = input.getDefiningOp<TransposeOp>();
        transpose && combinerOf(op.getBody())) {
      return reduceInstead(op, transpose.getInput(), sortingOrderOf(transpose.getPermutation()),
                           build);
    }
    if (std::optional<Spread> spread = spreadOf(input)) return reduceSpread(op, *spread, build);
    if (uniformConstantOf(input))
      return reduceSpread(op, {build.constant(splatOf(input)), {}}, build);
  }
  if (!hasUnitDimension(input)) return {};
  auto inputs =
      llvm::map_to_vector(op.getInputs(), [&](Value each) { return squeeze(build, each); });
  return reduceInstead(op, inputs, longDimensionsOf(shapeOf(input)), build);
}

// A window as long as its dimension, padded to end or start at each element, makes a scan.
Value simplify(ReduceWindowOp op, TensorBuilder& build) {
  Value input = op.getInputs()[0];
  if (op.getNumResults() != 1 || shapeOf(input) != shapeOf(op.getResult(0))) return {};
  if (!isScalarArithmetic(op.getBody())) return {};
  for (ArrayRef<int64_t> steps :
       {op.getStrides(), op.getInputDilations(), op.getWindowDilations()}) {
    if (!longDimensionsOf(steps).empty()) return {};
  }
  Dimensions along = longDimensionsOf(op.getWindow());
  if (along.size() != 1) return {};
  int64_t d = along[0];
  int64_t size = shapeOf(input)[d];
  bool reverse = op.getLow()[d] == 0;
  Dimensions low(rankOf(input), 0);
  if (!reverse) low[d] = size - 1;
  if (op.getWindow()[d] != size || op.getLow() != ArrayRef(low)) return {};
  // Going backwards meets the elements of each window in the opposite order.
  if (reverse && !isSymmetric(yieldedBy(op.getBody())[0])) return {};
  auto scan = build.create<ScanOp>(input.getType(), input, op.getInits()[0], d, reverse);
  mlir::IRMapping mapping;
  op.getBody().cloneInto(&scan.getBody(), mapping);
  return scan;
}

}  // namespace meshwright::rules
