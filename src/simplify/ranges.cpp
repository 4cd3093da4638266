#include "simplify/ranges.h"

#include <llvm/Support/CheckedArithmetic.h>

#include "ir/transfer_ops.h"
#include "simplify/matching.h"
#include "simplify/passes.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// How many values one question may look at.
constexpr int kBudget = 24;

std::optional<Range> rangeOfType(Type element) {
  if (!element.isInteger() || element.isUnsignedInteger(64)) return std::nullopt;
  unsigned width = element.getIntOrFloatBitWidth();
  if (isSigned(element)) return Range{llvm::minIntN(width), llvm::maxIntN(width)};
  return Range{0, static_cast<int64_t>(llvm::maxUIntN(width))};
}

/// The smallest range that holds all of `ends`, unless one overflowed.
std::optional<Range> spanning(std::initializer_list<std::optional<int64_t>> ends) {
  if (llvm::is_contained(ends, std::nullopt)) return std::nullopt;
  return Range{*std::min(ends), *std::max(ends)};
}

/// A carried scalar that starts at a constant and moves by a constant.
std::optional<LoopCounter> counterOf(WhileOp loop, unsigned index) {
  Value init = loop.getInits()[index];
  if (rankOf(init) != 0 || !isSigned(elementOf(init))) return std::nullopt;
  auto next = yieldedBy(loop.getBody())[index].getDefiningOp<PointwiseOp>();
  if (!next || !llvm::is_contained({Add, Sub}, next.getKind()) ||
      next.getOperand(0) != loop.getBody().getArgument(index))
    return std::nullopt;
  std::optional<int64_t> start = integerSplatOf(init), step = integerSplatOf(next.getOperand(1));
  if (step && next.getKind() == Sub) step = llvm::checkedSub<int64_t>(0, *step);
  if (!start || !step) return std::nullopt;
  return LoopCounter{*start, *step};
}

/// The index of the carried value that `condition` requires to be below `bound`.
std::optional<unsigned> boundedIndexOf(WhileOp loop, Value condition, Value& bound) {
  PointwiseOp test = pointwiseOf(condition, Lt);
  auto argument = test ? dyn_cast<mlir::BlockArgument>(test.getOperand(0)) : nullptr;
  if (!argument || argument.getOwner() != &loop.getCondition().front()) return std::nullopt;
  bound = test.getOperand(1);
  return argument.getArgNumber();
}

/// How many trips pass before `condition`, in the loop's own, first fails.
std::optional<int64_t> tripsWhile(WhileOp loop, Value condition, int depth) {
  if (integerSplatOf(condition) == 0) return 0;
  if (PointwiseOp both = pointwiseOf(condition, And); both && depth > 0) {
    const std::optional<int64_t> first = tripsWhile(loop, both.getOperand(0), depth - 1),
                                 second = tripsWhile(loop, both.getOperand(1), depth - 1);
    return first && second ? std::min(first, second) : std::nullopt;
  }
  Value bound;
  std::optional<unsigned> index = boundedIndexOf(loop, condition, bound);
  std::optional<LoopCounter> counter = index ? counterOf(loop, *index) : std::nullopt;
  std::optional<int64_t> end = counter ? integerSplatOf(bound) : std::nullopt;
  if (!end) return std::nullopt;
  if (counter->start >= *end) return 0;
  std::optional<int64_t> distance = llvm::checkedSub(*end, counter->start);
  if (!distance || counter->step <= 0) return std::nullopt;
  bool mightWrap = *end - 1 > rangeOfType(elementOf(bound))->high - counter->step;
  return mightWrap ? std::nullopt : std::optional((*distance - 1) / counter->step + 1);
}

std::optional<Range> rangeOfCounter(mlir::BlockArgument argument) {
  auto loop = dyn_cast<WhileOp>(argument.getOwner()->getParentOp());
  if (!loop || argument.getOwner() != &loop.getBody().front()) return std::nullopt;
  std::optional<LoopCounter> counter = counterOf(loop, argument.getArgNumber());
  if (!counter) return std::nullopt;
  if (std::optional<int64_t> trips = tripCountOf(loop); trips > 0) {
    return spanning(
        {counter->start, llvm::checkedMulAdd(*trips - 1, counter->step, counter->start)});
  }
  // Whatever the bound is, a step of 1 reaches it before it can wrap.
  Value bound, condition = yieldedBy(loop.getCondition())[0];
  if (counter->step != 1 || boundedIndexOf(loop, condition, bound) != argument.getArgNumber())
    return {};
  return spanning({counter->start, rangeOfType(elementOf(argument))->high - 1});
}

std::optional<Range> estimate(Value value, int& budget);

