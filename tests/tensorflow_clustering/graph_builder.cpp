#include "tests/tensorflow_clustering/graph_builder.h"

#include "tensorflow/clustering/auto_cluster.h"
#include "tensorflow/clustering/marking.h"
#include "tensorflow/clustering/report.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

Assignment valueOf(Result<Assignment> result) {
  if (!result.ok()) throw std::runtime_error(result.status().message());
  return *std::move(result);
}

}  // namespace

Output GraphBuilder::add(std::string op, std::vector<Output> inputs, Attributes attributes) {
  if (!attributes.contains("dtype") && op != "NoOp") attributes.emplace("T", DataType::Float);
  const std::string name = op + "_" + std::to_string(module.graph.nodes.size());
  return {module.graph.add({.name = name,
                            .op = std::move(op),
                            .inputs = std::move(inputs),
                            .attributes = std::move(attributes)})};
}

Output GraphBuilder::input(DataType type) { return add("Placeholder", {}, {{"dtype", type}}); }

Output GraphBuilder::constant(std::vector<int64_t> dimensions, std::vector<int64_t> values,
                              DataType type) {
  const Tensor value = Tensor::ofIntegers(type, std::move(dimensions), values);
  return add("Const", {}, {{"dtype", type}, {"value", value}});
}

Output GraphBuilder::chain(Output start, int length) {
  for (int i = 0; i < length; ++i) start = add("Sin", {start});
  return start;
}

Output GraphBuilder::throughStrings(Output value) {
  return add("StringToNumber", {add("AsString", {value})}, {{"out_type", DataType::Float}});
}

Output GraphBuilder::after(Output node, std::initializer_list<Output> controls) {
  for (const Output control : controls) (*this)[node].controls.push_back(control.node);
  return node;
}

Output GraphBuilder::variable() { return add("VarHandleOp", {}, {{"dtype", DataType::Float}}); }

Output GraphBuilder::read(Output handle) {
  return add("ReadVariableOp", {handle}, {{"dtype", DataType::Float}});
}

Output GraphBuilder::write(Output handle, Output value) {
  return add("AssignVariableOp", {handle, value}, {{"dtype", DataType::Float}});
}

std::pair<Output, Output> GraphBuilder::branch(Output value, Output predicate) {
  const NodeId gate = add("Switch", {value, predicate}).node;
  return {{gate, 0}, {gate, 1}};
}

Output GraphBuilder::merge(std::vector<Output> values) {
  const int64_t count = std::ssize(values);
  return add("Merge", std::move(values), {{"N", count}});
}

GraphBuilder::Loop GraphBuilder::open(const std::string& frame, const std::vector<Output>& starts) {
  Loop loop;
  for (const Output start : starts) {
    const Output entered = add("Enter", {start}, {{"frame_name", frame}});
    loop.merges.push_back(merge({entered, entered}));
  }
  const Output goesOn = add("LoopCond", {add("Less", {loop.merges[0], loop.merges[0]})});
  for (const Output value : loop.merges) {
    const auto [leaving, staying] = branch(value, goesOn);
    loop.exits.push_back(add("Exit", {leaving}));
    loop.bodyInputs.push_back(add("Identity", {staying}));
  }
  return loop;
}

void GraphBuilder::close(const Loop& loop, const std::vector<Output>& steps) {
  for (size_t i = 0; i < steps.size(); ++i) {
    const Output next = add("NextIteration", {steps[i]});
    (*this)[loop.merges[i]].inputs[1] = next;
  }
}

Output GraphBuilder::invariant(const std::string& frame, Output value) {
  return add("Enter", {value}, {{"frame_name", frame}, {"is_constant", true}});
}

Output GraphBuilder::argument(DataType type) {
  const Output value = add("_Arg", {}, {{"T", type}, {"index", std::ssize(arguments_)}});
  arguments_.push_back(value.node);
  return value;
}

void GraphBuilder::define(Library& library, const std::string& name,
                          const std::vector<Output>& results, DataType resultType) {
  Function function = {.name = name, .body = module.graph, .arguments = arguments_};
  for (const Output result : results) {
    addResult(function, "result_" + std::to_string(function.results.size()), resultType, result);
  }
  library[name] = std::move(function);
}

Output GraphBuilder::call(const std::string& function, std::vector<Output> inputs) {
  const std::vector<DataType> floats = {DataType::Float};
  return add("StatefulPartitionedCall", std::move(inputs),
             {{"f", Callee{function}}, {"Tout", floats}});
}

NodeId GraphBuilder::named(std::string_view name) const {
  const std::vector<Node>& nodes = module.graph.nodes;
  const auto found = std::ranges::find(nodes, name, &Node::name);
  if (found == nodes.end()) throw std::runtime_error("no node is named " + std::string(name));
  return static_cast<NodeId>(found - nodes.begin());
}

void GraphBuilder::mark() { assignment = valueOf(markClusters(module, {}, options)); }

void GraphBuilder::cluster() { assignment = valueOf(autoCluster(module, {}, options)); }

std::vector<int> GraphBuilder::sizes() const {
  std::vector<int> counts;
  for (const int number : assignment.clusterOf) {
    if (number >= std::ssize(counts)) counts.resize(number + 1);
    if (number != Assignment::kOutside) ++counts[number];
  }
  return counts;
}

std::string GraphBuilder::why(Output value) const {
  return explainNode(module.graph, assignment, value.node);
}

}  // namespace meshwright::tf
