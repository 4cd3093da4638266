#include "tensorflow/passes/node_expansion.h"

namespace meshwright::tf {

Output NodeExpansion::add(std::string op, std::vector<Output> inputs, Attributes attributes) {
  std::string name = names_.take(original_.name + "/" + op);
  return {parts_.emplace_back(graph_.add({.name = std::move(name),
                                          .op = std::move(op),
                                          .inputs = std::move(inputs),
                                          .controls = original_.controls,
                                          .attributes = std::move(attributes),
                                          .device = original_.device}))};
}

Output NodeExpansion::constant(Tensor value) {
  const DataType type = value.type;
  return add("Const", {}, {{"dtype", type}, {"value", std::move(value)}});
}

Output NodeExpansion::scalar(DataType type, int64_t value) {
  return constant(Tensor::ofIntegers(type, {}, {&value, 1}));
}

Output NodeExpansion::read(Output handle, DataType type) {
  return add("ReadVariableOp", {handle}, {{"dtype", type}});
}

void NodeExpansion::assign(Output handle, Output value, DataType type) {
  add("AssignVariableOp", {handle, value}, {{"dtype", type}});
}

void NodeExpansion::become(std::string op, std::vector<Output> inputs, Attributes attributes) {
  Node& node = graph_.nodes[id_];
  node.op = std::move(op);
  node.inputs = std::move(inputs);
  node.attributes = std::move(attributes);
  node.controls.insert(node.controls.end(), parts_.begin(), parts_.end());
}

}  // namespace meshwright::tf
