// One node as a rule sees it: its lowered inputs, its checked attributes, and a builder.
#pragma once

#include "ir/formula.h"
#include "tensorflow/lowering/function_lowering.h"

namespace meshwright::tf {

struct Rule;

/// A getter that meets something missing or ill-formed fails, and returns something harmless. So a
/// rule reads all that it needs, and then returns nothing unless `ok()`. What it builds is verified
/// as soon as it returns.
class NodeLowering : public TensorBuilder {
 public:
  NodeLowering(FunctionLowering& function, const Node& node, ArrayRef<Value> inputs);

  FunctionLowering& function() { return function_; }
  const Node& node() const { return node_; }
  ArrayRef<Value> inputs() const { return inputs_; }
  Value input(size_t index = 0) const { return inputs_[index]; }
  Term term(Value value) { return {*this, value}; }

  bool ok() const { return function_.ok(); }
  /// Unless `holds`, fails with "node 'name' (Op) needs <requirement>". Returns `ok()`.
  bool require(bool holds, const llvm::Twine& requirement);
  /// Fails with "node 'name' (Op) cannot be compiled: <reason>", for what TensorFlow could run.
  Values unsupported(const llvm::Twine& reason);
  /// Requires a computed shape to be within the limits of a tensor.
  bool requireShape(ArrayRef<int64_t> shape);
  /// Says that TensorFlow raises `problem` at run time if any element of `condition` is true.
  void faultIf(Value condition, const llvm::Twine& problem);

  /// SavedModels leave out the attributes that have their default values.
  template <typename Kind>
  Kind attribute(std::string_view name, const Kind& absent) const {
    return node_.attributes.get<Kind>(name, std::move(absent));
  }
  /// An attribute without a default.
  template <typename Kind>
  Kind attribute(std::string_view name) {
    require(node_.attributes.lookup<Kind>(name) != nullptr,
            "the attribute '" + StringRef(name) + "'");
    return node_.attributes.get<Kind>(name);
  }
  /// The element type that an attribute names.
  Type typeAttribute(std::string_view name, DataType absent = DataType::Invalid);

  /// The elements of integers or booleans, if they follow from constants and shapes.
  std::optional<Dimensions> tryIntegers(Value value) { return function_.known().integersOf(value); }
  /// The elements of an input that must do so. They saturate just beyond `kMaxElements` either way,
  /// so sums of a few cannot overflow.
  Dimensions knownIntegers(size_t index);
  int64_t knownInteger(size_t index);
  /// The same for an input that must be a vector.
  Dimensions knownVector(size_t index);
  /// Fails because the elements of an input are needed but not known.
  Values needsValueOf(size_t index);
  /// A constant of an integer type.
  Value integers(ArrayRef<int64_t> numbers, ArrayRef<int64_t> shape, Type element);

  /// Applies the rule of another op to other inputs, with this node's attributes.
  Values lowerAs(std::string_view op, ArrayRef<Value> inputs);
  /// Builds the body of the library's function `name` at the builder's place.
  Values inlineCall(std::string_view name, ValueRange arguments);

 private:
  bool checkInputs(const Rule& rule, ArrayRef<Value> inputs);

  FunctionLowering& function_;
  const Node& node_;
  ArrayRef<Value> inputs_;
};

/// "node 'name' (Op)", for messages.
std::string subjectOf(const Node& node);

/// Null unless `tensor` is numeric and well formed.
mlir::DenseElementsAttr elementsOf(const Tensor& tensor, mlir::MLIRContext* context);

}  // namespace meshwright::tf
