#include "ir/external_call_op.h"

#include "ir/op_check.h"

#define GET_OP_CLASSES
#include "ir/external_call_op.cpp.inc"

namespace meshwright {

bool isCallAttribute(mlir::Attribute value) {
  if (auto members = dyn_cast<mlir::DictionaryAttr>(value)) {
    return llvm::all_of(
        members, [](mlir::NamedAttribute member) { return isCallAttribute(member.getValue()); });
  }
  if (auto elements = dyn_cast<mlir::DenseElementsAttr>(value)) return isTensor(elements.getType());
  if (isa<mlir::IntegerAttr, mlir::FloatAttr>(value))
    return toElementType(cast<mlir::TypedAttr>(value).getType()).has_value();
  return isa<mlir::StringAttr>(value);
}

SmallVector<Value> ExternalCallOp::getArrays() {
  SmallVector<Value> arrays(getInputs());
  llvm::append_range(arrays, getResults());
  return arrays;
}

Dimensions ExternalCallOp::getOrder(size_t array) {
  if (getOrders())
    return Dimensions(cast<mlir::DenseI64ArrayAttr>(getOrdersAttr()[array]).asArrayRef());
  return llvm::to_vector<6>(llvm::seq(rankOf(getArrays()[array])));
}

Value ExternalCallOp::getAliasedInput(size_t result) {
  const int64_t input = getAliases() ? (*getAliases())[result] : -1;
  return input < 0 ? Value() : getOperand(input);
}

void ExternalCallOp::getEffects(
    llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>& effects) {
  if (getHasEffects()) effects.emplace_back(mlir::MemoryEffects::Write::get());
}

LogicalResult ExternalCallOp::verify() {
  const SmallVector<Value> arrays = getArrays();
  OpCheck check(*this);
  check.that(isCallAttribute(getConfig()), "a config of numbers, strings, arrays and dictionaries");
  check.that(!getOrders() || (getOrders()->size() == arrays.size() &&
                              llvm::all_of(*getOrders(), llvm::IsaPred<mlir::DenseI64ArrayAttr>)),
             "an order for each input and result");
  if (getAliases()) check.lengths({*getAliases()}, getNumResults());
  check.that(!getPiecewise() || llvm::all_of(getResults(), [](Value v) { return countOf(v) == 0; }),
             "only empty results if it is piecewise");
  if (check.failed()) return check;

  const uint64_t batchRank = getBatchRank();
  for (auto [number, array] : llvm::enumerate(arrays)) {
    const Dimensions order = getOrder(number);
    const bool isToken = order.empty() && shapeOf(array) == ArrayRef<int64_t>{0};
    if (!isToken) check.lengths({order}, rankOf(array)).distinctBelow(order, rankOf(array));
    check.that(batchRank <= shapeOf(array).size() &&
                   shapeOf(array).take_front(batchRank) == shapeOf(arrays[0]).take_front(batchRank),
               "arrays with the same batch dimensions");
  }
  for (auto [result, input] : llvm::zip(getResults(), getAliases().value_or(ArrayRef<int64_t>()))) {
    check.that(input == -1 || (input >= 0 && input < getNumOperands() &&
                               getOperand(input).getType() == result.getType() &&
                               llvm::count(*getAliases(), input) == 1),
               "aliases of distinct inputs, of their results' types");
  }
  return check;
}

}  // namespace meshwright
