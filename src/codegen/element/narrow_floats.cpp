#include "codegen/element/narrow_floats.h"

#include <cmath>

namespace meshwright::element {
namespace {

using llvm::APFloat;

constexpr int kF32Fraction = 23;
constexpr int kF32Bias = 127;
constexpr int kF32QuietBit = 1 << (kF32Fraction - 1);

/// The layout of a type with a sign, an exponent, a fraction and denormals.
struct Format {
  explicit Format(Type type)
      : semantics(cast<mlir::FloatType>(type).getFloatSemantics()),
        width(type.getIntOrFloatBitWidth()),
        fraction(APFloat::semanticsPrecision(semantics) - 1),
        minExponent(APFloat::semanticsMinExponent(semantics)),
        hasInfinity(APFloat::semanticsHasInf(semantics)),
        hasNan(APFloat::semanticsHasNaN(semantics)),
        largest(encode(APFloat::getLargest(semantics))) {}

  static int encode(const APFloat& x) { return x.bitcastToAPInt().getZExtValue(); }
  int signBit() const { return 1 << (width - 1); }
  int nan() const { return hasNan ? encode(APFloat::getQNaN(semantics)) : signBit(); }
  bool nanReplacesNegativeZero() const { return hasNan && nan() == signBit(); }
  /// What turns this type's exponent field into that of `f32`.
  int rebias() const { return (kF32Bias + minExponent - 1) << kF32Fraction; }

  const llvm::fltSemantics& semantics;
  int width;
  int fraction;
  int minExponent;
  bool hasInfinity;
  bool hasNan;
  int largest;
};

Lanes withRoundingCarry(Lanes bits, int count) {
  return bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1);
}

/// Drops the `count` low bits, rounding to nearest even.
Lanes roundOff(Lanes bits, int count) { return withRoundingCarry(bits, count) >> count; }

Lanes unpack(Lanes bits, const Format& format) {
  Lanes magnitude = bits & (format.signBit() - 1);
  Lanes sign = bits & format.signBit();
  Lanes normal = floatFromBits((magnitude << (kF32Fraction - format.fraction)) + format.rebias());
  Lanes denormal = toFloat(magnitude, 32) * std::ldexp(1, format.minExponent - format.fraction);
  Lanes x = select(magnitude < (1 << format.fraction), denormal, normal);
  if (format.nanReplacesNegativeZero()) {
    x = select(equal(bits, format.signBit()), x.splat(NAN), x);
  } else if (format.hasNan) {
    x = select(magnitude > format.largest, x.splat(NAN), x);
    if (format.hasInfinity) x = select(equal(magnitude, format.largest + 1), x.splat(INFINITY), x);
  }
  return floatFromBits(bitsOf(x) | (sign << (32 - format.width)));
}

Lanes pack(Lanes x, const Format& format) {
  Lanes magnitude = abs(x);
  Lanes sign = (bitsOf(x) >> (32 - format.width)) & format.signBit();
  Lanes normal = roundOff(bitsOf(magnitude) - format.rebias(), kF32Fraction - format.fraction);
  // The last place of this number is the smallest denormal, so adding it rounds.
  Lanes shifter = x.splat(std::ldexp(1, format.minExponent - format.fraction + kF32Fraction));
  Lanes denormal = bitsOf(magnitude + shifter) - bitsOf(shifter);
  Lanes bits = select(magnitude < std::ldexp(1, format.minExponent), denormal, normal);

  if (format.nanReplacesNegativeZero()) {
    return select(bits > format.largest, bits.splat(format.nan()),
                  select(equal(bits, 0), bits, bits | sign));
  }
  // The code after the largest number is infinity, or NaN where there is none.
  bits = call(llvm::Intrinsic::umin, bits, format.largest + (format.hasNan ? 1 : 0));
  return select(isNan(x), bits.splat(format.nan()), bits) | sign;
}

// `f8E8M0FNU` is a bare exponent field. It has no sign and no zero, and its code 0 is 2^-127.
constexpr int kExponentOnlyNan = 0xff;
constexpr int kHalfOfBinade = 1 << (kF32Fraction - 1);

Lanes unpackExponentOnly(Lanes bits) {
  Lanes special = equal(bits, 0) | equal(bits, kExponentOnlyNan);
  return floatFromBits((bits << kF32Fraction) | select(special, bits.splat(kHalfOfBinade), 0));
}

Lanes packExponentOnly(Lanes x) {
  Lanes bits = bitsOf(x);
  Lanes rounded =
      call(llvm::Intrinsic::umin, (bits + kHalfOfBinade) >> kF32Fraction, kExponentOnlyNan);
  rounded = select(bits < kHalfOfBinade + kHalfOfBinade / 2, bits.splat(0), rounded);
  return select(bits > 0, rounded, kExponentOnlyNan);
}

}  // namespace

Lanes unpackFloat(Lanes stored, Type type) {
  if (!isNarrowFloat(type)) return stored;
  if (type.isF16() && stored.features().halfConversions) return toFloat(floatFromBits(stored), 32);
  Lanes bits = resize(stored, 32);
  if (type.isBF16()) return floatFromBits(bits << 16);
  return isa<mlir::Float8E8M0FNUType>(type) ? unpackExponentOnly(bits) : unpack(bits, Format(type));
}

Lanes packNarrowFloat(Lanes x, Type type) {
  if (type.isF16() && x.features().halfConversions) {
    return bitsOf(x.with(x.builder().CreateFPTrunc(x, x.typeWith(x.builder().getHalfTy()))));
  }
  if (type.isBF16()) {
    // Shifting last lets LLVM cancel it against the next op's unpacking.
    Lanes bits = bitsOf(x);
    return resize(select(isNan(x), bits | kF32QuietBit, withRoundingCarry(bits, 16)) >> 16, 16);
  }
  Lanes bits = isa<mlir::Float8E8M0FNUType>(type) ? packExponentOnly(x) : pack(x, Format(type));
  return resize(bits, 8 * bytesOf(type));
}

Lanes packBfloatOfPlainNan(Lanes x) { return resize(roundOff(bitsOf(x), 16), 16); }

}  // namespace meshwright::element
