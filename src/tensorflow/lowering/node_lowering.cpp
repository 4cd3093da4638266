#include "tensorflow/lowering/node_lowering.h"

#include <llvm/ADT/StringExtras.h>

#include "support/binary.h"
#include "support/shape_text.h"
#include "tensorflow/lowering/rules.h"

namespace meshwright::tf {
namespace {

std::string textOf(Value value) { return toShape(value.getType()).toString(); }

}  // namespace

std::string subjectOf(const Node& node) {
  // Names are paths, whose end tells the most, so they are shown whole.
  std::string text;
  llvm::raw_string_ostream stream(text);
  stream << "node '";
  llvm::printEscapedString(node.name, stream);
  stream << "' (";
  llvm::printEscapedString(node.op, stream);
  stream << ')';
  return text;
}

mlir::DenseElementsAttr elementsOf(const Tensor& tensor, mlir::MLIRContext* context) {
  const std::optional<Shape> shape = tensor.shape();
  if (!shape || !checkLimits(*shape).ok()) return nullptr;
  const auto type = RankedTensorType::get(shape->dimensions, toMlirType(shape->type, context));
  if (shape->elementCount() == 0) return fromBytes(type, {});
  if (!tensor.bytes) return nullptr;
  const ArrayRef bytes(reinterpret_cast<const std::byte*>(tensor.bytes->data()),
                       tensor.bytes->size());
  if (std::ssize(bytes) == shape->bytes()) return fromBytes(type, bytes);
  if (std::ssize(bytes) != bytesOf(shape->type)) return nullptr;
  return fromBytes(type.clone(ArrayRef<int64_t>()), bytes).resizeSplat(type);
}

NodeLowering::NodeLowering(FunctionLowering& function, const Node& node, ArrayRef<Value> inputs)
    : TensorBuilder(function.builder(),
                    mlir::NameLoc::get(function.builder().getStringAttr(node.name))),
      function_(function),
      node_(node),
      inputs_(inputs) {}

bool NodeLowering::require(bool holds, const llvm::Twine& requirement) {
  if (holds || !ok()) return ok();
  std::string message = subjectOf(node_) + " needs " + requirement.str();
  constexpr size_t kMostShown = 8;
  for (auto [index, input] : llvm::enumerate(inputs_.take_front(kMostShown))) {
    message += (index == 0 ? "; its inputs are " : ", ") + (input ? textOf(input) : "?");
  }
  if (inputs_.size() > kMostShown) message += ", ...";
  function_.fail(StatusCode::InvalidArgument, std::move(message));
  return false;
}

Values NodeLowering::unsupported(const llvm::Twine& reason) {
  function_.fail(StatusCode::Unimplemented,
                 subjectOf(node_) + " cannot be compiled: " + reason.str());
  return {};
}

bool NodeLowering::requireShape(ArrayRef<int64_t> shape) {
  return require(llvm::all_of(shape, [](int64_t size) { return size >= 0; }),
                 "sizes that are not negative") &&
         require(checkLimits({.dimensions = shape.vec()}).ok(),
                 "a result of at most 64 dimensions and 2^50 elements");
}

void NodeLowering::faultIf(Value condition, const llvm::Twine& problem) {
  if (!function_.fault || !ok()) return;
  const std::optional<Dimensions> known = tryIntegers(condition);
  if (known && !llvm::is_contained(*known, 1)) return;
  function_.faultMessages.push_back(subjectOf(node_) + ": " + problem.str());
  const Term any =
      term(reduce(PointwiseKind::Or, condition, llvm::to_vector(llvm::seq(rankOf(condition)))));
  const Term earlier = term(function_.fault);
  const Term number = earlier.splat(static_cast<double>(function_.faultMessages.size()));
  function_.fault = (any & earlier.is(0)).choose(number, earlier).value();
}

Type NodeLowering::typeAttribute(std::string_view name, DataType absent) {
  const std::optional<ElementType> element = elementTypeOf(attribute(name, absent));
  require(element.has_value(), "a numeric type as '" + StringRef(name) + "'");
  return toMlirType(element.value_or(ElementType::F32), ops().getContext());
}

Values NodeLowering::needsValueOf(size_t index) {
  return unsupported("input " + llvm::Twine(index) +
                     " decides a shape, but is known only at run time");
}

Dimensions NodeLowering::knownIntegers(size_t index) {
  if (!require(elementOf(input(index)).isInteger(), "integers as input " + llvm::Twine(index))) {
    return {};
  }
  std::optional<Dimensions> numbers = tryIntegers(input(index));
  if (!numbers) {
    needsValueOf(index);
    return {};
  }
  for (int64_t& number : *numbers) number = std::clamp(number, -kMaxElements - 1, kMaxElements + 1);
  return *numbers;
}

int64_t NodeLowering::knownInteger(size_t index) {
  require(countOf(input(index)) == 1, "a scalar as input " + llvm::Twine(index));
  const Dimensions numbers = knownIntegers(index);
  return ok() ? numbers[0] : 0;
}

Dimensions NodeLowering::knownVector(size_t index) {
  // Old graphs give a scalar for a vector of one element.
  require(rankOf(input(index)) <= 1, "a vector as input " + llvm::Twine(index));
  return knownIntegers(index);
}

Value NodeLowering::integers(ArrayRef<int64_t> numbers, ArrayRef<int64_t> shape, Type element) {
  if (!require(element.isInteger(), "an integer type")) element = ops().getI64Type();
  const unsigned width = element.getIntOrFloatBitWidth();
  const auto bits = llvm::map_to_vector(
      numbers, [&](int64_t number) { return llvm::APInt(64, number).trunc(width); });
  return constant(mlir::DenseElementsAttr::get(RankedTensorType::get(shape, element), bits));
}

bool NodeLowering::checkInputs(const Rule& rule, ArrayRef<Value> inputs) {
  const std::optional<std::string> letters = rule.lettersFor(inputs.size());
  if (!require(letters.has_value(), "another number of inputs")) return false;
  Type shared;
  for (auto [index, letter, input] : llvm::enumerate(*letters, inputs)) {
    if (letter == '-') continue;
    if (!require(input != nullptr, "input " + llvm::Twine(index) + " to exist")) return false;
    const Type element = elementOf(input);
    if (letter == 'i') require(isInteger(element), "integers as input " + llvm::Twine(index));
    if (letter == 'b') require(isBool(element), "booleans as input " + llvm::Twine(index));
    if (letter == 'T' && shared) require(element == shared, "inputs of one type");
    if (letter == 'T' && !shared) {
      shared = element;
      const ElementType type = *toElementType(element);
      if (!rule.takes(type)) unsupported("it has no lowering for " + StringRef(nameOf(type)));
    }
  }
  return ok();
}

Values NodeLowering::lowerAs(std::string_view op, ArrayRef<Value> inputs) {
  const Rule* rule = findRule(op);
  if (!rule) return unsupported("it has no lowering");
  if (!checkInputs(*rule, inputs)) return {};
  if (const auto refusal = rule->refusal ? rule->refusal(node_) : std::nullopt) {
    return unsupported(*refusal);
  }
  NodeLowering other(function_, node_, inputs);
  return rule->lower(other);
}

Values NodeLowering::inlineCall(std::string_view name, ValueRange arguments) {
  const auto found = function_.library().find(name);
  require(found != function_.library().end(), "the function " + quote(name) + " to be defined");
  if (!require(!llvm::is_contained(arguments, Value()), "inputs that exist")) return {};
  return function_.lowerBody(found->second, arguments);
}

}  // namespace meshwright::tf
