// Mathematical functions of one tensor.
#include <cmath>

#include "import/chlo/chebyshev.h"
#include "import/chlo/elementary.h"
#include "import/chlo/special.h"
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

template <PointwiseKind Kind>
Values lowerNative(NodeLowering& op) {
  return {op.apply(Kind, op.input())};
}

template <Term (*Formula)(Term)>
Values lowerFormula(NodeLowering& op) {
  return {Formula(op.term(op.input())).value()};
}

/// Computes in `f64`, and rounds once.
template <Term (*Formula)(Term)>
Values lowerSpecial(NodeLowering& op) {
  return {Formula(op.term(op.input()).to(op.ops().getF64Type())).to(elementOf(op.input())).value()};
}

/// GELU is made of `erfc`, so that has a shorter formula for `f32`.
Term singlePrecisionErfc(Term x) {
  // The result is zero beyond the limit. What is fitted is nearly constant in `a / (a + kKnee)`.
  constexpr double kLimit = 10.25, kKnee = 2.5;
  static const chlo::ChebyshevFit kScaled(
      [](long double t) {
        const long double a = kKnee * t / (1 - t);
        return std::erfc(a) * std::exp(a * a) * (a + kKnee);
      },
      0, kLimit / (kLimit + kKnee), 10);
  const Term a = x.apply(Abs).apply(Min, kLimit), inverse = a.splat(1) / (a + kKnee);
  // The square of the coarse part is exact, so `exp` magnifies no rounding error.
  const Term coarse = (a * 256).apply(RoundEven) * (1.0 / 256), rest = (coarse - a) * (coarse + a);
  const Term fine = ((rest * (1.0 / 6) + 0.5) * rest + 1) * rest + 1;
  const Term tail = kScaled(a * inverse) * inverse * fine * (-(coarse * coarse)).apply(Exp);
  return (x < 0).choose(x.splat(2) - tail, tail);
}

Values lowerErfc(NodeLowering& op) {
  const Type element = elementOf(op.input());
  if (element.isF64()) return lowerSpecial<chlo::erfc>(op);
  return {singlePrecisionErfc(widened(op, op.input())).to(element).value()};
}

Term angle(Term z) { return z.apply(Imag).apply(Atan2, z.apply(Real)); }
Term isInfinite(Term x) { return x.apply(Abs).is(INFINITY); }
Term isNan(Term x) { return x.isNan(); }
Term round(Term x) { return isFloat(elementOf(x.value())) ? x.apply(RoundEven) : x; }
/// The sign of -0 is +0.
Term sign(Term x) { return x.apply(Sign) + 0; }
Term square(Term x) { return x * x; }
Term reciprocal(Term x) { return x.splat(1) / x; }

Values lowerPopulationCount(NodeLowering& op) {
  return {op.convert(op.apply(Popcount, op.input()), op.ops().getIntegerType(8, false))};
}

Values lowerBucketize(NodeLowering& op) {
  const auto boundaries = op.attribute<std::vector<float>>("boundaries", {});
  if (!op.require(llvm::is_sorted(boundaries), "sorted boundaries")) return {};
  // Integers compare with the boundaries as floats do.
  const Type element =
      elementOf(op.input()).isF64() ? op.ops().getF64Type() : op.ops().getF32Type();
  const auto type = RankedTensorType::get({std::ssize(boundaries)}, op.ops().getF32Type());
  const Value edges = op.constant(mlir::DenseElementsAttr::get(type, ArrayRef(boundaries)));
  const Values pairs = broadcastTogether(
      op, {op.reshape(op.convert(op.input(), element), joined({shapeOf(op.input()), 1})),
           op.convert(edges, element)});
  if (!op.ok()) return {};
  const Term isPassed = (op.term(pairs[0]) < op.term(pairs[1])).apply(Not);
  return {summed(op, isPassed.to(op.ops().getI32Type()), rankOf(op.input())).value()};
}

constexpr Rule kRules[] = {
    {"Abs", lowerNative<Abs>, "T", kReals},
    {"Acos", lowerSpecial<chlo::acos>, "T", kFloats},
    {"Acosh", lowerSpecial<chlo::acosh>, "T", kFloats},
    {"Angle", lowerFormula<angle>, "T", kComplex},
    {"Asin", lowerSpecial<chlo::asin>, "T", kFloats},
    {"Asinh", lowerSpecial<chlo::asinh>, "T", kFloats},
    {"Atan", lowerSpecial<chlo::atan>, "T", kFloats},
    {"Atanh", lowerSpecial<chlo::atanh>, "T", kFloats},
    {"BesselI1e", lowerSpecial<chlo::besselI1e>, "T", kFloats},
    {"Bucketize", lowerBucketize, "T", kReals},
    {"Ceil", lowerNative<Ceil>, "T", kFloats},
    {"ComplexAbs", lowerNative<Abs>, "T", kComplex},
    {"Conj", lowerFormula<conjugated>, "T", kComplex},
    {"Cos", lowerNative<Cos>, "T", kInexact},
    {"Cosh", lowerSpecial<chlo::cosh>, "T", kFloats},
    {"Digamma", lowerSpecial<chlo::digamma>, "T", kFloats},
    {"Erf", lowerNative<Erf>, "T", kFloats},
    {"Erfc", lowerErfc, "T", kFloats},
    {"Erfinv", lowerSpecial<chlo::erfInv>, "T", kFloats},
    {"Exp", lowerNative<Exp>, "T", kInexact},
    {"Expm1", lowerNative<Expm1>, "T", kInexact},
    {"Floor", lowerNative<Floor>, "T", kFloats},
    {"Imag", lowerNative<Imag>, "T", kComplex},
    {"Inv", lowerFormula<reciprocal>, "T", kInexact},
    {"Invert", lowerNative<Not>, "T", kIntegers},
    {"IsFinite", lowerNative<IsFinite>, "T", kFloats},
    {"IsInf", lowerFormula<isInfinite>, "T", kFloats},
    {"IsNan", lowerFormula<isNan>, "T", kFloats},
    {"Lgamma", lowerSpecial<chlo::lgamma>, "T", kFloats},
    {"Log", lowerNative<Log>, "T", kInexact},
    {"Log1p", lowerNative<Log1p>, "T", kInexact},
    {"LogicalNot", lowerNative<Not>, "b"},
    {"Neg", lowerNative<Neg>, "T", kNumbers},
    {"PopulationCount", lowerPopulationCount, "T", kIntegers},
    {"Real", lowerNative<Real>, "T", kComplex},
    {"Reciprocal", lowerFormula<reciprocal>, "T", kInexact},
    {"Rint", lowerNative<RoundEven>, "T", kFloats},
    {"Round", lowerFormula<round>, "T", kReals},
    {"Rsqrt", lowerNative<Rsqrt>, "T", kInexact},
    {"Sigmoid", lowerNative<Logistic>, "T", kInexact},
    {"Sign", lowerFormula<sign>, "T", kNumbers},
    {"Sin", lowerNative<Sin>, "T", kInexact},
    {"Sinh", lowerSpecial<chlo::sinh>, "T", kFloats},
    {"Sqrt", lowerNative<Sqrt>, "T", kInexact},
    {"Square", lowerFormula<square>, "T", kNumbers},
    {"Tan", lowerNative<Tan>, "T", kInexact},
    {"Tanh", lowerNative<Tanh>, "T", kInexact},
};

}  // namespace

ArrayRef<Rule> unaryRules() { return kRules; }

}  // namespace meshwright::tf
