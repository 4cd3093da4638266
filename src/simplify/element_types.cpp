// Kernels exist for a few element types. The others are converted on the way in and out.

#include <llvm/ADT/TypeSwitch.h>

#include "ir/device_ops.h"
#include "simplify/building.h"
#include "simplify/legal_forms.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

bool isNarrowFloat(Type element) { return isFloat(element) && bytesOf(element) < 4; }

/// Runs `op` with its operands and its first result in the type `wide`.
Values computeIn(Type wide, Operation* op, TensorBuilder& build) {
  auto operands = llvm::map_to_vector(op->getOperands(),
                                      [&](Value operand) { return build.convert(operand, wide); });
  SmallVector<Type> types(op->getResultTypes());
  types[0] = typeOf(op->getResult(0)).clone(wide);
  Operation* copy = rebuild(build, op, operands, types);
  for (mlir::Region& body : copy->getRegions()) {
    PointwiseKind combiner = *combinerOf(body);
    body.getBlocks().clear();
    build.fillCombiner(body, combiner, wide);
  }
  Values results = copy->getResults();
  results[0] = build.convert(results[0], elementOf(op->getResult(0)));
  return results;
}

/// Devices combine integers of whole bytes, and floats of two or more.
Values widenCombined(Operation* op, TensorBuilder& build) {
  auto widen = [&](Value input) {
    Type element = elementOf(input);
    if (isFloat(element) && bytesOf(element) == 1)
      return build.convert(input, build.ops().getF32Type());
    bool narrow = isInteger(element) && element.getIntOrFloatBitWidth() < 8;
    return narrow ? build.convert(input, build.ops().getI8Type()) : input;
  };
  auto inputs = llvm::map_to_vector(op->getOperands(), widen);
  if (llvm::equal(inputs, op->getOperands())) return {};
  SmallVector<Type> types;
  for (auto [input, result] : llvm::zip(inputs, op->getResults()))
    types.push_back(typeOf(result).clone(elementOf(input)));
  Values results = rebuild(build, op, inputs, types)->getResults();
  for (auto [result, narrow] : llvm::zip(results, op->getResults()))
    result = build.convert(result, elementOf(narrow));
  return results;
}

/// Up to this many terms, a sum of complex products is one small loop rather than four dots.
constexpr int64_t kFewTerms = 4;
/// Up to this length, a scan rounds each step as its body says, which gives XLA's results. A longer
/// one would stall once its steps fell below the precision of the total.
constexpr int64_t kShortScan = 16;

/// Null unless `dot` has few terms. Rounding each term by itself keeps the cancellation within it
/// from growing with the sum.
Value sumComplexTerms(DotOp dot, TensorBuilder& build) {
  Dimensions sizes;
  for (const Factor& factor : dot.getIndexSpace().factors) sizes.push_back(factor.size);
  int64_t terms = productOf(ArrayRef(sizes).drop_front(rankOf(dot)));
  if (terms > kFewTerms) return {};
  Dimensions flat(shapeOf(dot));
  flat.push_back(terms);
  auto spread = [&](Value operand, ArrayRef<int64_t> factors) {
    return build.broadcast(build.convert(operand, elementOf(dot)), sizes, factors);
  };
  Value lhs = spread(dot.getLhs(), dot.getLhsFactors());
  Value products = build.apply(Mul, lhs, spread(dot.getRhs(), dot.getRhsFactors()));
  auto sum = [&](PointwiseKind part) {
    Value zero = build.splat(RankedTensorType::get({}, realTypeOf(elementOf(dot))), 0);
    return build.reduce(Add, build.reshape(build.apply(part, products), flat), rankOf(dot), zero);
  };
  Value real = sum(Real);
  return build.apply(Complex, real, sum(Imag));
}

