// JAX's `argmax` and `argmin` reduce pairs of a value and its position. Their combiner prefers the
// earlier of two NaNs, so its order matters and it cannot be spread over lanes. Two plain
// reductions can: the extreme, and then the first position that holds it.

#include "simplify/building.h"
#include "simplify/matching.h"
#include "simplify/rules.h"

namespace meshwright::rules {
namespace {

using enum PointwiseKind;

bool applies(Value value, PointwiseKind kind, ValueRange operands) {
  PointwiseOp op = pointwiseOf(value, kind);
  return op && llvm::equal(op.getInputs(), operands);
}

/// The operand of `value`, an `and` or `or`, that is not the one that `isOther` accepts.
Value remainingOperand(Value value, PointwiseKind kind, llvm::function_ref<bool(Value)> isOther) {
  PointwiseOp op = value ? pointwiseOf(value, kind) : nullptr;
  if (!op) return nullptr;
  return isOther(op.getOperand(0))   ? op.getOperand(1)
         : isOther(op.getOperand(1)) ? op.getOperand(0)
                                     : nullptr;
}

/// `Max` or `Min`, if the region keeps the held pair when its value is better or NaN, or is equal
/// and lies earlier.
std::optional<PointwiseKind> extremeOf(mlir::Region& region) {
  Value held = region.getArgument(0), heldAt = region.getArgument(1);
  Value next = region.getArgument(2), nextAt = region.getArgument(3);
  PointwiseOp value = pointwiseOf(yieldedBy(region)[0], Select),
              position = pointwiseOf(yieldedBy(region)[1], Select);
  if (!value || !position) return std::nullopt;
  Value wins = value.getOperand(0), stays = position.getOperand(0);
  if (!applies(value, Select, {wins, held, next}) ||
      !applies(position, Select, {stays, heldAt, nextAt})) {
    return std::nullopt;
  }
  Value tie = remainingOperand(stays, Or, [&](Value v) { return v == wins; });
  Value earlier = remainingOperand(tie, And, [&](Value v) { return applies(v, Eq, {held, next}); });
  Value better =
      isFloat(elementOf(held))
          ? remainingOperand(wins, Or, [&](Value v) { return applies(v, Ne, {held, held}); })
          : wins;
  if (!earlier || !better || !applies(earlier, Lt, {heldAt, nextAt})) return std::nullopt;
  if (applies(better, Gt, {held, next})) return Max;
  return applies(better, Lt, {held, next}) ? std::optional(Min) : std::nullopt;
}

}  // namespace

Values separateArgExtreme(ReduceOp op, TensorBuilder& build) {
  if (op.getNumResults() != 2 || op.getDimensions().size() != 1) return {};
  Value values = op.getInputs()[0], positions = op.getInputs()[1];
  int64_t along = op.getDimensions()[0];
  auto iota = positions.getDefiningOp<IotaOp>();
  Type element = elementOf(values), index = elementOf(positions);
  // Of equal floats the first would be kept, which `max` need not do for the two zeros.
  if (isComplex(element) || (isFloat(element) && !op.getResult(0).use_empty())) return {};
  if (!iota || static_cast<int64_t>(iota.getDimension()) != along || !isInteger(index) ||
      !llvm::isIntN(index.getIntOrFloatBitWidth(), shapeOf(values)[along]) ||
      !isZero(op.getInits()[1])) {
    return {};
  }
  std::optional<PointwiseKind> extreme = extremeOf(op.getBody());
  if (!extreme || !isIdentity(op.getInits()[0], *extreme)) return {};

  Value best = build.reduce(*extreme, values, along);
  Value spread = build.broadcast(best, shapeOf(values), complementOf(along, rankOf(values)));
  Value isBest = build.apply(Eq, values, spread);
  if (isFloat(element)) isBest = build.apply(Or, isBest, build.apply(Ne, values, values));
  // Wider positions than the values would take several vectors for each of theirs.
  int64_t length = shapeOf(values)[along];
  if (index.isSignlessInteger(64) && length <= INT32_MAX)
    positions = build.iota(typeOf(positions).clone(build.ops().getI32Type()), along);
  if (bytesOf(element) <= 2 && element.isInteger() && bytesOf(index) > 2 && length <= INT16_MAX)
    positions = build.convert(positions, build.ops().getI16Type());
  Value nowhere = fill(build, build.identity(Min, elementOf(positions)), positions);
  Value first = build.reduce(Min, build.select(isBest, positions, nowhere), along);
  return {best, build.convert(first, index)};
}

}  // namespace meshwright::rules
