// Ops that compute each element of the result from the same element of their operands.
#include <numbers>

#include <llvm/ADT/StringSwitch.h>
#include <mlir/IR/IRMapping.h>

#include "import/lowering/exact_functions.h"
#include "import/lowering/rules.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

template <PointwiseKind Kind>
Values lowerFunction(OpLowering& op) {
  return {op.create<PointwiseOp>(op.resultType(), Kind, op.operands())};
}

/// Gives a scalar the shape of `like`, and leaves anything else for the verifier to judge.
Value stretchScalar(OpLowering& op, Value value, Value like) {
  return rankOf(value) == 0 ? op.broadcast(value, shapeOf(like), {}) : value;
}

Values lowerConvert(OpLowering& op) {
  return {op.convert(op.operand(), op.resultType().getElementType())};
}

Values lowerReal(OpLowering& op) {
  return isComplex(elementOf(op.operand())) ? lowerFunction<Real>(op) : passOperands(op);
}

Values lowerImag(OpLowering& op) {
  if (isComplex(elementOf(op.operand()))) return lowerFunction<Imag>(op);
  return {op.splatLike(op.operand(), 0)};
}

Values lowerFma(OpLowering& op) {
  if (!op.require(isFloat(elementOf(op.operand())) && llvm::all_equal(op.operands().getTypes()),
                  "floats of one type"))
    return {};
  return {fusedMultiplyAdd(op, op.operand(0), op.operand(1), op.operand(2))};
}

/// Part by part, so that an infinite one does not spoil the other.
Value scaleComplex(OpLowering& op, Value input, double factor) {
  const Term z(op, input);
  return (z.apply(Real) * factor).apply(Complex, z.apply(Imag) * factor).value();
}

Values lowerExp2(OpLowering& op) {
  if (isFloat(elementOf(op.operand()))) return {exponentialBase2(op, op.operand())};
  if (!op.require(isComplex(elementOf(op.operand())), "floats or complex numbers")) return {};
  return {op.apply(Exp, scaleComplex(op, op.operand(), std::numbers::ln2))};
}

Values lowerLog2(OpLowering& op) {
  if (isFloat(elementOf(op.operand()))) return {logarithmBase2(op, op.operand())};
  if (!op.require(isComplex(elementOf(op.operand())), "floats or complex numbers")) return {};
  return {scaleComplex(op, op.apply(Log, op.operand()), std::numbers::log2e)};
}

Values lowerSelect(OpLowering& op) {
  return {op.select(stretchScalar(op, op.operand(0), op.operand(1)), op.operand(1), op.operand(2))};
}

Values lowerClamp(OpLowering& op) {
  Value input = op.operand(1);
  Value raised = op.apply(Max, input, stretchScalar(op, op.operand(0), input));
  return {op.apply(Min, raised, stretchScalar(op, op.operand(2), input))};
}

/// Signed integers in the total order of `floats`: the bits, with a negative number's magnitude
/// inverted.
Value totalOrderKeys(OpLowering& op, Value floats) {
  // The narrowest floats need not have a sign bit, or an integer type of their width.
  if (bytesOf(elementOf(floats)) == 1) floats = op.convert(floats, op.ops().getF32Type());
  unsigned width = elementOf(floats).getIntOrFloatBitWidth();
  Value bits = op.bitcast(floats, op.ops().getIntegerType(width));
  Value sign = op.apply(ShrArithmetic, bits, op.splatLike(bits, width - 1));
  return op.apply(Xor, bits, op.apply(ShrLogical, sign, op.splatLike(bits, 1)));
}

Values lowerCompare(OpLowering& op) {
  auto kind = llvm::StringSwitch<std::optional<PointwiseKind>>(op.text("comparison_direction"))
                  .Case("EQ", Eq)
                  .Case("NE", Ne)
                  .Case("LT", Lt)
                  .Case("LE", Le)
                  .Case("GT", Gt)
                  .Case("GE", Ge)
                  .Default(std::nullopt);
  Value lhs = op.operand(0), rhs = op.operand(1);
  op.require(lhs.getType() == rhs.getType(), "operands of one type");
  if (!op.require(kind.has_value(), "a direction of EQ, NE, LT, LE, GT or GE")) return {};
  auto order = op.source().find<mlir::StringAttr>("compare_type");
  if (order && order == "TOTALORDER" && isFloat(elementOf(lhs))) {
    lhs = totalOrderKeys(op, lhs);
    rhs = totalOrderKeys(op, rhs);
  }
  return {op.apply(*kind, lhs, rhs)};
}

