// While becomes `mw.while`, by drafting its body until what was assumed of it holds:
//
// 1. Assume that no slot changes, so that the body sees the values outside, known or not. Carry
//    each slot that does change, give each list the shape of its items, and draft again.
// 2. Count the iterations. A list that gains `k` items in each gets room for `k` times as many.
// 3. After the loop, counters and the lengths of lists are known if the count was exact.
//
// A loop that cannot be lowered so, because shapes change or depend on a counter, is unrolled if it
// is known to be short.
#include <map>

#include "tensorflow/lowering/control_flow/list.h"
#include "tensorflow/lowering/control_flow/regions.h"
#include "tensorflow/lowering/control_flow/trip_count.h"
#include "tensorflow/lowering/ops/axes.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {
namespace {

constexpr int kMostUnrolled = 256;
/// The most memory set aside for a list whose loop may well stop long before it is full.
constexpr int64_t kMostSpeculativeBytes = int64_t{1} << 30;

Value lowerCondition(NodeLowering& op, const CallSite& site, ValueRange slots) {
  const Values results = op.inlineCall(site.callees[0], slots);
  return op.require(results.size() == 1, "one result from its condition") ? truthOf(op, results[0])
                                                                          : Value();
}

Values lowerIteration(NodeLowering& op, const CallSite& site, ValueRange slots) {
  Values next = op.inlineCall(site.callees[1], slots);
  op.require(next.size() == slots.size(), "a result from its body for each input");
  return next;
}

class Loop {
 public:
  Loop(NodeLowering& op, const CallSite& site)
      : op_(op), site_(site), starts_(op.inputs()), faultCount_(function().faultMessages.size()) {
    for (const size_t slot : buffersAmong(op, "T", starts_.size())) {
      const List list = listOf(op, starts_[slot], starts_[slot + 1]);
      lists_[slot] = {{typeOf(list.buffer), list.facts}, list.facts.longest};
    }
    if (function().fault) starts_.push_back(function().fault);
    isCarried_.resize(starts_.size());
  }

  Values lower() {
    settle();
    if (!op_.ok()) return {};
    countIterations();
    if (makeRoom()) settle();
    return op_.ok() ? build() : Values();
  }

 private:
  struct CarriedList {
    /// As the body finds it, in the iteration in which it is longest.
    ListForm form;
    int64_t longestAfter = 0;
  };

  FunctionLowering& function() { return op_.function(); }
  ValueRange withoutFault(const Values& slots) const {
    return ArrayRef(slots).take_front(op_.inputs().size());
  }

  Values carriedAmong(const Values& slots) const {
    Values carried;
    for (auto [slot, isCarried] : llvm::zip(slots, isCarried_)) {
      if (isCarried) carried.push_back(slot);
    }
    return carried;
  }

  /// All the slots, given those that are carried. It also sets the function's fault.
  Values slotsFrom(ValueRange carried) {
    Values slots = starts_;
    auto next = carried.begin();
    for (auto [slot, isCarried] : llvm::zip(slots, isCarried_)) {
      if (isCarried) slot = *next++;
    }
    if (function().fault) function().fault = slots.back();
    return slots;
  }

  Values enter(ValueRange carried) {
    Values slots = slotsFrom(carried);
    for (const auto& [slot, list] : lists_) {
      slots[slot + 1] = valuesOf(op_, {slots[slot], slots[slot + 1], list.form.facts})[1];
    }
    return slots;
  }

  void draft() {
    body_.reset();
    condition_.reset();
    function().faultMessages.resize(faultCount_);
    for (const auto& [slot, list] : lists_) {
      starts_[slot] = resized(op_, op_.input(slot), list.form.buffer);
    }
    if (!op_.ok()) return;
    const Values carried = carriedAmong(starts_);
    condition_.emplace(op_, ValueRange(carried).getTypes()).append([&] {
      tested_ = enter(condition_->arguments());
      goesOn_ = lowerCondition(op_, site_, withoutFault(tested_));
      conditionMayFault_ = function().fault && function().fault != tested_.back();
    });
    if (!op_.ok()) return;
    body_.emplace(op_, ValueRange(carried).getTypes()).append([&] {
      entered_ = enter(body_->arguments());
      // A condition gives nothing but its answer, so its faults are found by asking again.
      if (conditionMayFault_) lowerCondition(op_, site_, withoutFault(entered_));
      next_ = lowerIteration(op_, site_, withoutFault(entered_));
      if (function().fault) next_.push_back(function().fault);
    });
  }

  /// Weakens the assumptions that the draft refutes, and says whether there were any.
  bool learnFromDraft() {
    bool learned = false;
    for (auto& [slot, list] : lists_) {
      ListForm given{typeOf(next_[slot]), listOf(op_, next_[slot], next_[slot + 1]).facts};
      list.longestAfter = std::exchange(given.facts.longest, 0);
      given.facts.common = outside(body_->region(), given.facts.common);
      const ListForm form = join(op_, list.form, given);
      learned |= std::exchange(list.form, form) != form;
    }
    for (size_t slot = 0; slot < starts_.size() && op_.ok(); ++slot) {
      if (!lists_.contains(slot) && next_[slot].getType() != starts_[slot].getType()) {
        op_.unsupported("loop variable " + llvm::Twine(slot) + " changes from " +
                        toShape(starts_[slot].getType()).toString() + " to " +
                        toShape(next_[slot].getType()).toString());
      } else if (!isCarried_[slot] && !areEqual(op_, next_[slot], starts_[slot])) {
        isCarried_[slot] = learned = true;
      }
    }
    return learned;
  }

