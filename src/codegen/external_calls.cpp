#include "codegen/external_calls.h"

namespace meshwright {
namespace {

CallAttribute describeNumbers(mlir::DenseElementsAttr elements, CallAttribute::Kind kind) {
  const std::vector<std::byte> bytes = toBytes(elements);
  return {.kind = kind,
          .type = *toElementType(elements.getElementType()),
          .bytes = {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}

CallAttribute describeValue(mlir::Attribute value) {
  using enum CallAttribute::Kind;
  if (isa<mlir::DictionaryAttr>(value)) return {.kind = Dictionary};
  if (auto text = dyn_cast<mlir::StringAttr>(value)) return {.kind = String, .bytes = text.str()};
  if (auto elements = dyn_cast<mlir::DenseElementsAttr>(value))
    return describeNumbers(elements, Array);
  const auto scalar = RankedTensorType::get({}, cast<mlir::TypedAttr>(value).getType());
  return describeNumbers(mlir::DenseElementsAttr::get(scalar, value), Scalar);
}

void addMembers(mlir::DictionaryAttr dictionary, std::vector<CallAttribute>& attributes) {
  const int64_t parent = std::ssize(attributes) - 1;
  for (mlir::NamedAttribute member : dictionary) {
    CallAttribute& added = attributes.emplace_back(describeValue(member.getValue()));
    added.parent = parent;
    added.name = member.getName().str();
    if (auto inner = dyn_cast<mlir::DictionaryAttr>(member.getValue()))
      addMembers(inner, attributes);
  }
}

}  // namespace

ExternalCall describeExternalCall(ExternalCallOp op) {
  ExternalCall call = {.target = op.getTarget().str()};
  addMembers(op.getConfig(), call.attributes);
  for (auto [number, value] : llvm::enumerate(op.getArrays())) {
    const Dimensions order = op.getOrder(number);
    CallArray array = {toShape(value.getType()), std::ssize(order) != rankOf(value)};
    for (auto [dimension, size] : llvm::zip(order, shapeOf(value)))
      array.shape.dimensions[dimension] = size;
    (number < op.getNumOperands() ? call.inputs : call.results).push_back(std::move(array));
  }
  if (op.getAliases()) call.aliases = op.getAliases()->vec();
  return call;
}

}  // namespace meshwright
