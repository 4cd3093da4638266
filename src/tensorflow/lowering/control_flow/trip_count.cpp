#include "tensorflow/lowering/control_flow/trip_count.h"

#include <llvm/Support/CheckedArithmetic.h>

#include "simplify/matching.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

/// How many ops one question may look through.
constexpr int kBudget = 64;
/// Sums of a few numbers up to this cannot overflow.
constexpr int64_t kLargest = int64_t{1} << 56;

std::optional<int64_t> numberOf(KnownValues& known, Value value) {
  const std::optional<Dimensions> numbers =
      countOf(value) == 1 ? known.integersOf(value) : std::nullopt;
  if (!numbers || numbers->front() < -kLargest || numbers->front() > kLargest) return std::nullopt;
  return numbers->front();
}

struct Offset {
  Value base;
  int64_t added = 0;
};

Offset offsetOf(KnownValues& known, Value value) {
  Offset offset{storageOf(value)};
  for (int budget = kBudget; budget > 0; --budget) {
    auto op = offset.base.getDefiningOp<PointwiseOp>();
    if (!op || (op.getKind() != Add && op.getKind() != Sub)) break;
    const bool adds = op.getKind() == Add;
    if (const std::optional<int64_t> right = numberOf(known, op.getOperand(1))) {
      offset = {storageOf(op.getOperand(0)), offset.added + (adds ? *right : -*right)};
    } else if (const auto left = adds ? numberOf(known, op.getOperand(0)) : std::nullopt) {
      offset = {storageOf(op.getOperand(1)), offset.added + *left};
    } else {
      break;
    }
  }
  return offset;
}

class ConditionReader {
 public:
  ConditionReader(KnownValues& known, const llvm::DenseMap<Value, Counter>& counters)
      : known_(known), counters_(counters) {}

  std::optional<TripCount> read(Value condition) {
    if (numberOf(known_, condition) == 0) return TripCount{0, true};
    auto op = storageOf(condition).getDefiningOp<PointwiseOp>();
    if (!op || --budget_ < 0) return std::nullopt;
    const PointwiseKind kind = op.getKind();
    if (kind == Lt || kind == Le) return compare(op.getOperand(0), op.getOperand(1), kind == Le);
    if (kind == Gt || kind == Ge) return compare(op.getOperand(1), op.getOperand(0), kind == Ge);
    if (kind != And && kind != Or) return std::nullopt;

    for (const int side : {0, 1}) {
      if (isAlways(kind == And, op.getOperand(side))) return read(op.getOperand(1 - side));
    }
    if (kind == Or) return std::nullopt;
    const std::optional<TripCount> first = read(op.getOperand(0)), second = read(op.getOperand(1));
    if (!first && !second) return std::nullopt;
    if (!first || !second) return TripCount{(first ? first : second)->most, false};
    return TripCount{std::min(first->most, second->most), first->isExact && second->isExact};
  }

 private:
  /// A range whose step may have either sign tests `up && i < end || down && i > end`.
  bool isAlways(bool truth, Value condition) {
    if (numberOf(known_, condition) == truth) return true;
    PointwiseOp both = truth ? nullptr : pointwiseOf(storageOf(condition), And);
    return both &&
           llvm::any_of(both.getInputs(), [&](Value v) { return numberOf(known_, v) == 0; });
  }

  /// A known number is a counter that stands still.
  std::optional<Counter> progressOf(Value value) {
    if (!isSigned(elementOf(value))) return std::nullopt;
    if (const std::optional<int64_t> number = numberOf(known_, value)) return Counter{*number, 0};
    const Offset offset = offsetOf(known_, value);
    const auto found = counters_.find(offset.base);
    if (found == counters_.end() || std::abs(offset.added) > kLargest) return std::nullopt;
    return Counter{found->second.start + offset.added, found->second.step};
  }

  std::optional<TripCount> compare(Value lower, Value upper, bool mayEqual) {
    const std::optional<Counter> low = progressOf(lower), high = progressOf(upper);
    if (!low || !high || low->step <= high->step) return std::nullopt;
    const int64_t gap = std::max<int64_t>(high->start - low->start + (mayEqual ? 1 : 0), 0);
    const int64_t trips = llvm::divideCeilSigned(gap, low->step - high->step);
    for (const Counter& side : {*low, *high}) {
      const bool wraps =
          !valueAfter(side, 0, elementOf(lower)) || !valueAfter(side, trips, elementOf(lower));
      if (wraps) return std::nullopt;
    }
    return TripCount{trips, true};
  }

  KnownValues& known_;
  const llvm::DenseMap<Value, Counter>& counters_;
  int budget_ = kBudget;
};

}  // namespace

std::optional<Counter> counterOf(KnownValues& known, Value start, Value argument, Value next) {
  const auto first = isSigned(elementOf(start)) ? numberOf(known, start) : std::nullopt;
  if (!first) return std::nullopt;
  const Offset offset = offsetOf(known, next);
  if (offset.base != argument || std::abs(offset.added) > kLargest) return std::nullopt;
  return Counter{*first, offset.added};
}

std::optional<int64_t> valueAfter(const Counter& counter, int64_t steps, Type type) {
  const std::optional<int64_t> last = llvm::checkedMulAdd(steps, counter.step, counter.start);
  return last && llvm::isIntN(type.getIntOrFloatBitWidth(), *last) ? last : std::nullopt;
}

std::optional<TripCount> tripCountOf(KnownValues& known, Value condition,
                                     const llvm::DenseMap<Value, Counter>& counters) {
  return ConditionReader(known, counters).read(condition);
}

}  // namespace meshwright::tf
