// Complex functions in terms of real ones. The formulas avoid overflow and cancellation where the
// result has none, and the sign of a zero imaginary part picks the side of a branch cut.

#include <cmath>

#include "ir/formula.h"
#include "simplify/legal_forms.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

struct Parts {
  Term re;
  Term im;

  Parts operator-() const { return {-re, -im}; }
  Parts operator+(const Parts& w) const { return {re + w.re, im + w.im}; }
  Parts operator-(const Parts& w) const { return {re - w.re, im - w.im}; }
  Parts operator*(const Parts& w) const { return {re * w.re - im * w.im, re * w.im + im * w.re}; }
  Parts splat(double real, double imaginary) const { return {re.splat(real), im.splat(imaginary)}; }
  Parts timesI() const { return {-im, re}; }
  Parts overI() const { return {im, -re}; }

  Term is(double real) const { return re.is(real) & im.is(0); }
  Term isFinite() const { return re.apply(IsFinite) & im.apply(IsFinite); }
  Term isInfinite() const { return re.apply(Abs).is(INFINITY) | im.apply(Abs).is(INFINITY); }
};

Parts choose(Term condition, const Parts& onTrue, const Parts& onFalse) {
  return {condition.choose(onTrue.re, onFalse.re), condition.choose(onTrue.im, onFalse.im)};
}

/// The magnitudes of the parts, and the square of the smaller over the larger.
struct Sides {
  Term larger;
  Term smaller;
  Term squaredRatio;
};

Sides sidesOf(const Parts& z) {
  Term a = z.re.apply(Abs), b = z.im.apply(Abs);
  Term larger = a.apply(Max, b), smaller = a.apply(Min, b);
  Term ratio = a.is(b).choose(a.splat(1), smaller / larger);
  return {larger, smaller, ratio * ratio};
}

Term magnitudeOf(const Parts& z) {
  Sides sides = sidesOf(z);
  return z.isInfinite().choose(z.re.splat(INFINITY),
                               sides.larger * (sides.squaredRatio + 1).apply(Sqrt));
}

Term angleOf(const Parts& z) { return z.im.apply(Atan2, z.re); }

Term logMagnitudeOf(const Parts& z) {
  auto [larger, smaller, squaredRatio] = sidesOf(z);
  Term nearOne = (larger > 0.5) & (larger < 2);
  Term excess = nearOne.choose((larger - 1) * (larger + 1) + smaller * smaller, squaredRatio);
  Term result = nearOne.choose(larger.splat(0), larger.apply(Log)) + excess.apply(Log1p) * 0.5;
  return z.isInfinite().choose(z.re.splat(INFINITY), result);
}

/// Smith's division, with the infinities and zeros of C's Annex G.
Parts divide(const Parts& z, const Parts& w) {
  Term upright = w.re.apply(Abs) < w.im.apply(Abs);
  Parts n = choose(upright, z.overI(), z), d = choose(upright, w.overI(), w);
  Term ratio = d.im / d.re;
  Term scale = d.re + d.im * ratio;
  Parts quotient{(n.re + n.im * ratio) / scale,
                 upright.choose(z.im * -ratio - z.re, z.im - z.re * ratio) / scale};

  // Where that is NaN in both parts, only the directions of infinite operands matter.
  auto direction = [](const Parts& v) -> Parts {
    auto unit = [](Term x) {
      return x.apply(Abs).is(INFINITY).choose(x.splat(1), 0).timesSignOf(x);
    };
    return {unit(v.re), unit(v.im)};
  };
  auto scaled = [](const Parts& v, Term factor) -> Parts { return {v.re * factor, v.im * factor}; };
  auto conjugate = [](const Parts& v) -> Parts { return {v.re, -v.im}; };
  Term infinity = z.re.splat(INFINITY);
  Parts limit = choose(w.isInfinite() & z.isFinite(),
                       scaled(z * conjugate(direction(w)), z.re.splat(0)), quotient);
  limit =
      choose(z.isInfinite() & w.isFinite(), scaled(direction(z) * conjugate(w), infinity), limit);
  limit = choose(w.is(0), scaled(z, infinity.timesSignOf(w.re)), limit);
  return choose(quotient.re.isNan() & quotient.im.isNan(), limit, quotient);
}

/// `e^x * factor * scale`, which may be finite though e^x is not. A zero factor stays zero.
Term growing(Term x, Term factor, double scale) {
  Term whole = x.apply(Exp), root = (x * 0.5).apply(Exp);
  Term product = whole.is(INFINITY).choose(root * scale * factor * root, whole * scale * factor);
  return factor.is(0).choose(factor, product);
}

