#include "weights/value_flow.h"

#include <numeric>

namespace meshwright {
namespace {

struct Effect {
  Roles given, inherited;
};

Effect effectOf(Use how) {
  using namespace role;
  constexpr Roles kAll = kStructural | kCounted | kWeight | kExact;
  // clang-format off
  switch (how) {
    case Use::Moved: return {0, kAll};
    case Use::Table: return {kWeight, kAll};
    case Use::Multiplied: return {kWeight, 0};
    case Use::Arithmetic: return {0, kStructural | kCounted};
    case Use::Rounded: return {kExact, kStructural | kCounted};
    case Use::ToFloat: return {0, kAll & ~kStructural};
    case Use::ToInteger: return {kCounted, kStructural};
    case Use::Computed: return {kExact, kStructural};
    case Use::Structural: break;
  }
  // clang-format on
  return {kStructural | kExact, 0};
}

}  // namespace

ValueFlow::Facts& ValueFlow::factsOf(size_t value) {
  if (value >= values_.size()) values_.resize(value + 1);
  return values_[value];
}

void ValueFlow::mark(size_t value, Roles roles) { factsOf(value).roles |= roles; }

void ValueFlow::use(size_t operand, Use how, size_t result) {
  const Effect effect = effectOf(how);
  mark(operand, effect.given);
  factsOf(result).sources.push_back({operand, effect.inherited});
}

void ValueFlow::solve() {
  std::vector<size_t> changed(values_.size());
  std::iota(changed.begin(), changed.end(), 0);
  while (!changed.empty()) {
    const Facts& user = values_[changed.back()];
    changed.pop_back();
    for (const auto& [value, inherited] : user.sources) {
      const Roles gained = user.roles & inherited & ~values_[value].roles;
      values_[value].roles |= gained;
      if (gained != 0) changed.push_back(value);
    }
  }
}

}  // namespace meshwright
