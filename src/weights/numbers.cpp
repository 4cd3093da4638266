#include "weights/numbers.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include <llvm/Support/Endian.h>

namespace meshwright {

using llvm::APFloat;
using llvm::APInt;

std::vector<double> toNumbers(Type element, ArrayRef<std::byte> bytes) {
  Type part = realTypeOf(element);
  const size_t size = bytesOf(part);
  const unsigned width = part.getIntOrFloatBitWidth();
  auto real = dyn_cast<mlir::FloatType>(part);
  const bool isSingle = part.isF32(), hasSign = isSigned(part);
  std::vector<double> numbers(bytes.size() / size);
  for (auto [i, number] : llvm::enumerate(numbers)) {
    if (isSingle) {
      number = llvm::support::endian::read<float>(&bytes[i * size], llvm::endianness::native);
      continue;
    }
    uint64_t stored = 0;
    std::memcpy(&stored, &bytes[i * size], size);
    const APInt bits = APInt(64, stored).trunc(width);
    number = real ? APFloat(real.getFloatSemantics(), bits).convertToDouble()
                  : bits.roundToDouble(hasSign);
  }
  return numbers;
}

std::vector<std::byte> fromNumbers(Type element, ArrayRef<double> numbers) {
  Type part = realTypeOf(element);
  const size_t size = bytesOf(part);
  const auto mask = llvm::maskTrailingOnes<uint64_t>(part.getIntOrFloatBitWidth());
  auto real = dyn_cast<mlir::FloatType>(part);
  const bool isSingle = part.isF32();
  std::vector<std::byte> bytes(numbers.size() * size);
  for (auto [i, number] : llvm::enumerate(numbers)) {
    uint64_t bits = 0;
    if (isSingle) {
      bits = std::bit_cast<uint32_t>(static_cast<float>(number));
    } else if (real) {
      APFloat rounded(number);
      bool inexact = false;
      rounded.convert(real.getFloatSemantics(), APFloat::rmNearestTiesToEven, &inexact);
      bits = rounded.bitcastToAPInt().getZExtValue();
    } else {
      bits = (number < 0 ? static_cast<int64_t>(number) : static_cast<uint64_t>(number)) & mask;
    }
    std::memcpy(&bytes[i * size], &bits, size);
  }
  return bytes;
}

std::string withDigits(int digits, double number) {
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), number, std::chars_format::general, digits).ptr};
}

void Deviation::add(double exact, double approximate) {
  ++count_;
  if (std::isfinite(exact)) squares_ += exact * exact;
  if (exact == approximate || (std::isnan(exact) && std::isnan(approximate))) return;
  const double difference = exact - approximate;
  const double error = std::isnan(difference) ? INFINITY : std::abs(difference);
  ++unequal_;
  largest_ = std::max(largest_, error);
  squaredErrors_ += error * error;
}

double Deviation::relative() const {
  return unequal_ == 0 ? 0 : std::sqrt(squaredErrors_ / squares_);
}

double Deviation::unequal() const {
  return unequal_ == 0 ? 0 : static_cast<double>(unequal_) / static_cast<double>(count_);
}

}  // namespace meshwright