/// NaN wherever the angle is not finite.
Parts spiral(const Parts& z) {
  return {growing(z.re, z.im.apply(Cos), 1), growing(z.re, z.im.apply(Sin), 1)};
}

Parts exponential(const Parts& z) {
  Parts result = spiral(z);
  // Without an angle, the limits are as in C.
  Parts limit = choose(z.re > 0, z.splat(INFINITY, NAN), z.splat(0, 0));
  return choose(z.re.apply(Abs).is(INFINITY) & result.re.isNan(), limit, result);
}

Parts exponentialMinusOne(const Parts& z) {
  Parts e = spiral(z);
  Term halfSine = (z.im * 0.5).apply(Sin);
  Term nearZero = z.re.apply(Expm1) * z.im.apply(Cos) - halfSine * halfSine * 2;
  return {(z.re.apply(Abs) < 1).choose(nearZero, e.re - 1), e.im};
}

Parts logarithm(const Parts& z) { return {logMagnitudeOf(z), angleOf(z)}; }

Parts logarithmOfOnePlus(const Parts& z) {
  Parts general = logarithm({z.re + 1, z.im});
  Term small = (z.re.apply(Abs) < 0.5) & (z.im.apply(Abs) < 2);
  Term excess = z.re * 2 + z.im * z.im + z.re * z.re;
  return {small.choose(excess.apply(Log1p) * 0.5, general.re), general.im};
}

Parts squareRoot(const Parts& z) {
  // Scaling by an even power of two keeps the sum below within range.
  Term large = sidesOf(z).larger > 1;
  Term scale = large.choose(z.re.splat(0.25), 0x1p60);
  Parts scaled{z.re.apply(Abs) * scale, z.im * scale};
  Term major =
      ((scaled.re + magnitudeOf(scaled)) * 0.5).apply(Sqrt) * large.choose(scale.splat(2), 0x1p-30);
  Term minor = z.im.apply(Abs) / (major * 2);
  Parts root = choose(z.re < 0, {minor, major}, {major, minor});
  root = choose(z.is(0), z.splat(0, 0), root);
  root = choose(z.im.apply(Abs).is(INFINITY), z.splat(INFINITY, INFINITY), root);
  return {root.re, root.im.timesSignOf(z.im)};
}

Parts polar(Term magnitude, Term angle) {
  return {magnitude * angle.apply(Cos), angle.is(0).choose(angle, magnitude * angle.apply(Sin))};
}

Parts power(const Parts& z, const Parts& w) {
  Parts log = logarithm(z);
  Term realExponent = w.im.is(0);
  // `pow` is the more accurate, but with a second factor it could overflow needlessly.
  Term magnitude = realExponent.choose(magnitudeOf(z).apply(Pow, w.re),
                                       (w.re * log.re - w.im * log.im).apply(Exp));
  Parts result = polar(magnitude, w.re * log.im + realExponent.choose(w.im, w.im * log.re));
  result = choose(z.is(0) & (w.re > 0), z.splat(0, 0), result);
  return choose(w.is(0) | z.is(1), z.splat(1, 0), result);
}

/// `{even * cosh(x), odd * sinh(x)}`.
Parts hyperbolic(Term x, Term even, Term odd) {
  Term magnitude = x.apply(Abs);
  Term m = magnitude.apply(Expm1);
  Term e = m + 1;
  Parts result =
      choose(magnitude < 20, {even * ((e + e.splat(1) / e) * 0.5), odd * ((m + m / e) * 0.5)},
             {growing(magnitude, even, 0.5), growing(magnitude, odd, 0.5)});
  return {result.re, result.im.timesSignOf(x)};
}

Parts sine(const Parts& z) { return hyperbolic(z.im, z.re.apply(Sin), z.re.apply(Cos)); }
Parts cosine(const Parts& z) { return hyperbolic(z.im, z.re.apply(Cos), -z.re.apply(Sin)); }

/// Kahan's formula.
Parts hyperbolicTangent(const Parts& z) {
  Term one = z.re.splat(1);
  auto [cosh, sinh] = hyperbolic(z.re, one, one);
  Term tangent = z.im.apply(Tan);
  Term secantSquared = tangent * tangent + 1;
  Term divisor = secantSquared * sinh * sinh + 1;
  Term magnitude = z.re.apply(Abs);
  Term vanishing =
      magnitude.is(INFINITY).choose(tangent.isNan().choose(one, tangent) * 0,
                                    tangent / secantSquared * 4 * (magnitude * -2).apply(Exp));
  Parts result =
      choose(magnitude > 20, {one.timesSignOf(z.re), vanishing},
             {secantSquared * cosh * sinh / divisor, z.im.is(0).choose(z.im, tangent / divisor)});
  return choose(z.re.apply(IsFinite) & tangent.isNan(), z.splat(NAN, NAN), result);
}