/// A complex dot or convolution as up to four real ones.
Value contractParts(Operation* op, TensorBuilder& build) {
  Type real = realTypeOf(elementOf(op->getResult(0)));
  auto partsOf = [&](Value operand) -> std::pair<Value, Value> {
    if (!isComplex(elementOf(operand))) return {build.convert(operand, real), {}};
    Value first = build.convert(build.apply(Real, operand), real);
    return {first, build.convert(build.apply(Imag, operand), real)};
  };
  auto product = [&](Value lhs, Value rhs) -> Value {
    if (!lhs || !rhs) return {};
    return rebuild(build, op, {lhs, rhs}, typeOf(op->getResult(0)).clone(real))->getResult(0);
  };
  auto [a, b] = partsOf(op->getOperand(0));
  auto [c, d] = partsOf(op->getOperand(1));
  Value ac = product(a, c), bd = product(b, d), ad = product(a, d), bc = product(b, c);
  if (bd) {
    Value difference = build.apply(Sub, ac, bd);
    return build.apply(Complex, difference, build.apply(Add, ad, bc));
  }
  return build.apply(Complex, ac, ad ? ad : bc ? bc : build.splatLike(ac, 0));
}

Value legalizeContraction(Operation* op, TensorBuilder& build) {
  Type element = elementOf(op->getResult(0));
  bool isDot = isa<DotOp>(op);
  if (isComplex(element)) {
    Value direct = isDot ? sumComplexTerms(cast<DotOp>(op), build) : Value();
    return direct ? direct : contractParts(op, build);
  }
  Type accumulator = element;
  if (isNarrowFloat(element)) accumulator = build.ops().getF32Type();
  if (element.isInteger() && !isDot)
    accumulator = build.ops().getIntegerType(bytesOf(element) == 8 ? 64 : 32);

  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    if (!element.isF32()) operand = build.convert(operand, element);
    Type type = elementOf(operand);
    bool kernelWidens = isDot && accumulator.isF32() && (type.isF16() || type.isBF16());
    return kernelWidens ? operand : build.convert(operand, accumulator);
  });
  if (accumulator == element && llvm::equal(operands, op->getOperands())) return {};
  Operation* copy = rebuild(build, op, operands, typeOf(op->getResult(0)).clone(accumulator));
  return build.convert(copy->getResult(0), element);
}

}  // namespace

Values legalizeElementTypes(Operation* op, TensorBuilder& build) {
  Type element = elementOf(op->getResult(0));
  mlir::OpBuilder& types = build.ops();
  return llvm::TypeSwitch<Operation*, Values>(op)
      .Case([&](IotaOp iota) {
        if (element.isSignlessInteger(32) || element.isSignlessInteger(64)) return Values();
        bool wide = shapeOf(iota)[iota.getDimension()] > INT32_MAX || element.isInteger(64);
        return computeIn(types.getIntegerType(wide ? 64 : 32), op, build);
      })
      .Case<DotOp, ConvolutionOp>(
          [&](auto) { return replacementOf(legalizeContraction(op, build)); })
      .Case<CholeskyOp, TriangularSolveOp>([&](auto) {
        return isNarrowFloat(element) ? computeIn(types.getF32Type(), op, build) : Values();
      })
      .Case<ReduceOp, ReduceWindowOp, ScanOp>([&](auto reduce) {
        auto scan = dyn_cast<ScanOp>(op);
        if (scan && shapeOf(scan)[scan.getDimension()] <= kShortScan) return Values();
        bool accumulates =
            isNarrowFloat(element) && llvm::is_contained({Add, Mul}, combinerOf(reduce.getBody()));
        // Extremes are the same in any type, and this spares a rounding at each step.
        bool compares = isNarrowFloat(element) && bytesOf(element) == 2 &&
                        llvm::is_contained({Max, Min}, combinerOf(reduce.getBody()));
        return accumulates || compares ? computeIn(types.getF32Type(), op, build) : Values();
      })
      .Case<AllReduceOp, ReduceScatterOp>([&](auto) { return widenCombined(op, build); })
      .Case([&](TopKOp) {
        if (isFloat(element) && bytesOf(element) == 1)
          return computeIn(types.getF32Type(), op, build);
        return element.getIntOrFloatBitWidth() < 8 ? computeIn(types.getI8Type(), op, build)
                                                   : Values();
      })
      .Default(Values());
}

}  // namespace meshwright
