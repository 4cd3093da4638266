#include "codegen/element/element_emitter.h"

#include <complex>

#include "codegen/element/conversions.h"
#include "codegen/element/float_functions.h"
#include "codegen/element/integers.h"
#include "codegen/element/narrow_floats.h"

namespace meshwright {
namespace element {
namespace {

using enum PointwiseKind;

Lanes computeOnFloats(PointwiseKind kind, Lanes a, Lanes b) {
  switch (kind) {
      // clang-format off
    case Abs: return abs(a);
    case Neg: return -a;
    case Sign: return select(compare(llvm::CmpInst::FCMP_ONE, a, 0), copySign(a.splat(1), a), a);
    case Floor: return call(llvm::Intrinsic::floor, a);
    case Ceil: return call(llvm::Intrinsic::ceil, a);
    case RoundEven: return call(llvm::Intrinsic::rint, a);
    case RoundAway: return call(llvm::Intrinsic::round, a);
    case Sqrt: return call(llvm::Intrinsic::sqrt, a);
    case Rsqrt: return rsqrt(a);
    case Cbrt: return cbrt(a);
    case Exp: return exp(a);
    case Expm1: return expm1(a);
    case Log: return log(a);
    case Log1p: return log1p(a);
    case Logistic: return logistic(a);
    case Sin: return sin(a);
    case Cos: return cos(a);
    case Tan: return tan(a);
    case Tanh: return tanh(a);
    case Erf: return erf(a);
    case IsFinite: return isFinite(a);
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Rem: return fmod(a, b);
    case Pow: return pow(a, b);
    case Atan2: return atan2(a, b);
    case Max: case Min: return extremum(a, b, kind == Max);
    case Eq: return equal(a, b);
    case Ne: return notEqual(a, b);
    case Lt: return a < b;
    case Le: return a <= b;
    case Gt: return a > b;
    case Ge: return a >= b;
    default: llvm_unreachable("the verifier rejects this function of floats");
      // clang-format on
  }
}

Lanes applyToFloats(PointwiseKind kind, ArrayRef<Lanes> operands, Type type) {
  Lanes first = operands.front();
  if (first.width() == 16 && kind == Abs) return first & 0x7fff;
  if (first.width() == 16 && kind == Neg) return first ^ 0x8000;
  Lanes a = unpackFloat(first, type);
  Lanes result = computeOnFloats(kind, a, operands.size() > 1 ? unpackFloat(operands[1], type) : a);
  // These give an operand's NaN or the processor's own.
  if (type.isBF16() && llvm::is_contained({Add, Sub, Mul, Div, Sqrt, Max, Min}, kind))
    return packBfloatOfPlainNan(result);
  return result.isFloat() && isNarrowFloat(type) ? packNarrowFloat(result, type) : result;
}

Lanes makeComplex(Lanes real, Lanes imaginary) {
  llvm::IRBuilderBase& builder = real.builder();
  llvm::Value* pair = llvm::PoisonValue::get(llvm::StructType::get(real.type(), real.type()));
  return real.with(
      builder.CreateInsertValue(builder.CreateInsertValue(pair, real, 0), imaginary, 1));
}

Lanes partOf(Lanes complex, unsigned index) {
  llvm::Value* pair = complex;
  while (auto* insertion = dyn_cast<llvm::InsertValueInst>(pair)) {
    if (insertion->getIndices()[0] == index) return complex.with(insertion->getOperand(1));
    pair = insertion->getAggregateOperand();
  }
  return complex.with(complex.builder().CreateExtractValue(pair, index));
}

Lanes applyToComplex(PointwiseKind kind, ArrayRef<Lanes> operands) {
  if (kind == Real || kind == Imag) return partOf(operands[0], kind == Real ? 0 : 1);
  Lanes left = operands[operands.size() - 2];
  Lanes a = partOf(left, 0), b = partOf(left, 1);
  Lanes c = partOf(operands.back(), 0), d = partOf(operands.back(), 1);
  auto choose = [&](Lanes isLeft) {
    return makeComplex(select(isLeft, a, c), select(isLeft, b, d));
  };
  switch (kind) {
      // clang-format off
    case Select: return choose(operands[0]);
    case Add: return makeComplex(a + c, b + d);
    case Mul: return makeComplex(a * c - b * d, a * d + b * c);
    case Max: return choose(select(equal(a, c), b >= d, a > c));
    case Min: return choose(select(equal(a, c), b <= d, a < c));
    default: llvm_unreachable("`legalize` expands this function of complex numbers");
      // clang-format on
  }
}

}  // namespace
}  // namespace element

llvm::Type* ElementEmitter::typeOf(Type element, unsigned lanes) const {
  if (isComplex(element)) {
    llvm::Type* part = typeOf(realTypeOf(element), lanes);
    return llvm::StructType::get(part, part);
  }
  llvm::Type* scalar = element.isF32()   ? builder_.getFloatTy()
                       : element.isF64() ? builder_.getDoubleTy()
                       : isBool(element) ? builder_.getInt1Ty()
                                         : builder_.getIntNTy(8 * bytesOf(element));
  return lanes == 1 ? scalar : llvm::FixedVectorType::get(scalar, lanes);
}

llvm::Constant* ElementEmitter::constant(mlir::DenseElementsAttr value, unsigned lanes) const {
  Type element = value.getElementType();
  llvm::Type* type = typeOf(element, lanes);
  if (auto* pair = dyn_cast<llvm::StructType>(type)) {
    auto number = value.getSplatValue<std::complex<llvm::APFloat>>();
    llvm::Type* part = pair->getElementType(0);
    return llvm::ConstantStruct::get(pair, llvm::ConstantFP::get(part, number.real()),
                                     llvm::ConstantFP::get(part, number.imag()));
  }
  if (type->isFPOrFPVectorTy()) {
    return llvm::ConstantFP::get(type, value.getSplatValue<llvm::APFloat>());
  }
  llvm::APInt bits = isFloat(element) ? value.getSplatValue<llvm::APFloat>().bitcastToAPInt()
                                      : value.getSplatValue<llvm::APInt>();
  return llvm::ConstantInt::get(type, bits.zext(type->getScalarSizeInBits()));
}

llvm::Value* ElementEmitter::apply(PointwiseKind kind, ArrayRef<llvm::Value*> operands,
                                   Type operand, Type result) {
  using namespace element;
  llvm::IRBuilderBase::FastMathFlagGuard guard(builder_);
  builder_.clearFastMathFlags();
  SmallVector<Lanes, 3> inputs;
  for (llvm::Value* value : operands) inputs.emplace_back(builder_, features_, value);

  if (isComplex(operand)) return applyToComplex(kind, inputs);
  if (kind == Select) return select(inputs[0], inputs[1], inputs[2]);
  if (kind == Complex) return makeComplex(inputs[0], inputs[1]);
  if (kind == Convert) return convert(inputs[0], operand, result);
  if (kind == Bitcast) return bitcast(inputs[0], result);
  return isFloat(operand) ? applyToFloats(kind, inputs, operand)
                          : applyToIntegers(kind, inputs, operand);
}

}  // namespace meshwright