Parts arcTangent(const Parts& y, const Parts& x) {
  Parts general = logarithm(divide(x + y.timesI(), squareRoot(x * x + y * y))).overI();
  // A small angle would be the logarithm of a number near 1.
  Parts t = divide(y, x).timesI();
  Parts twice = (logarithmOfOnePlus(t) - logarithmOfOnePlus(-t)).overI();
  Term small = (general.re.apply(Abs) < 0.5) & (general.im.apply(Abs) < 0.5);
  return choose(small, {twice.re * 0.5, twice.im * 0.5}, general);
}

Parts signOf(const Parts& z) {
  Term magnitude = magnitudeOf(z);
  return choose(z.is(0), z, {z.re / magnitude, z.im / magnitude});
}

Term compare(PointwiseKind kind, const Parts& z, const Parts& w) {
  if (kind == Eq) return z.re.is(w.re) & z.im.is(w.im);
  if (kind == Ne) return z.re.apply(Ne, w.re) | z.im.apply(Ne, w.im);
  return z.re.is(w.re).choose(z.im.apply(kind, w.im), z.re.apply(kind, w.re));
}

Parts compute(PointwiseKind kind, const Parts& z, const Parts& w) {
  auto plusOne = [](const Parts& v) -> Parts { return {v.re + 1, v.im}; };
  switch (kind) {
      // clang-format off
    case Neg: return -z;
    case Sign: return signOf(z);
    case Sqrt: return squareRoot(z);
    case Rsqrt: return divide(z.splat(1, 0), squareRoot(z));
    case Cbrt: return polar(magnitudeOf(z).apply(Cbrt), angleOf(z) / 3);
    case Exp: return exponential(z);
    case Expm1: return exponentialMinusOne(z);
    case Log: return logarithm(z);
    case Log1p: return logarithmOfOnePlus(z);
    case Logistic: return divide(z.splat(1, 0), plusOne(exponential(-z)));
    case Sin: return sine(z);
    case Cos: return cosine(z);
    case Tan: return hyperbolicTangent(z.timesI()).overI();
    case Tanh: return hyperbolicTangent(z);
    case Add: return z + w;
    case Sub: return z - w;
    case Mul: return z * w;
    case Div: return divide(z, w);
    case Pow: return power(z, w);
    case Atan2: return arcTangent(z, w);
    case Max: return choose(compare(Ge, z, w), z, w);
    case Min: return choose(compare(Le, z, w), z, w);
    default: llvm_unreachable("the verifier rejects this function of complex numbers");
      // clang-format on
  }
}

/// Whether a function's formula loses enough digits that `f32` parts are worth widening.
bool cancels(PointwiseKind kind) {
  return llvm::is_contained({Rsqrt, Cbrt, Expm1, Log, Log1p, Logistic, Tan, Tanh, Pow, Atan2},
                            kind);
}

}  // namespace

Value expandComplex(PointwiseOp op, TensorBuilder& build) {
  PointwiseKind kind = op.getKind();
  if (llvm::is_contained({Real, Imag, Complex, Select}, kind)) return {};
  Type element = elementOf(op);
  auto join = [&](const Parts& z) {
    Term re = z.re.to(realTypeOf(element));
    return re.apply(Complex, z.im.to(realTypeOf(element))).value();
  };
  auto split = [&](Value value) -> Parts {
    Term z(build, value);
    Type part = cancels(kind) ? build.ops().getF64Type() : realTypeOf(elementOf(value));
    return {z.apply(Real).to(part), z.apply(Imag).to(part)};
  };

  if (!isComplex(elementOf(op.getOperand(0)))) {
    Term re = Term(build, op.getOperand(0)).to(realTypeOf(element));
    return join({re, re.splat(0)});
  }
  Parts z = split(op.getOperand(0));
  if (kind == Convert) return isComplex(element) ? join(z) : z.re.to(element).value();
  if (kind == Abs) return magnitudeOf(z).value();
  Parts w = op.getNumOperands() > 1 ? split(op.getOperand(1)) : z;
  return isComparison(kind) ? compare(kind, z, w).value() : join(compute(kind, z, w));
}

}  // namespace meshwright