/// The range of the result in unbounded arithmetic.
std::optional<Range> rangeOfFunction(PointwiseOp op, int& budget) {
  using llvm::checkedAdd, llvm::checkedMul, llvm::checkedSub;
  PointwiseKind kind = op.getKind();
  if (kind == Convert) return estimate(op.getOperand(0), budget);
  if (!llvm::is_contained({Add, Sub, Mul, Div, Rem, Max, Min, Select}, kind)) return std::nullopt;
  Range a = *estimate(op.getOperand(kind == Select ? 1 : 0), budget);
  Range b = *estimate(op.getInputs().back(), budget);
  bool natural = a.low >= 0 && b.low > 0;
  switch (kind) {
    case Add:
      return spanning({checkedAdd(a.low, b.low), checkedAdd(a.high, b.high)});
    case Sub:
      return spanning({checkedSub(a.low, b.high), checkedSub(a.high, b.low)});
    case Mul:
      return spanning({checkedMul(a.low, b.low), checkedMul(a.low, b.high),
                       checkedMul(a.high, b.low), checkedMul(a.high, b.high)});
    case Div:
      return natural ? spanning({a.low / b.high, a.high / b.low}) : std::nullopt;
    case Rem:
      return natural ? spanning({0, b.high - 1}) : std::nullopt;
    case Max:
      return Range{std::max(a.low, b.low), std::max(a.high, b.high)};
    case Min:
      return Range{std::min(a.low, b.low), std::min(a.high, b.high)};
    default:
      return spanning({a.low, a.high, b.low, b.high});
  }
}

std::optional<Range> rangeOfDefinition(Value value, int& budget) {
  Operation* op = value.getDefiningOp();
  if (!op) return rangeOfCounter(cast<mlir::BlockArgument>(value));
  if (isa<ConstantOp>(op)) return spanning({integerSplatOf(value)});
  if (auto iota = dyn_cast<IotaOp>(op)) return Range{0, shapeOf(value)[iota.getDimension()] - 1};
  if (auto pointwise = dyn_cast<PointwiseOp>(op)) return rangeOfFunction(pointwise, budget);
  if (isa<ReshapeOp, BroadcastOp, TransposeOp, ReverseOp, SliceOp, DynamicSliceOp, GatherOp>(op)) {
    return estimate(op->getOperand(0), budget);
  }
  return std::nullopt;
}

std::optional<Range> estimate(Value value, int& budget) {
  std::optional<Range> whole = rangeOfType(elementOf(value));
  if (!whole || --budget < 0) return whole;
  std::optional<Range> range = rangeOfDefinition(value, budget);
  bool wraps = !range || range->low < whole->low || range->high > whole->high;
  return wraps ? whole : range;
}

}  // namespace

std::optional<Range> rangeOf(Value value) {
  int budget = kBudget;
  return estimate(value, budget);
}

std::optional<bool> decideComparison(PointwiseKind kind, Value lhs, Value rhs) {
  if (kind == Gt || kind == Le) std::swap(lhs, rhs);
  std::optional<Range> a = rangeOf(lhs), b = rangeOf(rhs);
  if (!a || !b) return std::nullopt;
  if (kind == Eq || kind == Ne) {
    if (a->high < b->low || b->high < a->low) return kind == Ne;
    if (a->low == a->high && b->low == b->high) return kind == Eq;
    return std::nullopt;
  }
  bool strict = kind == Lt || kind == Gt;
  if (a->high < b->low) return strict;
  if (a->low >= b->high) return !strict;
  return std::nullopt;
}

std::optional<LoopCounter> counterIn(WhileOp loop, Value value) {
  // The result is `offset + sign * value`.
  int64_t offset = 0, sign = 1;
  auto isSmall = [](std::optional<int64_t> number) { return number && llvm::isInt<48>(*number); };
  for (int budget = kBudget; budget > 0; --budget) {
    if (auto argument = dyn_cast<mlir::BlockArgument>(value)) {
      if (argument.getOwner() != &loop.getBody().front()) break;
      std::optional<LoopCounter> counter = counterOf(loop, argument.getArgNumber());
      if (!counter || !isSmall(counter->start) || !isSmall(counter->step)) break;
      return LoopCounter{offset + sign * counter->start, sign * counter->step};
    }
    auto op = value.getDefiningOp<PointwiseOp>();
    if (!op || (op.getKind() != Add && op.getKind() != Sub)) break;
    int64_t signOfSecond = op.getKind() == Add ? sign : -sign;
    if (std::optional<int64_t> second = integerSplatOf(op.getOperand(1)); isSmall(second)) {
      offset += signOfSecond * *second;
      value = op.getOperand(0);
    } else if (std::optional<int64_t> first = integerSplatOf(op.getOperand(0)); isSmall(first)) {
      offset += sign * *first;
      sign = signOfSecond;
      value = op.getOperand(1);
    } else {
      break;
    }
  }
  return std::nullopt;
}

std::optional<int64_t> tripCountOf(WhileOp loop) {
  return tripsWhile(loop, yieldedBy(loop.getCondition())[0], /*depth=*/3);
}

LogicalResult noteTripCounts(FuncOp function, PassContext&) {
  function.walk([](WhileOp loop) {
    if (std::optional<int64_t> trips = tripCountOf(loop))
      loop->setDiscardableAttr(kTripsAttribute, mlir::Builder(loop).getI64IntegerAttr(*trips));
  });
  return success();
}

}  // namespace meshwright
