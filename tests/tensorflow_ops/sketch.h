// Builds small functions for tests.
#pragma once

#include "support/shape_text.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/lowering/lower.h"

namespace meshwright::tf {

struct Sketch {
  Function function;
  std::vector<Argument> arguments;

  Output argument(const Shape& shape) {
    arguments.push_back({shape});
    return {addArgument(function, "argument", dataTypeOf(shape.type))};
  }
  Output argument(std::string_view shape) { return argument(*parseShape(shape)); }

  /// The node is named `my` and its op.
  Output node(const std::string& op, std::vector<Output> inputs, Attributes attributes = {}) {
    return {function.body.add({"my" + op, op, std::move(inputs), {}, std::move(attributes)})};
  }

  Output constant(Tensor value) { return node("Const", {}, {{"value", std::move(value)}}); }
  Output scalar(int64_t number) {
    return constant(Tensor::ofIntegers(DataType::Int32, {}, {&number, 1}));
  }
  Output vector(const std::vector<int64_t>& numbers) {
    return constant(Tensor::ofIntegers(DataType::Int32, {std::ssize(numbers)}, numbers));
  }

  Function& returning(const std::vector<Output>& results) {
    for (Output result : results) addResult(function, "result", DataType::Invalid, result);
    return function;
  }
};

}  // namespace meshwright::tf