  void settle() {
    do {
      draft();
    } while (op_.ok() && learnFromDraft());
  }

  void countIterations() {
    KnownValues& known = function().known();
    llvm::DenseMap<Value, Counter> tested;
    for (size_t slot = 0; slot < op_.inputs().size(); ++slot) {
      if (!isCarried_[slot]) continue;
      if (const auto counter =
              counterOf(known, starts_[slot], storageOf(entered_[slot]), next_[slot])) {
        counters_[slot] = tested[storageOf(tested_[slot])] = *counter;
      }
    }
    trips_ = tripCountOf(known, goesOn_, tested);
  }

  /// Says whether any list grows. The body adds no more to a long list than to a short one.
  bool makeRoom() {
    bool grows = false;
    for (auto& [slot, list] : lists_) {
      auto& [buffer, facts] = list.form;
      const int64_t growth = list.longestAfter - facts.longest;
      if (growth <= 0) continue;
      if (!trips_ && !facts.limit) {
        op_.unsupported("a list grows in it, and nothing bounds the number of its iterations");
        return false;
      }
      const int64_t unlimited =
          trips_ ? facts.longest + saturatedProduct(growth, trips_->most) : *facts.limit;
      const int64_t longest = std::min(unlimited, facts.limit.value_or(unlimited));
      facts.longest =
          std::max(facts.longest, trips_ && longest == unlimited ? longest - growth : longest);
      grows = true;
      if (buffer.getRank() == 0) continue;
      buffer = bufferTypeOf(op_, itemTypeOf(buffer), longest);
      if (!(trips_ && trips_->isExact) && toShape(buffer).bytes() > kMostSpeculativeBytes) {
        op_.unsupported("a list in it may grow to " + toShape(buffer).toString());
      }
    }
    return grows && op_.ok();
  }

  Values build() {
    for (const auto& [slot, list] : lists_) {
      Value& buffer = next_[slot];
      buffer = body_->append([&] { return resized(op_, buffer, typeOf(starts_[slot])); });
    }
    // After a fault, a loop might never end. One that must is faster if its trips stay known.
    if (function().fault && isCarried_.back() && !(trips_ && trips_->isExact)) {
      goesOn_ = condition_->append(
          [&] { return (op_.term(goesOn_) & op_.term(tested_.back()).is(0)).value(); });
    }
    const Values carried = carriedAmong(starts_);
    if (carried.empty()) return op_.unsupported("nothing changes in it, so it may never end");
    auto loop = op_.create<WhileOp>(ValueRange(carried).getTypes(), carried);
    condition_->moveTo(loop.getCondition(), goesOn_);
    body_->moveTo(loop.getBody(), carriedAmong(next_));

    Values results = slotsFrom(loop.getResults());
    results.truncate(op_.inputs().size());
    for (const auto& [slot, counter] : counters_) {
      if (!trips_ || !trips_->isExact) break;
      const Type type = elementOf(results[slot]);
      if (const std::optional<int64_t> last = valueAfter(counter, trips_->most, type)) {
        results[slot] = op_.integers(*last, shapeOf(results[slot]), type);
      }
    }
    for (const auto& [slot, list] : lists_) {
      List after{results[slot], results[slot + 1], list.form.facts};
      after.facts.longest = std::max(after.facts.longest, list.longestAfter);
      after.facts.longest = knownLengthOf(op_, after).value_or(after.facts.longest);
      results[slot + 1] = valuesOf(op_, after)[1];
    }
    if (conditionMayFault_) lowerCondition(op_, site_, results);
    return results;
  }

  NodeLowering& op_;
  const CallSite& site_;
  /// The slots are the op's inputs, and then the fault if faults are detected.
  Values starts_;
  size_t faultCount_;
  SmallVector<bool> isCarried_;
  /// By the slot of the buffer.
  std::map<size_t, CarriedList> lists_;

  std::optional<DraftRegion> condition_, body_;
  /// The slots as the condition takes them, as the body does, and as it gives them.
  Values tested_, entered_, next_;
  Value goesOn_;
  bool conditionMayFault_ = false;

  std::map<size_t, Counter> counters_;
  std::optional<TripCount> trips_;
};

/// Absent unless the loop is known to end within `most` iterations.
std::optional<Values> unroll(NodeLowering& op, const CallSite& site, int most) {
  Values slots(op.inputs());
  for (int done = 0; op.ok(); ++done) {
    const Value goesOn = lowerCondition(op, site, slots);
    const std::optional<Dimensions> known = op.ok() ? op.tryIntegers(goesOn) : std::nullopt;
    if (known && known->front() == 0) return slots;
    if (!known || done == most) break;
    slots = lowerIteration(op, site, slots);
  }
  return std::nullopt;
}

}  // namespace

Values lowerWhile(NodeLowering& op) {
  FunctionLowering& function = op.function();
  const CallSite site = *callSiteOf(op.node(), function.library());
  // The body of a loop that never runs need not make sense for these shapes.
  if (const std::optional<Values> results = unroll(op, site, 0)) return *results;
  if (!op.ok()) return {};

  const Value fault = function.fault;
  const size_t faultCount = function.faultMessages.size();
  Values results = Loop(op, site).lower();
  if (op.ok()) return results;

  function.fault = fault;
  function.faultMessages.resize(faultCount);
  const Status rolled = function.takeStatus();
  if (rolled.code() == StatusCode::Unimplemented) {
    if (const std::optional<Values> unrolled = unroll(op, site, kMostUnrolled)) return *unrolled;
  }
  function.fail(rolled.code(), rolled.message());
  return {};
}

}  // namespace meshwright::tf
