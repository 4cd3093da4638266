#include "tests/tensorflow_passes/function_builder.h"

#include <stdexcept>

namespace meshwright::tf {
namespace {

std::string formulaAt(const Graph& graph, Output value) {
  const Node& node = graph.nodes[value.node];
  if (node.op == "_Arg") return node.name;
  if (forwardsInputs(node)) return formulaAt(graph, node.inputs.at(value.index));
  std::string inputs;
  for (const Output input : node.inputs) {
    inputs += (inputs.empty() ? "" : ", ") + formulaAt(graph, input);
  }
  return node.op + (inputs.empty() ? "" : "(" + inputs + ")") +
         (value.index == 0 ? "" : ":" + std::to_string(value.index));
}

}  // namespace

Output FunctionBuilder::argument(DataType type, std::string_view name) {
  return {addArgument(function, names_.take(name), type)};
}

Output FunctionBuilder::add(const std::string& op, std::vector<Output> inputs,
                            Attributes attributes) {
  attributes.emplace("T", kFloat);
  return {function.body.add({names_.take(op), op, std::move(inputs), {}, std::move(attributes)})};
}

Output FunctionBuilder::constant(int64_t value) {
  return add("Const", {}, {{"dtype", kInt}, {"value", Tensor::ofIntegers(kInt, {}, {&value, 1})}});
}

Output FunctionBuilder::after(Output node, Output control) {
  (*this)[node].controls.push_back(control.node);
  return node;
}

Output FunctionBuilder::write(Output handle, Output value, const std::string& op) {
  const Output node = add(op, {handle, value}, {{"dtype", kFloat}});
  function.controlResults.push_back(node.node);
  return node;
}

Output FunctionBuilder::variable(const std::string& sharedName) {
  return add("VarHandleOp", {}, {{"dtype", kFloat}, {"shared_name", sharedName}});
}

Output FunctionBuilder::call(const Library& library, const CallSite& site,
                             std::vector<Output> inputs) {
  constexpr const char* kOps[] = {"PartitionedCall", "If", "Case", "While"};
  const Output node = add(kOps[static_cast<int>(site.kind)], std::move(inputs));
  setCallees((*this)[node], site);
  updateCallTypes((*this)[node], library);
  return node;
}

FunctionBuilder& FunctionBuilder::result(Output value, DataType type) {
  addResult(function, names_.take("result"), type, value);
  return *this;
}

void defineCondition(Library& library, const std::string& name,
                     const std::vector<DataType>& types) {
  FunctionBuilder condition(name);
  for (const DataType type : types) condition.argument(type);
  condition.result(condition.add("Less", {condition.constant(0), condition.constant(1)}), kBool);
  condition.defineIn(library);
}

std::vector<std::string> opsOf(const Graph& graph) {
  std::vector<std::string> ops;
  for (const Node& node : graph.nodes) {
    if (node.op != "_Arg" && node.op != "_Retval") ops.push_back(node.op);
  }
  return ops;
}

const Node& nodeWithOp(const Graph& graph, std::string_view op) {
  for (const Node& node : graph.nodes) {
    if (node.op == op) return node;
  }
  throw std::runtime_error("the graph has no " + std::string(op));
}

std::string formulaOf(const Function& function, size_t result) {
  return formulaAt(function.body, function.body.nodes[function.results.at(result)].inputs.at(0));
}

}  // namespace meshwright::tf
