// What each pointwise function means on integers, floats and complex numbers.
#include <bit>
#include <cmath>

#include "interpreter/element.h"

namespace meshwright::interpreter {
namespace {

using enum PointwiseKind;

template <typename T>
bool compare(PointwiseKind kind, T a, T b) {
  switch (kind) {
      // clang-format off
    case Eq: return a == b;
    case Ne: return a != b;
    case Lt: return a < b;
    case Le: return a <= b;
    case Gt: return a > b;
    case Ge: return a >= b;
      // clang-format on
    default:
      llvm_unreachable("not a comparison");
  }
}

bool compareElements(PointwiseKind kind, const Format& format, Element a, Element b) {
  if (format.kind() == Format::Kind::Signed) {
    return compare<int64_t>(kind, format.toInteger(a), format.toInteger(b));
  }
  if (format.isIntegral()) return compare(kind, a.bits, b.bits);
  double x = format.toReal(a), y = format.toReal(b);
  if (format.kind() == Format::Kind::Float || x != y) return compare(kind, x, y);
  return compare(kind, format.toComplex(a).imag(), format.toComplex(b).imag());
}

uint64_t integerPower(uint64_t base, uint64_t exponent, bool isSigned) {
  constexpr uint64_t kMinusOne = -1;
  if (isSigned && static_cast<int64_t>(exponent) < 0 && base != 1 && base != kMinusOne) return 0;
  uint64_t power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (exponent & 1) power *= base;
  }
  return power;
}

/// The caller keeps the low bits of the result.
uint64_t onIntegers(PointwiseKind kind, const Format& format, Element lhs, Element rhs) {
  unsigned width = format.width();
  bool isSigned = format.kind() == Format::Kind::Signed;
  uint64_t a = format.toInteger(lhs), b = format.toInteger(rhs);
  // At this width neither the signedness nor `MIN / -1` needs a case of its own.
  auto exact = [&](uint64_t v) { return isSigned ? __int128{static_cast<int64_t>(v)} : v; };
  switch (kind) {
      // clang-format off
    case Abs: return exact(a) < 0 ? -a : a;
    case Neg: return -a;
    case Not: return ~a;
    case Sign: return exact(a) < 0 ? -1 : a != 0;
    case Popcount: return std::popcount(lhs.bits);
    case Clz: return width - std::bit_width(lhs.bits);
    case Add: return format.kind() == Format::Kind::Bool ? a | b : a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return b == 0 ? -1 : exact(a) / exact(b);
    case Rem: return b == 0 ? a : exact(a) % exact(b);
    case Pow: return integerPower(a, b, isSigned);
    case Max: return std::max(exact(a), exact(b));
    case Min: return std::min(exact(a), exact(b));
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Shl: return rhs.bits < width ? a << rhs.bits : 0;
    case ShrLogical: return rhs.bits < width ? lhs.bits >> rhs.bits : 0;
      // clang-format on
    case ShrArithmetic:
      return llvm::SignExtend64(lhs.bits, width) >> std::min<uint64_t>(rhs.bits, width - 1);
    default:
      llvm_unreachable("not a function of integers");
  }
}

double extremum(bool largest, double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? a : b;
  bool aIsLess = a == b ? std::signbit(a) : a < b;
  return aIsLess == largest ? b : a;
}

// Rounding a sum, product, quotient or root from `double` to a narrower type gives the correctly
// rounded result, as `double` has more than twice the digits.
double onFloats(PointwiseKind kind, double a, double b) {
  switch (kind) {
      // clang-format off
    case Abs: return std::fabs(a);
    case Neg: return -a;
    case Sign: return a == 0 || std::isnan(a) ? a : std::copysign(1.0, a);
    case Floor: return std::floor(a);
    case Ceil: return std::ceil(a);
    case RoundEven: return std::nearbyint(a);
    case RoundAway: return std::round(a);
    case Sqrt: return std::sqrt(a);
    case Rsqrt: return 1 / std::sqrt(Wide{a});
    case Cbrt: return std::cbrt(Wide{a});
    case Exp: return std::exp(a);
    case Expm1: return std::expm1(a);
    case Log: return std::log(a);
    case Log1p: return std::log1p(a);
    case Logistic: return 1 / (1 + std::exp(Wide{-a}));
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Tan: return std::tan(a);
    case Tanh: return std::tanh(a);
    case Erf: return std::erf(a);
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return a / b;
    case Rem: return std::fmod(a, b);
    case Pow: return std::pow(a, b);
    case Atan2: return std::atan2(a, b);
    case Max: return extremum(true, a, b);
    case Min: return extremum(false, a, b);
      // clang-format on
    default:
      llvm_unreachable("not a function of floats");
  }
}

WideComplex complexPower(WideComplex base, WideComplex exponent) {
  if (exponent == WideComplex(0)) return 1;
  if (base == WideComplex(0) && exponent.real() > 0) return 0;
  return std::exp(exponent * std::log(base));
}

/// As in C99 and XLA. Later versions of C keep a real part of zero where there is no angle.
WideComplex complexTanh(WideComplex z) {
  return z.real() == 0 && !std::isfinite(z.imag()) ? WideComplex(NAN, NAN) : std::tanh(z);
}

WideComplex complexTan(WideComplex z) {
  WideComplex w = complexTanh({-z.imag(), z.real()});
  return {w.imag(), -w.real()};
}

/// These two keep their relative accuracy near zero.
WideComplex complexExpm1(WideComplex z) {
  if (!std::isfinite(z.imag())) return {NAN, NAN};
  if (std::abs(z) > 1) return std::exp(z) - Wide{1};
  Wide halfSine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * halfSine * halfSine,
          std::exp(z.real()) * std::sin(z.imag())};
}