/// Lowers the body on scalars, and then repeats each of its ops on whole tensors.
Values lowerMap(OpLowering& op) {
  ArrayRef<int64_t> shape = op.resultType().getShape();
  mlir::Block body;
  mlir::IRMapping tensors;
  for (Value input : op.operands()) {
    op.require(shapeOf(input) == shape, "operands of the result's shape");
    tensors.map(body.addArgument(typeOf(input).clone(ArrayRef<int64_t>()), op.location()), input);
  }
  Values results;
  {
    mlir::OpBuilder::InsertionGuard guard(op.ops());
    op.ops().setInsertionPointToEnd(&body);
    results = op.inlineRegion(0, body.getArguments());
  }
  auto tensorOf = [&](Value scalar) {
    if (Value tensor = tensors.lookupOrNull(scalar)) return tensor;
    op.require(rankOf(scalar) == 0, "a body that works on scalars");
    return stretchScalar(op, scalar, op.operand());
  };
  for (Operation& step : body) {
    if (!op.ok()) return {};
    if (!isa<ConstantOp, PointwiseOp>(step) || rankOf(step.getResult(0)) != 0) {
      return op.unsupported("body of 'map': it is not made of scalar arithmetic alone");
    }
    Value scalar = step.getResult(0);
    if (auto function = dyn_cast<PointwiseOp>(step)) {
      tensors.map(scalar,
                  op.create<PointwiseOp>(typeOf(scalar).clone(shape), function.getKind(),
                                         llvm::map_to_vector(step.getOperands(), tensorOf)));
    } else {
      tensors.map(scalar, tensorOf(op.constant(cast<ConstantOp>(step).getElements())));
    }
  }
  return op.ok() ? llvm::map_to_vector<2>(results, tensorOf) : Values();
}

constexpr Rule kRules[] = {
    {"abs", lowerFunction<Abs>, 1},
    {"add", lowerFunction<Add>, 2},
    {"and", lowerFunction<And>, 2},
    {"atan2", lowerFunction<Atan2>, 2},
    {"cbrt", lowerFunction<Cbrt>, 1},
    {"ceil", lowerFunction<Ceil>, 1},
    flexible({"clamp", lowerClamp, 3}),
    {"compare", lowerCompare, 2},
    {"complex", lowerFunction<Complex>, 2},
    {"convert", lowerConvert, 1},
    {"cosine", lowerFunction<Cos>, 1},
    {"count_leading_zeros", lowerFunction<Clz>, 1},
    {"divide", lowerFunction<Div>, 2},
    {"exp2", lowerExp2, 1},
    {"exponential", lowerFunction<Exp>, 1},
    {"exponential_minus_one", lowerFunction<Expm1>, 1},
    {"floor", lowerFunction<Floor>, 1},
    {"fma", lowerFma, 3},
    {"imag", lowerImag, 1},
    {"is_finite", lowerFunction<IsFinite>, 1},
    {"log", lowerFunction<Log>, 1},
    {"log2", lowerLog2, 1},
    {"log_plus_one", lowerFunction<Log1p>, 1},
    {"logistic", lowerFunction<Logistic>, 1},
    {"map", lowerMap, atLeast(1), 1, 1},
    {"maximum", lowerFunction<Max>, 2},
    {"minimum", lowerFunction<Min>, 2},
    {"multiply", lowerFunction<Mul>, 2},
    {"negate", lowerFunction<Neg>, 1},
    {"not", lowerFunction<Not>, 1},
    {"or", lowerFunction<Or>, 2},
    {"popcnt", lowerFunction<Popcount>, 1},
    {"power", lowerFunction<Pow>, 2},
    {"real", lowerReal, 1},
    {"remainder", lowerFunction<Rem>, 2},
    {"round_nearest_afz", lowerFunction<RoundAway>, 1},
    {"round_nearest_even", lowerFunction<RoundEven>, 1},
    {"rsqrt", lowerFunction<Rsqrt>, 1},
    flexible({"select", lowerSelect, 3}),
    {"shift_left", lowerFunction<Shl>, 2},
    {"shift_right_arithmetic", lowerFunction<ShrArithmetic>, 2},
    {"shift_right_logical", lowerFunction<ShrLogical>, 2},
    {"sign", lowerFunction<Sign>, 1},
    {"sine", lowerFunction<Sin>, 1},
    {"sqrt", lowerFunction<Sqrt>, 1},
    {"subtract", lowerFunction<Sub>, 2},
    {"tan", lowerFunction<Tan>, 1},
    {"tanh", lowerFunction<Tanh>, 1},
    {"xor", lowerFunction<Xor>, 2},
};

}  // namespace

ArrayRef<Rule> pointwiseRules() { return kRules; }

}  // namespace meshwright
