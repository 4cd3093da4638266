#include "import/chlo/elementary.h"

#include <cmath>
#include <numbers>

namespace meshwright::chlo {
namespace {

using enum PointwiseKind;
using std::numbers::ln2;

/// Between these, a number's square neither overflows nor loses bits.
constexpr double kTiny = 1e-150, kHuge = 1e150;
/// Beyond this, `exp` is about to overflow.
constexpr double kLargeExponent = 700;

/// `exp(a) / 2`, which is finite a little further than `exp(a)` is.
Term halfExp(Term a) {
  Term root = (a * 0.5).apply(Exp);
  return root * 0.5 * root;
}

Term otherLeg(Term x) { return ((x.splat(1) - x) * (x + 1)).apply(Sqrt); }

/// For parts that are not negative, and below `kHuge`.
Term hypotenuse(Term x, Term y) {
  Term larger = x.apply(Max, y);
  return (larger < kTiny).choose(larger, (x * x + y * y).apply(Sqrt));
}

/// `(x² + y²) / max(x, y)²`, even if both are infinite.
Term relativeSquare(Term x, Term y) {
  Term ratio = x.is(y).choose(x.splat(1), x.apply(Min, y) / x.apply(Max, y));
  return ratio * ratio + 1;
}

/// `f(iz) / i`, which turns a circular function into its hyperbolic one and back.
Parts rotated(Parts (*function)(Parts), Parts z) {
  Parts w = function({-z.imaginary, z.real});
  return {w.imaginary, -w.real};
}

/// A product in which a zero `factor` wins over an overflow.
Term scaled(Term large, Term factor) {
  return factor.is(0).choose(factor.timesSignOf(large), large * factor);
}

/// As in C, a function of an infinite real part stays infinite even where `z` has no angle.
Term timesCosineOfAngle(Term ofRealPart, Parts z) {
  Term cosine = z.imaginary.apply(Cos);
  return (z.real.apply(Abs).is(INFINITY) & cosine.isNan()).choose(ofRealPart, ofRealPart * cosine);
}

}  // namespace

Term acos(Term x) { return otherLeg(x).apply(Atan2, x); }
Term asin(Term x) { return x.apply(Atan2, otherLeg(x)); }
Term atan(Term x) { return x.apply(Atan2, 1); }

Term acosh(Term x) {
  Term excess = x - 1;
  Term near = (excess + excess.apply(Sqrt) * (x + 1).apply(Sqrt)).apply(Log1p);
  return (x > kHuge).choose(x.apply(Log) + ln2, near);
}

Term asinh(Term x) {
  Term a = x.apply(Abs), square = a * a;
  Term near = (a + square / ((square + 1).apply(Sqrt) + 1)).apply(Log1p);
  return (a > kHuge).choose(a.apply(Log) + ln2, near).timesSignOf(x);
}

Term atanh(Term x) {
  Term a = x.apply(Abs);
  return (((a + a) / (a.splat(1) - a)).apply(Log1p) * 0.5).timesSignOf(x);
}

Term cosh(Term x) {
  Term a = x.apply(Abs), power = a.apply(Exp);
  return (a > kLargeExponent).choose(halfExp(a), power * 0.5 + a.splat(0.5) / power);
}

Term sinh(Term x) {
  Term a = x.apply(Abs), excess = a.apply(Expm1);
  Term near = (excess + excess / (excess + 1)) * 0.5;
  return (a > kLargeExponent).choose(halfExp(a), near).timesSignOf(x);
}

// Hull, Fairgrieve and Tang's method. With `a` the mean distance from z to 1 and -1, the parts are
// sqrt(a² - x²) and acosh(a); the differences `a - x` and `a - 1` are formed without cancellation.
Parts asinAcosKernel(Parts z) {
  Term x = z.real.apply(Abs), y = z.imaginary.apply(Abs), square = y * y;
  Term gap = (x - 1).apply(Abs), inside = x < 1;
  Term far = hypotenuse(x + 1, y), near = hypotenuse(gap, y), a = (far + near) * 0.5;
  Term farSum = far + (x + 1), nearSum = near + gap, half = (a + x) * 0.5;

  Term leg = (x > 1).choose(y * (half / farSum + half / nearSum).apply(Sqrt),
                            (half * (square / farSum + nearSum)).apply(Sqrt));
  Term excess = (square / farSum + inside.choose(square / nearSum, nearSum)) * 0.5;
  Term height = (excess + (excess * (a + 1)).apply(Sqrt)).apply(Log1p);
  height = (inside & (y < kTiny)).choose(y / otherLeg(x), height);

  Term larger = x.apply(Max, y), huge = larger > kHuge;
  Term logarithm = larger.apply(Log) + (relativeSquare(x, y).apply(Log) * 0.5 + ln2);
  return {huge.choose(y, leg), huge.choose(logarithm, height).timesSignOf(z.imaginary)};
}

Parts complexAcos(Parts z) {
  Parts kernel = asinAcosKernel(z);
  return {kernel.real.apply(Atan2, z.real), -kernel.imaginary};
}

Parts complexAcosh(Parts z) {
  Parts w = complexAcos(z);
  return {w.imaginary.apply(Abs), w.real.timesSignOf(z.imaginary)};
}

Parts complexAsin(Parts z) {
  Parts kernel = asinAcosKernel(z);
  return {z.real.apply(Atan2, kernel.real), kernel.imaginary};
}

Parts complexAsinh(Parts z) { return rotated(complexAsin, z); }
Parts complexAtan(Parts z) { return rotated(complexAtanh, z); }

Parts complexAtanh(Parts z) {
  Term x = z.real.apply(Abs), y = z.imaginary.apply(Abs), gap = x.splat(1) - x;
  Term real = (x * 4 / (gap * gap + y * y)).apply(Log1p) * 0.25;
  real = (gap.is(0) & (y < kTiny)).choose((y.apply(Log) - ln2) * -0.5, real);
  Term angle = (y + y).apply(Atan2, gap * (x + 1) - y * y) * 0.5;

  Term larger = x.apply(Max, y), huge = larger > kHuge;
  Term reciprocal = larger.apply(IsFinite).choose(x / larger / relativeSquare(x, y) / larger, 0);
  return {huge.choose(reciprocal, real).timesSignOf(z.real),
          huge.choose(x.splat(std::numbers::pi / 2), angle).timesSignOf(z.imaginary)};
}

Parts complexCosh(Parts z) {
  return {timesCosineOfAngle(cosh(z.real), z), scaled(sinh(z.real), z.imaginary.apply(Sin))};
}

Parts complexSinh(Parts z) {
  return {timesCosineOfAngle(sinh(z.real), z), scaled(cosh(z.real), z.imaginary.apply(Sin))};
}

}  // namespace meshwright::chlo
