// Algebraic identities of pointwise functions.

#include <cmath>

#include "simplify/matching.h"
#include "simplify/ranges.h"
#include "simplify/rules.h"

namespace meshwright::rules {
namespace {

using enum PointwiseKind;
using llvm::APFloat;

/// The operand of the unary function `kind` that defines `value`, or null.
Value argumentOf(PointwiseKind kind, Value value) {
  PointwiseOp op = pointwiseOf(value, kind);
  return op ? op.getOperand(0) : Value();
}

/// The narrowest floats lack a sign, a zero or an infinity, which most identities need.
bool isOrdinary(Type element) {
  return element.isInteger() || (isFloat(element) && bytesOf(element) > 1);
}
bool isFullPrecision(Type element) { return element.isF32() || element.isF64(); }

/// Proves that no element is -0, which is the only number that adding +0 changes.
class NegativeZeroSearch {
 public:
  bool lacks(Value value) {
    if (--budget_ < 0 || !isFullPrecision(elementOf(value))) return false;
    Operation* op = value.getDefiningOp();
    if (!op) {
      auto argument = cast<mlir::BlockArgument>(value);
      auto loop = dyn_cast<WhileOp>(argument.getOwner()->getParentOp());
      return loop && slotLacks(loop, argument.getArgNumber());
    }
    auto lacksIn = [&](Value operand) { return lacks(operand); };
    if (uniformConstantOf(value)) return !isIdentity(value, Add);
    if (pointwiseOf(value, Add)) return llvm::any_of(op->getOperands(), lacksIn);
    if (isa<ReshapeOp, BroadcastOp, TransposeOp, SliceOp, DynamicSliceOp>(op))
      return lacks(op->getOperand(0));
    if (isa<DynamicUpdateSliceOp>(op))
      return llvm::all_of(op->getOperands().take_front(2), lacksIn);
    if (auto loop = dyn_cast<WhileOp>(op))
      return slotLacks(loop, cast<mlir::OpResult>(value).getResultNumber());
    if (auto reduce = dyn_cast<ReduceOp>(op)) {
      return combinerOf(reduce.getBody()) == Add && lacks(reduce.getInits()[0]);
    }
    if (auto scatter = dyn_cast<ScatterOp>(op)) {
      return combinerOf(scatter.getBody()) == Add && lacks(scatter.getTables()[0]);
    }
    return isa<DotOp, ConvolutionOp>(op) || pointwiseOf(value, Exp) || pointwiseOf(value, Abs);
  }

 private:
  /// By induction over the trips.
  bool slotLacks(WhileOp loop, unsigned slot) {
    if (llvm::is_contained(assumed_, loop.getResult(slot))) return true;
    if (!lacks(loop.getInits()[slot])) return false;
    assumed_.push_back(loop.getResult(slot));
    bool holds = lacks(yieldedBy(loop.getBody())[slot]);
    assumed_.pop_back();
    return holds;
  }

