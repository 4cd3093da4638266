// Arithmetic, comparison and selection on tensors that broadcast.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

template <Term (*Formula)(Term, Term)>
Values lowerFormula(NodeLowering& op) {
  const Values inputs = broadcastTogether(op, op.inputs());
  if (!op.ok()) return {};
  return {Formula(op.term(inputs[0]), op.term(inputs[1])).value()};
}

template <PointwiseKind Kind>
Term native(Term x, Term y) {
  return x.apply(Kind, y);
}

template <PointwiseKind Kind>
constexpr auto lowerNative = lowerFormula<native<Kind>>;

bool holdsFloats(Term x) { return isFloat(elementOf(x.value())); }

/// Whether truncating division left a remainder whose sign is not the divisor's.
Term overshoots(Term remainder, Term divisor) {
  return remainder.apply(Ne, 0) & (remainder < 0).apply(Ne, divisor < 0);
}

Term floorDivide(Term x, Term y) {
  const Term quotient = x / y;
  if (holdsFloats(x)) return quotient.apply(Floor);
  return overshoots(x - quotient * y, y).choose(quotient - 1, quotient);
}

Term floorModulo(Term x, Term y) {
  const Term remainder = x.apply(Rem, y);
  return overshoots(remainder, y).choose(remainder + y, remainder);
}

Term truncateDivide(Term x, Term y) {
  const Term quotient = x / y;
  if (!holdsFloats(x)) return quotient;
  return (quotient < 0).choose(quotient.apply(Ceil), quotient.apply(Floor));
}

template <Term (*Formula)(Term, Term)>
Values lowerDivision(NodeLowering& op) {
  Values results = lowerFormula<Formula>(op);
  if (op.ok() && isInteger(elementOf(op.input())) && countOf(results[0]) > 0) {
    op.faultIf(op.term(op.input(1)).is(0).value(), "integer division by zero");
  }
  return results;
}

Values lowerPower(NodeLowering& op) {
  Values results = lowerNative<Pow>(op);
  if (op.ok() && isSigned(elementOf(op.input())) && countOf(results[0]) > 0) {
    op.faultIf((op.term(op.input(1)) < 0).value(), "an integer is raised to a negative power");
  }
  return results;
}

Term unlessZero(Term guard, Term result) { return guard.is(0).choose(result.splat(0), result); }

Term divideNoNan(Term x, Term y) { return unlessZero(y, x / y); }
Term multiplyNoNan(Term x, Term y) { return unlessZero(y, x * y); }
Term xDivY(Term x, Term y) { return unlessZero(x, x / y); }
Term xLogY(Term x, Term y) { return unlessZero(x, x * y.apply(Log)); }
Term xLog1pY(Term x, Term y) { return unlessZero(x, x * y.apply(Log1p)); }

Term squaredDifference(Term x, Term y) {
  const Term difference = x - y;
  return conjugated(difference) * difference;
}

Term clampedShift(Term count) {
  return count.apply(Max, 0).apply(Min, elementOf(count.value()).getIntOrFloatBitWidth() - 1);
}
Term shiftLeft(Term x, Term count) { return x.apply(Shl, clampedShift(count)); }
Term shiftRight(Term x, Term count) {
  return x.apply(isSigned(elementOf(x.value())) ? ShrArithmetic : ShrLogical, clampedShift(count));
}

template <PointwiseKind Kind>
Values lowerEquality(NodeLowering& op) {
  if (op.attribute("incompatible_shape_error", true) ||
      commonShapeOf(shapeOf(op.input(0)), shapeOf(op.input(1)))) {
    return lowerNative<Kind>(op);
  }
  return {op.splat(RankedTensorType::get({}, op.ops().getI1Type()), Kind == Ne)};
}

Values lowerApproximateEqual(NodeLowering& op) {
  if (!requireEqualShapes(op, op.inputs())) return {};
  const Term distance = (op.term(op.input(0)) - op.term(op.input(1))).apply(Abs);
  return {distance.apply(Le, op.attribute("tolerance", 1e-5f)).value()};
}

Values lowerAddN(NodeLowering& op) {
  if (!requireEqualShapes(op, op.inputs())) return {};
  Value sum = op.input();
  for (Value input : op.inputs().drop_front()) sum = op.apply(Add, sum, input);
  return {sum};
}

Values lowerBiasAdd(NodeLowering& op) {
  if (!requireRankFrom(op, 0, 2) || !requireRank(op, 1, 1)) return {};
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  const int64_t axis = channelAxisOf(op, std::ssize(shape));
  if (!op.require(countOf(op.input(1)) == shape[axis], "a bias for each channel")) return {};
  return {op.apply(Add, op.input(), op.broadcast(op.input(1), shape, axis))};
}

