#include "weights/scrubber.h"

#include <cmath>

#include "weights/numbers.h"

namespace meshwright {
namespace {

/// A longer tensor of floats holds no shape.
constexpr size_t kLongestShape = 8;
/// The size of what replaces zeros.
constexpr double kSmall = 0x1p-6;
/// Doubles hold the integers up to this exactly.
constexpr double kLargestInteger = 0x1p52;

ArrayRef<std::byte> asBytes(std::string_view bytes) {
  return {reinterpret_cast<const std::byte*>(bytes.data()), bytes.size()};
}

/// Whether a person would have typed it, as opposed to a training run having found it.
bool isRound(double number, Type part) {
  int exponent = 0;
  if (!std::isfinite(number) || number == std::trunc(number) ||
      std::abs(std::frexp(number, &exponent)) == 0.5) {
    return true;
  }
  const double typed = std::strtod(withDigits(3, number).c_str(), nullptr);
  return toNumbers(part, fromNumbers(part, typed))[0] == number;
}

/// Empty if it need not be.
std::string_view whyKept(Type element, const Shape& shape, ArrayRef<double> numbers, Roles roles) {
  using namespace role;
  if (isBool(element)) return "booleans";
  const size_t parts = isComplex(element) ? 2 : 1;
  const ArrayRef<double> first = numbers.take_front(parts);
  const bool uniform = llvm::equal(numbers.drop_front(parts), numbers.drop_back(parts));
  if (isInteger(element)) {
    if (roles & (kStructural | kCounted)) return "may be a shape, axis or index";
    return uniform ? "one integer" : "";
  }
  if ((roles & kCounted) && numbers.size() <= kLongestShape) return "is converted to an integer";
  if (llvm::none_of(numbers, [](double number) { return std::isfinite(number); }))
    return "not finite";
  if (!uniform) return "";
  if ((roles & kWeight) && shape.elementCount() > 1 && first[0] != 0 && first[0] != 1) return "";
  if (llvm::all_of(first, [&](double part) { return isRound(part, realTypeOf(element)); }))
    return "one round number";
  return roles & kExact ? "one number, perhaps an exponent or bound" : "";
}

std::string preview(const Shape& shape, ArrayRef<double> numbers) {
  constexpr size_t kShown = 6;
  std::string text = shape.toString();
  for (double number : numbers.take_front(kShown)) text += " " + withDigits(7, number);
  return numbers.size() > kShown ? text + " ..." : text;
}

}  // namespace

std::optional<std::string> Scrubber::scrubConstant(const std::string& name, const Shape& shape,
                                                   std::string_view bytes, Roles roles) {
  if (shape.elementCount() == 0) return std::nullopt;
  Type element = toMlirType(shape.type, &context_);
  std::vector<double> numbers = toNumbers(element, asBytes(bytes));
  const std::string_view reason = whyKept(element, shape, numbers, roles);
  return settle(name, shape, std::move(numbers), reason);
}

std::optional<std::string> Scrubber::scrubVariable(const std::string& name, const Shape& shape,
                                                   std::string_view bytes) {
  if (shape.elementCount() == 0) return std::nullopt;
  Type element = toMlirType(shape.type, &context_);
  // Quantized weights are narrow, and indices and counters are not.
  if (isBool(element) || isInteger(element))
    return scrubConstant(name, shape, bytes, bytesOf(element) < 4 ? 0 : role::kStructural);
  return settle(name, shape, toNumbers(element, asBytes(bytes)), "");
}

std::optional<std::string> Scrubber::settle(const std::string& name, const Shape& shape,
                                            std::vector<double> numbers, std::string_view whyKept) {
  if (!whyKept.empty()) {
    report.kept.push_back({name, preview(shape, numbers), std::string(whyKept)});
    return std::nullopt;
  }
  Type element = toMlirType(shape.type, &context_);
  if (isInteger(element)) {
    redrawIntegers(numbers);
  } else {
    redrawFloats(numbers);
  }
  ++report.replacedTensors;
  report.replacedElements += shape.elementCount();
  const std::vector<std::byte> bytes = fromNumbers(element, numbers);
  return std::string(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void Scrubber::redrawFloats(std::vector<double>& numbers) {
  auto finite = llvm::make_filter_range(numbers, [](double each) { return std::isfinite(each); });
  const auto count = static_cast<double>(llvm::range_size(finite));
  double mean = 0;
  bool positive = false, negative = false;
  for (double number : finite) {
    mean += std::abs(number) / count;
    positive |= number > 0;
    negative |= number < 0;
  }
  // The greatest power of two up to the mean magnitude. The type holds half as much again.
  const double size = mean == 0 ? kSmall : std::ldexp(1, std::ilogb(mean));
  for (double& number : finite) {
    // A variance stays positive, and well away from zero.
    number = positive && negative ? size * (2 * uniform() - 1) * 1.5
                                  : (negative ? -size : size) * (0.5 + uniform());
  }
}

void Scrubber::redrawIntegers(std::vector<double>& numbers) {
  const auto [least, most] = std::ranges::minmax(numbers);
  const double low = std::clamp(least, -kLargestInteger, kLargestInteger);
  const double choices = std::clamp(most, low, kLargestInteger) - low + 1;
  for (double& number : numbers) number = low + std::floor(uniform() * choices);
}

}  // namespace meshwright
