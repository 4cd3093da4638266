// Constants, ops that pass values on or check them, and changes of type.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

Values lowerConstant(NodeLowering& op) {
  const mlir::DenseElementsAttr elements =
      elementsOf(op.attribute<Tensor>("value"), op.ops().getContext());
  if (!op.require(elements != nullptr, "a numeric value")) return {};
  return {op.constant(elements)};
}

Values passInputs(NodeLowering& op) { return Values(op.inputs()); }

template <int Number>
Values lowerFullLike(NodeLowering& op) {
  return {op.splatLike(op.input(), Number)};
}

Values lowerFill(NodeLowering& op) {
  const Dimensions shape = op.knownVector(0);
  if (!op.require(countOf(op.input(1)) == 1, "a scalar value") || !op.requireShape(shape))
    return {};
  return {op.broadcast(op.reshape(op.input(1), {}), shape, {})};
}

Values lowerEmpty(NodeLowering& op) {
  const Dimensions shape = op.knownVector(0);
  const Type element = op.typeAttribute("dtype");
  if (!op.requireShape(shape)) return {};
  return {op.splat(RankedTensorType::get(shape, element), 0)};
}

Values lowerEnsureShape(NodeLowering& op) {
  const auto wanted = op.attribute<PartialShape>("shape").dimensions;
  const auto fits = [](int64_t known, int64_t size) { return known < 0 || known == size; };
  op.require(!wanted || std::ranges::equal(*wanted, shapeOf(op.input()), fits),
             "the shape that its attribute gives");
  return {op.input()};
}

Values lowerAssert(NodeLowering& op) {
  if (!op.require(countOf(op.input()) == 1, "a scalar condition")) return {};
  op.faultIf(op.apply(Not, op.input()), "the assertion failed");
  return {};
}

Values lowerCheckNumerics(NodeLowering& op) {
  op.faultIf(op.term(op.input()).apply(IsFinite).apply(Not).value(),
             "the tensor has a NaN or an infinity");
  return {op.input()};
}

/// Clears the bits of a float's mantissa that `narrow` has no room for.
Value truncatedFor(NodeLowering& op, Value input, Type narrow) {
  const auto precisionOf = [](Type element) {
    return static_cast<int>(cast<mlir::FloatType>(element).getFPMantissaWidth());
  };
  const Type element = elementOf(input);
  const int dropped = precisionOf(element) - precisionOf(narrow);
  if (dropped <= 0 || bytesOf(element) == bytesOf(narrow)) return input;
  const Value bits = op.bitcast(input, op.ops().getIntegerType(element.getIntOrFloatBitWidth()));
  const Value kept = op.apply(And, bits, op.splatBits(typeOf(bits), ~uint64_t{0} << dropped));
  return op.select(op.term(input).isNan().value(), input, op.bitcast(kept, element));
}

Values lowerCast(NodeLowering& op) {
  Value input = op.input();
  const Type target = op.typeAttribute("DstT");
  if (isComplex(elementOf(input)) && !isComplex(target)) input = op.apply(Real, input);
  if (op.attribute("Truncate", false) && isFloat(realTypeOf(target))) {
    const auto truncate = [&](Value part) { return truncatedFor(op, part, realTypeOf(target)); };
    if (isFloat(elementOf(input))) input = truncate(input);
    if (isComplex(elementOf(input))) {
      const Value real = truncate(op.apply(Real, input));
      input = op.apply(Complex, real, truncate(op.apply(Imag, input)));
    }
  }
  return {op.convert(input, target)};
}

std::optional<std::string> refuseRegroupedBits(const Node& node) {
  const std::optional<ElementType> from = elementTypeOf(node.attributes.get<DataType>("T")),
                                   to = elementTypeOf(node.attributes.get<DataType>("type"));
  if (from && to && bytesOf(*from) == bytesOf(*to) && to != ElementType::Bool &&
      to != ElementType::C64) {
    return std::nullopt;
  }
  return "it is lowered only between real types of one width";
}

Values lowerBitcast(NodeLowering& op) { return {op.bitcast(op.input(), op.typeAttribute("type"))}; }

constexpr Rule kRules[] = {
    {"Assert", lowerAssert, "b-*"},
    {"Bitcast", lowerBitcast, "T", kReals, refuseRegroupedBits},
    {"Cast", lowerCast, "t"},
    {"CheckNumerics", lowerCheckNumerics, "T", kFloats},
    {"CheckNumericsV2", lowerCheckNumerics, "T", kFloats},
    {"Const", lowerConstant, ""},
    {"DeepCopy", passInputs, "t"},
    {"Empty", lowerEmpty, "k"},
    {"EnsureShape", lowerEnsureShape, "t"},
    {"Fill", lowerFill, "kt"},
    {"GuaranteeConst", passInputs, "t"},
    {"Identity", passInputs, "t"},
    {"IdentityN", passInputs, "t*"},
    {"NoOp", passInputs, ""},
    {"OnesLike", lowerFullLike<1>, "s"},
    {"PlaceholderWithDefault", passInputs, "t"},
    {"PreventGradient", passInputs, "t"},
    {"Snapshot", passInputs, "t"},
    {"StopGradient", passInputs, "t"},
    {"ZerosLike", lowerFullLike<0>, "s"},
};

}  // namespace

ArrayRef<Rule> structureRules() { return kRules; }

}  // namespace meshwright::tf