  int budget_ = 48;
  SmallVector<Value> assumed_;
};

/// Whether converting from `from` to `to` keeps every value.
bool isWidening(Type from, Type to) {
  if (isComplex(from) || isComplex(to)) return false;
  unsigned width = from.getIntOrFloatBitWidth();
  if (width >= to.getIntOrFloatBitWidth()) return false;
  if (isFloat(from)) return isFullPrecision(to);
  return isInteger(to) && (isSigned(to) || !isSigned(from));
}

Value simplifyUnary(PointwiseOp op, TensorBuilder& build) {
  PointwiseKind kind = op.getKind();
  Value x = op.getOperand(0);
  Type element = elementOf(op.getResult());
  Value inner = argumentOf(kind, x);
  switch (kind) {
    case Neg:
    case Not:
      return isOrdinary(element) ? inner : Value();
    case Real:
    case Imag: {
      PointwiseOp parts = pointwiseOf(x, Complex);
      return parts ? parts.getOperand(kind == Real ? 0 : 1) : Value();
    }
    case Convert:
      if (elementOf(x) == element) return x;
      return inner && isWidening(elementOf(inner), elementOf(x)) ? build.convert(inner, element)
                                                                 : Value();
    case Bitcast:
      if (elementOf(x) == element) return x;
      return inner ? build.bitcast(inner, element) : Value();
    default:
      return {};
  }
}

Value simplifySelect(PointwiseOp op, TensorBuilder& build) {
  Value condition = op.getOperand(0), onTrue = op.getOperand(1), onFalse = op.getOperand(2);
  if (onTrue == onFalse) return onTrue;
  if (uniformConstantOf(condition)) return isZero(condition) ? onFalse : onTrue;
  if (Value opposite = argumentOf(Not, condition)) return build.select(opposite, onFalse, onTrue);
  return {};
}

Value simplifyComparison(PointwiseOp op, TensorBuilder& build) {
  PointwiseKind kind = op.getKind();
  Value x = op.getOperand(0), y = op.getOperand(1);
  if (!elementOf(x).isInteger()) return {};
  if (x == y) return build.splatLike(op, kind == Eq || kind == Le || kind == Ge);
  std::optional<bool> outcome = decideComparison(kind, x, y);
  if (outcome) return build.splatLike(op, *outcome);
  Value flag = argumentOf(Convert, x);
  return kind == Ne && isZero(y) && flag && isBool(elementOf(flag)) ? flag : Value();
}

Value expandPower(Value x, double exponent, TensorBuilder& build) {
  auto times = [&](Value a, Value b) { return build.apply(Mul, a, b); };
  auto reciprocal = [&] { return build.apply(Div, build.splatLike(x, 1), x); };
  if (exponent == 0) return build.splatLike(x, 1);
  if (exponent == 1) return x;
  if (exponent == 2) return times(x, x);
  if (exponent == -1) return reciprocal();
  if (std::abs(exponent) == 0.5) {
    // Unlike the roots, the power is positive at -0 and defined at -infinity.
    Value root = build.apply(Abs, build.apply(exponent > 0 ? Sqrt : Rsqrt, x));
    Value atInfinity = build.apply(Eq, x, build.splatLike(x, -INFINITY));
    return build.select(atInfinity, build.splatLike(x, exponent > 0 ? INFINITY : 0), root);
  }
  if (!isFullPrecision(elementOf(x))) return {};
  if (exponent == 3) return times(times(x, x), x);
  if (exponent != 4 && exponent != -2) return {};
  Value root = exponent == 4 ? times(x, x) : reciprocal();
  return times(root, root);
}

Value divideByConstant(Value x, Value y, TensorBuilder& build) {
  auto divisor = uniformConstantOf(y).getSplatValue<APFloat>();
  APFloat reciprocal = APFloat::getOne(divisor.getSemantics());
  bool exact = reciprocal.divide(divisor, APFloat::rmNearestTiesToEven) == APFloat::opOK;
  if (!divisor.isNormal() || !reciprocal.isNormal()) return {};
  if (!exact && !isFullPrecision(elementOf(x))) return {};
  return build.apply(Mul, x, build.constant(mlir::DenseElementsAttr::get(typeOf(x), reciprocal)));
}

Value simplifyWithConstant(PointwiseKind kind, Value x, Value y, TensorBuilder& build) {
  std::optional<double> number = uniformFloatOf(y);
  switch (kind) {
    case Add:
      return isIdentity(y, Add) || (isZero(y) && NegativeZeroSearch().lacks(x)) ? x : Value();
    case Mul:
      if (number == -1.0) return build.apply(Neg, x);
      return isIdentity(y, Mul) ? x : !number && isZero(y) ? y : Value();
    case And:
    case Or:
      return isIdentity(y, kind) ? x : isIdentity(y, kind == And ? Or : And) ? y : Value();
    case Max:
    case Min:
      return isIdentity(y, kind) ? x : Value();
    case Sub:
    case Xor:
    case Shl:
    case ShrArithmetic:
    case ShrLogical:
      return isPositiveZero(y) ? x : Value();
    case Div:
      return isIdentity(y, Mul) ? x : number ? divideByConstant(x, y, build) : Value();
    case Pow:
      return number ? expandPower(x, *number, build) : Value();
    default:
      return {};
  }
}

Value simplifyBinary(PointwiseOp op, TensorBuilder& build) {
  PointwiseKind kind = op.getKind();
  Value x = op.getOperand(0), y = op.getOperand(1);
  if (kind == Complex) {
    Value whole = argumentOf(Real, x);
    return whole == argumentOf(Imag, y) ? whole : Value();
  }
  if (!isOrdinary(elementOf(x))) return {};
  if (uniformConstantOf(y)) {
    if (Value value = simplifyWithConstant(kind, x, y, build)) return value;
  } else if (uniformConstantOf(x) && llvm::is_contained({Add, Mul, Max, Min, And, Or, Xor}, kind)) {
    return build.apply(kind, y, x);
  }
  if (x == y && llvm::is_contained({Max, Min, And, Or}, kind)) return x;
  if (kind == Add || kind == Sub) {
    if (Value negated = argumentOf(Neg, y)) return build.apply(kind == Add ? Sub : Add, x, negated);
  }
  if ((kind == Max || kind == Min) && isInteger(elementOf(x))) {
    if (decideComparison(kind == Max ? Ge : Le, x, y) == true) return x;
  }
  return {};
}

}  // namespace

Value simplifyArithmetic(PointwiseOp op, TensorBuilder& build) {
  if (op.getKind() == Select) return simplifySelect(op, build);
  if (isComparison(op.getKind())) return simplifyComparison(op, build);
  return op.getNumOperands() == 1 ? simplifyUnary(op, build) : simplifyBinary(op, build);
}

}  // namespace meshwright::rules
