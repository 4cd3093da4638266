#include "import/lowering/exact_functions.h"

#include <cmath>
#include <numbers>

namespace meshwright {
namespace {

using enum PointwiseKind;

/// Arithmetic on the bits of `f32` or `f64`.
class FloatBits {
 public:
  FloatBits(TensorBuilder& build, Type real)
      : build_(build),
        real_(real),
        integer_(build.ops().getIntegerType(real.getIntOrFloatBitWidth())),
        fractionBits_(real.isF64() ? 52 : 23),
        bias_(real.isF64() ? 1023 : 127) {}

  Term widen(Value value) const { return Term(build_, value).to(real_); }
  Term bitsOf(Term x) const { return {build_, build_.bitcast(x.value(), integer_)}; }
  Term fromBits(Term bits) const { return {build_, build_.bitcast(bits.value(), real_)}; }

  /// The greatest `n` for which `2^n` and `2^-n` are both normal.
  int mostExponent() const { return bias_ - 1; }
  Term exponentOf(Term x) const {
    const Term field = bitsOf(x.apply(Abs)).apply(ShrLogical, fractionBits_);
    return (field - bias_).apply(Max, -mostExponent()).apply(Min, mostExponent());
  }
  Term powerOfTwo(Term n) const {
    return fromBits((n.to(integer_) + bias_).apply(Shl, fractionBits_));
  }
  /// For an `n` of up to twice `mostExponent`.
  Term timesPowerOfTwo(Term x, Term n) const {
    const Term whole = n.to(integer_), half = whole.apply(ShrArithmetic, 1);
    return x * powerOfTwo(half) * powerOfTwo(whole - half);
  }

  /// Splits a positive normal `x` into a power of two and a factor from 0.75 to 1.5. Any other
  /// is its own factor.
  std::pair<Term, Term> exponentAndFactor(Term x) const {
    const Term bits = bitsOf(x);
    const Term isNormal = x.apply(IsFinite) & x.apply(Ge, std::ldexp(1.0, -mostExponent()));
    const Term exponent =
        isNormal.choose((bits - bitsOf(x.splat(0.75))).apply(ShrArithmetic, fractionBits_), 0);
    return {exponent.to(real_), fromBits(bits - exponent.apply(Shl, fractionBits_))};
  }

 private:
  TensorBuilder& build_;
  Type real_, integer_;
  int fractionBits_, bias_;
};

FloatBits workingFormatOf(TensorBuilder& build, Value x) {
  return {build, elementOf(x).isF64() ? elementOf(x) : build.ops().getF32Type()};
}

/// What the rounding of `sum = x + y` lost.
Term errorOfSum(Term x, Term y, Term sum) {
  const Term ofY = sum - x;
  return (x - (sum - ofY)) + (y - ofY);
}

/// An inexact sum takes the neighbour with an odd last bit, so that it can be rounded again safely.
Term sumRoundedToOdd(const FloatBits& format, Term x, Term y) {
  const Term sum = x + y, error = errorOfSum(x, y, sum), bits = format.bitsOf(sum);
  const Term towardsZero = (error > 0).is(sum > 0).choose(bits, bits - 1);
  return (error.apply(Abs) > 0).choose(format.fromBits(towardsZero | 1), sum);
}

/// Two `f64` of 26 bits each, whose products are exact.
std::pair<Term, Term> halvesOf(const FloatBits& format, Term x) {
  constexpr double kUnit = 1 << 27;
  const Term high = format.fromBits((format.bitsOf(x) + kUnit / 2) & -kUnit);
  return {high, x - high};
}

/// Dekker's exact product, and then Boldo and Melquiond's sum. Nothing may overflow or underflow.
Term multiplyAddInRange(const FloatBits& format, Term a, Term b, Term c) {
  const auto [aHigh, aLow] = halvesOf(format, a);
  const auto [bHigh, bLow] = halvesOf(format, b);
  const Term product = a * b, sum = product + c;
  const Term productError = aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
  return sum + sumRoundedToOdd(format, productError, errorOfSum(product, c, sum));
}

Term multiplyAddOfF64(const FloatBits& format, Term a, Term b, Term c) {
  // This far apart, the smaller of the product and `c` can do no more than break a tie.
  constexpr int kFarApart = 400;
  const auto scaled = [&](Term x) { return x * format.powerOfTwo(-format.exponentOf(x)); };
  const Term scale = format.exponentOf(a) + format.exponentOf(b);
  const Term gap = format.exponentOf(c) - scale;
  const Term addend =
      scaled(c) * format.powerOfTwo(gap.apply(Max, -kFarApart).apply(Min, kFarApart));
  const Term exact =
      format.timesPowerOfTwo(multiplyAddInRange(format, scaled(a), scaled(b), addend), scale);

  const Term factorsAreFinite = a.apply(IsFinite) & b.apply(IsFinite);
  const Term hasZero = a.is(0) | b.is(0),
             addendWins = c.apply(IsFinite).apply(Not) | (gap > kFarApart);
  const Term product = a * b;
  return (hasZero | factorsAreFinite.apply(Not))
      .choose(product + c, c.is(0).choose(product, addendWins.choose(c, exact)));
}

}  // namespace

Value fusedMultiplyAdd(TensorBuilder& build, Value a, Value b, Value c) {
  const FloatBits format(build, build.ops().getF64Type());
  const Term x = format.widen(a), y = format.widen(b), z = format.widen(c);
  if (elementOf(a).isF64()) return multiplyAddOfF64(format, x, y, z).value();
  return sumRoundedToOdd(format, x * y, z).to(elementOf(a)).value();
}

Value exponentialBase2(TensorBuilder& build, Value x) {
  const FloatBits format = workingFormatOf(build, x);
  const int limit = 2 * format.mostExponent();
  const Term clamped = format.widen(x).apply(Max, -limit).apply(Min, limit);
  const Term whole = clamped.apply(RoundEven);
  const Term rest = ((clamped - whole) * std::numbers::ln2).apply(Exp);
  return format.timesPowerOfTwo(rest, whole).to(elementOf(x)).value();
}

Value logarithmBase2(TensorBuilder& build, Value x) {
  const FloatBits format = workingFormatOf(build, x);
  const auto [exponent, factor] = format.exponentAndFactor(format.widen(x));
  return (factor.apply(Log) * std::numbers::log2e + exponent).to(elementOf(x)).value();
}

}  // namespace meshwright
