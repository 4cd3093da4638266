#include "weights/bound_arrays.h"

namespace meshwright {

void bindArgument(FuncOp function, unsigned position, StringRef name, ArrayRef<std::byte> bytes) {
  auto builder = mlir::OpBuilder::atBlockBegin(&function.front());
  Value argument = function.getArgument(position);
  const mlir::StringAttr label = builder.getStringAttr(name);
  auto constant = ConstantOp::create(builder, mlir::NameLoc::get(label), argument.getType(),
                                     fromBytes(typeOf(argument), bytes));
  constant->setDiscardableAttr(kArrayNameAttribute, label);
  argument.replaceAllUsesWith(constant);
  std::ignore = function.eraseArgument(position);
}

llvm::MapVector<StringRef, ConstantOp> boundArraysOf(FuncOp function) {
  llvm::MapVector<StringRef, ConstantOp> arrays;
  function.walk([&](ConstantOp constant) {
    auto name = constant->getAttrOfType<mlir::StringAttr>(kArrayNameAttribute);
    while (name && !arrays.try_emplace(name.getValue(), constant).second)
      name = mlir::StringAttr::get(name.getContext(), name.getValue() + "_");
  });
  return arrays;
}

void unbindArgument(FuncOp function, unsigned position, ConstantOp constant) {
  std::ignore = function.insertArgument(position, constant.getType(), {}, constant.getLoc());
  constant.replaceAllUsesWith(function.getArgument(position));
  constant.erase();
}

}  // namespace meshwright
