// What the values of a program are used for, in terms that fit StableHLO and TensorFlow alike.
#pragma once

#include <cstdint>
#include <vector>

namespace meshwright {

using Roles = uint8_t;

namespace role {
enum : Roles {
  /// It may decide a shape, an axis, an index or the way through a loop or branch.
  kStructural = 1,
  /// It is computed with and then converted to an integer.
  kCounted = 2,
  /// It is an operand of a product or convolution, or the table of a lookup.
  kWeight = 4,
  /// An op other than a sum or product takes it: it may be an exponent, a bound or an identity.
  kExact = 8,
};
}  // namespace role

/// What an op does with one of its operands.
enum class Use : uint8_t {
  /// Its elements reach the results as they are.
  Moved,
  /// The same, as those of a table that is looked up.
  Table,
  Multiplied,
  /// Added, subtracted, multiplied or divided, element by element.
  Arithmetic,
  /// Rounded, bounded, or its sign dropped.
  Rounded,
  ToFloat,
  ToInteger,
  /// Any other computation on its elements.
  Computed,
  /// As a shape or index, or in a way that is not known.
  Structural,
};

/// Values are numbered by the caller, from 0.
class ValueFlow {
 public:
  void mark(size_t value, Roles roles);
  void use(size_t operand, Use how, size_t result);

  /// Carries the roles of results back to what they are made from.
  void solve();
  Roles rolesOf(size_t value) const { return value < values_.size() ? values_[value].roles : 0; }

 private:
  struct Source {
    size_t value;
    /// Those that it takes from its user.
    Roles inherited;
  };

  struct Facts {
    Roles roles = 0;
    std::vector<Source> sources;
  };

  Facts& factsOf(size_t value);

  std::vector<Facts> values_;
};

}  // namespace meshwright
