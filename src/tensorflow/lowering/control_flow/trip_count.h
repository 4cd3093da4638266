// How often a loop that is still being lowered runs. Its constants are not folded yet, and its
// condition usually joins several tests, so `tripCountOf` would find nothing.
#pragma once

#include <optional>

#include "tensorflow/lowering/known_values.h"

namespace meshwright::tf {

/// A carried integer that starts at a known value and changes by a known step.
struct Counter {
  int64_t start = 0, step = 0;
};

struct TripCount {
  int64_t most = 0;
  /// Otherwise the loop may stop earlier.
  bool isExact = false;
};

/// `argument` and `next` are what the body takes and gives.
std::optional<Counter> counterOf(KnownValues& known, Value start, Value argument, Value next);

/// The counter's value after so many steps, unless that does not fit its type.
std::optional<int64_t> valueAfter(const Counter& counter, int64_t steps, Type type);

/// `counters` go by the arguments of the condition. Absent if nothing bounds the loop.
std::optional<TripCount> tripCountOf(KnownValues& known, Value condition,
                                     const llvm::DenseMap<Value, Counter>& counters);

}  // namespace meshwright::tf
