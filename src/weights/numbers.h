// The elements of arrays of any type, as doubles.
#pragma once

#include <string>
#include <vector>

#include "ir/types.h"

namespace meshwright {

/// `bytes` are laid out as at run time. A complex element gives two numbers.
std::vector<double> toNumbers(Type element, ArrayRef<std::byte> bytes);
/// The inverse, which rounds floats to the nearest. Integers must be whole and in range.
std::vector<std::byte> fromNumbers(Type element, ArrayRef<double> numbers);

/// With at most so many significant digits.
std::string withDigits(int digits, double number);

/// How far some numbers are from those that they stand for.
class Deviation {
 public:
  /// Two NaNs are no distance apart, nor are equal infinities.
  void add(double exact, double approximate);

  double largest() const { return largest_; }
  /// The root mean square of the errors, over that of the exact numbers.
  double relative() const;
  /// The share of the numbers that differ at all.
  double unequal() const;

 private:
  double largest_ = 0, squaredErrors_ = 0, squares_ = 0;
  int64_t count_ = 0, unequal_ = 0;
};

}  // namespace meshwright
