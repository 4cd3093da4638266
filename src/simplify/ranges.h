// What is known of integers and loop counters before the program runs.
#pragma once

#include "ir/ops.h"

namespace meshwright {

/// Bounds on every element, both inclusive.
struct Range {
  int64_t low;
  int64_t high;
};

/// Looks back a bounded number of ops. Empty unless `value` holds integers that fit `int64_t`.
std::optional<Range> rangeOf(Value value);

/// The outcome of comparing any element of `lhs` with any of `rhs`, if their ranges decide it.
std::optional<bool> decideComparison(PointwiseKind kind, Value lhs, Value rhs);

std::optional<int64_t> tripCountOf(WhileOp loop);

/// An integer that is `start + step * n` on trip `n` of a loop.
struct LoopCounter {
  int64_t start;
  int64_t step;
};

/// Matches a scalar in the body of `loop` that is one of its counters, shifted or mirrored by
/// constants. The arithmetic is that of the value's type, and may wrap.
std::optional<LoopCounter> counterIn(WhileOp loop, Value value);

}  // namespace meshwright
