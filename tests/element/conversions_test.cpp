#include <random>

#include <gtest/gtest.h>
#include <llvm/ADT/APSInt.h>

#include "tests/element/harness.h"

namespace meshwright::testing {
namespace {

using llvm::APFloat;
using llvm::APInt;
using llvm::APSInt;

constexpr auto kNearest = APFloat::rmNearestTiesToEven;

const llvm::fltSemantics& semanticsOf(Type type) {
  return cast<mlir::FloatType>(type).getFloatSemantics();
}

APInt bitsIn(uint64_t word, Type type) {
  return APInt(64, word).trunc(type.getIntOrFloatBitWidth());
}

/// Every pattern of a byte; for wider types, patterns on and beside ties at every position.
Words samplesOf(Type type) {
  Words words;
  unsigned width = type.getIntOrFloatBitWidth();
  for (uint64_t word = 0; word < (isBool(type) ? 2 : 256); ++word) words.push_back(word);
  if (width <= 8) return words;
  std::mt19937_64 random(width);
  for (int i = 0; i < 500; ++i) {
    uint64_t word = random();
    if (isFloat(type)) {
      APFloat number(std::ldexp(static_cast<int64_t>(word), static_cast<int>(random() % 100) - 90));
      bool inexact = false;
      number.convert(semanticsOf(type), kNearest, &inexact);
      if (i % 4 != 0) word = number.bitcastToAPInt().getZExtValue();
    } else {
      word = static_cast<int64_t>(word) >> (64 - width + random() % width);
    }
    word &= ~uint64_t{0} << random() % width;
    words.insert(words.end(), {word - 1, word, word + 1});
  }
  if (isFloat(type)) {
    for (bool negative : {false, true}) {
      words.push_back(APFloat::getInf(semanticsOf(type), negative).bitcastToAPInt().getZExtValue());
    }
  }
  return words;
}

/// Holds any element exactly.
APFloat exactly(uint64_t word, Type type) {
  APFloat number(APFloat::IEEEquad());
  bool inexact = false;
  if (isFloat(type)) {
    number = APFloat(semanticsOf(type), bitsIn(word, type));
    number.convert(APFloat::IEEEquad(), kNearest, &inexact);
  } else {
    number.convertFromAPInt(bitsIn(word, type), isSigned(type), kNearest);
  }
  return number;
}

bool isRoundedFloat(APFloat number, uint64_t actual, Type to) {
  const llvm::fltSemantics& semantics = semanticsOf(to);
  bool isNan = APFloat(semantics, bitsIn(actual, to)).isNaN();
  if (number.isNaN()) return isNan || !APFloat::semanticsHasNaN(semantics);
  if (isa<mlir::Float8E8M0FNUType>(to)) {
    if (number.isZero() || number.isNegative() || number.isInfinity()) return isNan;
    int exponent = 0;
    APFloat fraction = frexp(number, exponent, kNearest);
    exponent -= fraction < APFloat(APFloat::IEEEquad(), "0.75") ? 1 : 0;
    return actual == static_cast<uint64_t>(std::clamp(exponent + 127, 0, 255));
  }
  if (number.isInfinity()) number = APFloat::getLargest(APFloat::IEEEquad(), number.isNegative());
  bool inexact = false;
  number.convert(semantics, kNearest, &inexact);
  return number.isNaN() ? isNan : number.bitcastToAPInt().getZExtValue() == actual;
}

bool isConverted(uint64_t word, Type from, uint64_t actual, Type to) {
  APFloat number = exactly(word, from);
  if (isBool(to)) return actual == (number.isZero() ? 0 : 1);
  if (isFloat(to)) return isRoundedFloat(number, actual, to);
  APSInt integer(to.getIntOrFloatBitWidth(), !isSigned(to));
  bool exact = false;
  if (isFloat(from)) {
    number.convertToInteger(integer, APFloat::rmTowardZero, &exact);
  } else {
    integer = APSInt(bitsIn(word, from), !isSigned(from)).extOrTrunc(integer.getBitWidth());
  }
  return integer.getZExtValue() == actual;
}

TEST(Conversions, RoundOnceBetweenAllTypes) {
  constexpr int kRealTypeCount = static_cast<int>(ElementType::C64);
  for (int source = 0; source < kRealTypeCount; ++source) {
    Type from = typeOf(static_cast<ElementType>(source));
    std::vector<Function> functions;
    std::vector<ElementType> targets;
    for (int target = 0; target < kRealTypeCount; ++target) {
      if (target == source) continue;
      // The narrowest floats become `f32` first, and go on as it does.
      if (isFloat(from) && bytesOf(from) == 1 && bytesOf(static_cast<ElementType>(target)) != 4)
        continue;
      targets.push_back(static_cast<ElementType>(target));
      functions.push_back({PointwiseKind::Convert, from, typeOf(targets.back())});
    }
    Words words = samplesOf(from);
    for (auto [number, variant] : llvm::enumerate(variants())) {
      // Types that share their code with many others take the variants in turn.
      bool distinctive = from.isF32() || ((from.isF16() || from.isF64()) && number % 3 == 0);
      if (!distinctive && number != source % variants().size()) continue;
      for (auto [target, results] : llvm::zip(targets, run(functions, variant, words))) {
        for (auto [word, actual] : llvm::zip(words, results)) {
          if (isConverted(word, from, actual, typeOf(target))) continue;
          ADD_FAILURE() << nameOf(static_cast<ElementType>(source)) << " to " << nameOf(target)
                        << ", " << variant << std::hex << ": " << word << " gave " << actual;
          break;
        }
      }
    }
  }
}

TEST(Conversions, NarrowFloatsRoundEachResult) {
  for (ElementType element : {ElementType::BF16, ElementType::F16, ElementType::F8E4M3FNUZ}) {
    Type type = typeOf(element);
    Words a = samplesOf(type), b(a.rbegin(), a.rend());
    const Function functions[] = {{PointwiseKind::Mul, type, type},
                                  {PointwiseKind::Neg, type, type}};
    std::vector<Words> results = run(functions, variants().back(), {a, b});
    for (auto [x, y, product, negation] : llvm::zip(a, b, results[0], results[1])) {
      ASSERT_TRUE(isRoundedFloat(exactly(x, type) * exactly(y, type), product, type))
          << x << " " << y;
      ASSERT_TRUE(isRoundedFloat(-exactly(x, type), negation, type)) << x;
    }
  }
}

// Rounding could carry a NaN's payload into its sign.
TEST(Conversions, ArithmeticInBfloatKeepsEveryNan) {
  using enum PointwiseKind;
  Type type = typeOf(ElementType::BF16);
  std::vector<Function> functions;
  for (PointwiseKind kind : {Add, Sub, Mul, Div, Sqrt, Max, Min, Exp})
    functions.push_back({kind, type, type});
  Words nans;
  for (uint64_t payload = 1; payload < 0x80; ++payload)
    nans.insert(nans.end(), {0x7f80 | payload, 0xff80 | payload});
  Words ones(nans.size(), 0x3f80);
  for (const auto& variant : variants()) {
    for (const Words& results : run(functions, variant, {nans, ones}))
      for (uint64_t result : results) ASSERT_TRUE(exactly(result, type).isNaN()) << variant;
  }
}

}  // namespace
}  // namespace meshwright::testing