WideComplex complexLog1p(WideComplex z) {
  if (!(std::abs(z) < 0.5)) return std::log(Wide{1} + z);
  return {std::log1p(2 * z.real() + std::norm(z)) / 2, std::atan2(z.imag(), 1 + z.real())};
}

WideComplex complexAtan2(WideComplex y, WideComplex x) {
  // The defining formula cancels for small angles.
  WideComplex ratio = y / x;
  if (std::abs(ratio) < 0.5 && (x * std::sqrt(Wide{1} + ratio * ratio)).real() > 0) {
    return std::atan(ratio);
  }
  constexpr WideComplex kI(0, 1);
  return -kI * std::log((x + kI * y) / std::sqrt(x * x + y * y));
}

WideComplex onComplex(PointwiseKind kind, WideComplex a, WideComplex b) {
  constexpr Wide kOne = 1;
  using Narrow = std::complex<double>;
  switch (kind) {
      // clang-format off
    case Abs: return std::abs(a);
    case Neg: return -a;
    case Sign: return a == WideComplex(0) ? a : a / std::abs(a);
    case Real: return a.real();
    case Imag: return a.imag();
    case Sqrt: return std::sqrt(a);
    case Rsqrt: return kOne / std::sqrt(a);
    case Cbrt: return complexPower(a, kOne / 3);
    case Exp: return std::exp(a);
    case Expm1: return complexExpm1(a);
    case Log: return std::log(a);
    case Log1p: return complexLog1p(a);
    case Logistic: return kOne / (kOne + std::exp(-a));
    case Sin: return std::sin(a);
    case Cos: return std::cos(a);
    case Tan: return complexTan(a);
    case Tanh: return complexTanh(a);
    // A wider sum would be rounded twice.
    case Add: return Narrow(a) + Narrow(b);
    case Sub: return Narrow(a) - Narrow(b);
    case Div: return a / b;
    case Pow: return complexPower(a, b);
    case Atan2: return complexAtan2(a, b);
      // clang-format on
    case Mul:  // Without C's recovery of infinities, as in XLA.
      return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
    default:
      llvm_unreachable("not a function of complex numbers");
  }
}

}  // namespace

ScalarFunction::ScalarFunction(PointwiseOp op)
    : kind_(op.getKind()),
      operand_(elementOf(op.getInputs().back())),
      result_(elementOf(op.getResult())) {}

Element ScalarFunction::operator()(Element first, Element second, Element third) const {
  if (kind_ == Select) return first.bits ? second : third;
  if (kind_ == Bitcast) return first;
  if (kind_ == Convert) return result_.convert(first, operand_);
  if (kind_ == Complex) return {first.bits, second.bits};
  if (kind_ == IsFinite) return {std::isfinite(operand_.toReal(first))};
  if (kind_ >= Eq && kind_ <= Ge) return {compareElements(kind_, operand_, first, second)};
  if (operand_.isIntegral()) return result_.fromInteger(onIntegers(kind_, operand_, first, second));
  if (operand_.kind() == Format::Kind::Float) {
    double value =
        onFloats(kind_, operand_.toReal(first), kind_ < Add ? 0 : operand_.toReal(second));
    return result_.fromReal(result_.width() < 32 ? static_cast<float>(value) : value);
  }
  if (kind_ == Max || kind_ == Min) {
    return compareElements(kind_ == Max ? Ge : Le, operand_, first, second) ? first : second;
  }
  return result_.fromComplex(
      onComplex(kind_, operand_.toComplex(first), operand_.toComplex(second)));
}

}  // namespace meshwright::interpreter