Values lowerCross(NodeLowering& op) {
  if (!requireEqualShapes(op, op.inputs()) ||
      !op.require(shapeOf(op.input()).take_back() == ArrayRef<int64_t>(3), "vectors of three")) {
    return {};
  }
  const int64_t axis = rankOf(op.input()) - 1;
  const auto rotated = [&](size_t input, int64_t by) {
    const Value rest = op.sliceAlong(op.input(input), axis, by, 3 - by);
    return op.term(op.concatenate({rest, op.sliceAlong(op.input(input), axis, 0, by)}, axis));
  };
  return {(rotated(0, 1) * rotated(1, 2) - rotated(0, 2) * rotated(1, 1)).value()};
}

Values lowerClip(NodeLowering& op) {
  const Values inputs = broadcastTogether(op, op.inputs());
  if (!op.ok() || !requireEqualShapes(op, {op.input(), inputs[0]})) return {};
  return {op.apply(Max, op.apply(Min, inputs[0], inputs[2]), inputs[1])};
}

Values lowerSelectV2(NodeLowering& op) {
  const Values inputs = broadcastTogether(op, op.inputs());
  if (!op.ok()) return {};
  return {op.apply(Select, inputs)};
}

/// The condition may also be a scalar, or choose along the first dimension.
Values lowerSelect(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input(1)), choices = shapeOf(op.input(0));
  op.require(choices == shape || choices.empty() || choices == shape.take_front(),
             "a condition for all, for each row or for each element");
  if (!requireEqualShapes(op, op.inputs().drop_front())) return {};
  const Value condition = op.broadcast(op.input(0), shape, axesBetween(0, std::ssize(choices)));
  return {op.select(condition, op.input(1), op.input(2))};
}

constexpr Rule kRules[] = {
    {"AccumulateNV2", lowerAddN, "TT*", kNumbers},
    {"Add", lowerNative<Add>, "TT", kNumbers},
    {"AddN", lowerAddN, "TT*", kNumbers},
    {"AddV2", lowerNative<Add>, "TT", kNumbers},
    {"ApproximateEqual", lowerApproximateEqual, "TT", kFloats},
    {"Atan2", lowerNative<Atan2>, "TT", kFloats},
    {"BiasAdd", lowerBiasAdd, "TT", kNumbers},
    {"BiasAddV1", lowerBiasAdd, "TT", kNumbers},
    {"BitwiseAnd", lowerNative<And>, "TT", kIntegers},
    {"BitwiseOr", lowerNative<Or>, "TT", kIntegers},
    {"BitwiseXor", lowerNative<Xor>, "TT", kIntegers},
    {"ClipByValue", lowerClip, "TTT", kReals},
    {"Complex", lowerNative<Complex>, "TT", kFloats},
    {"Cross", lowerCross, "TT", kReals},
    {"Div", lowerDivision<native<Div>>, "TT", kNumbers},
    {"DivNoNan", lowerFormula<divideNoNan>, "TT", kInexact},
    {"Equal", lowerEquality<Eq>, "TT"},
    {"FloorDiv", lowerDivision<floorDivide>, "TT", kReals},
    {"FloorMod", lowerDivision<floorModulo>, "TT", kReals},
    {"Greater", lowerNative<Gt>, "TT", kReals},
    {"GreaterEqual", lowerNative<Ge>, "TT", kReals},
    {"LeftShift", lowerFormula<shiftLeft>, "TT", kIntegers},
    {"Less", lowerNative<Lt>, "TT", kReals},
    {"LessEqual", lowerNative<Le>, "TT", kReals},
    {"LogicalAnd", lowerNative<And>, "bb"},
    {"LogicalOr", lowerNative<Or>, "bb"},
    {"Maximum", lowerNative<Max>, "TT", kReals},
    {"Minimum", lowerNative<Min>, "TT", kReals},
    {"Mod", lowerDivision<native<Rem>>, "TT", kReals},
    {"Mul", lowerNative<Mul>, "TT", kNumbers},
    {"MulNoNan", lowerFormula<multiplyNoNan>, "TT", kInexact},
    {"NotEqual", lowerEquality<Ne>, "TT"},
    {"Pow", lowerPower, "TT", kNumbers},
    {"RealDiv", lowerDivision<native<Div>>, "TT", kNumbers},
    {"RightShift", lowerFormula<shiftRight>, "TT", kIntegers},
    {"Select", lowerSelect, "bTT"},
    {"SelectV2", lowerSelectV2, "bTT"},
    {"SquaredDifference", lowerFormula<squaredDifference>, "TT", kNumbers},
    {"Sub", lowerNative<Sub>, "TT", kNumbers},
    {"TruncateDiv", lowerDivision<truncateDivide>, "TT", kReals},
    {"TruncateMod", lowerDivision<native<Rem>>, "TT", kReals},
    {"Xdivy", lowerFormula<xDivY>, "TT", kInexact},
    {"Xlog1py", lowerFormula<xLog1pY>, "TT", kInexact},
    {"Xlogy", lowerFormula<xLogY>, "TT", kInexact},
};

}  // namespace

ArrayRef<Rule> binaryRules() { return kRules; }

}  // namespace meshwright::tf
