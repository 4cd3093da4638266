#include "tensorflow/plugin/dataflow.h"

#include <set>

#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/resource_effects.h"

namespace meshwright::tf {

std::vector<DataType> typesOf(const Function& function, std::span<const NodeId> nodes) {
  std::vector<DataType> types;
  for (const NodeId node : nodes)
    types.push_back(function.body.nodes[node].attributes.get<DataType>("T"));
  return types;
}

NodeId DataflowBuilder::add(std::string op, std::vector<Output> inputs, Attributes attributes,
                            std::vector<NodeId> controls) {
  return graph_.add({names_.take(scope_ + "/" + op), std::move(op), std::move(inputs),
                     std::move(controls), std::move(attributes), device_});
}

NodeId DataflowBuilder::forward(Output value, DataType type, std::vector<NodeId> controls) {
  return add("Identity", {value}, {{"T", type}}, std::move(controls));
}

NodeId DataflowBuilder::addSwitch(Output value, DataType type, Output condition,
                                  std::vector<NodeId> controls) {
  return add("Switch", {value, condition}, {{"T", type}}, std::move(controls));
}

NodeId DataflowBuilder::merge(std::vector<Output> inputs, DataType type) {
  const int64_t count = std::ssize(inputs);
  return add("Merge", std::move(inputs), {{"T", type}, {"N", count}});
}

Piece DataflowBuilder::copy(const Function& function, std::span<const Output> arguments,
                            NodeId pivot) {
  const std::vector<Node>& nodes = function.body.nodes;
  // A piece without results stands for a plain node, which is its `done`.
  std::vector<Piece> copies(nodes.size(), {.done = pivot});
  const auto copyOf = [&](Output output) {
    const Piece& piece = copies[output.node];
    return piece.results.empty() ? Output{piece.done, output.index} : piece.results[output.index];
  };
  for (size_t i = 0; i < arguments.size(); ++i)
    copies[function.arguments[i]].results = {arguments[i]};

  std::set<NodeId> effects = {pivot};
  for (const NodeId id : postOrder(function.body)) {
    if (nodes[id].op == "_Arg" || nodes[id].op == "_Retval") continue;
    Node node = nodes[id];
    for (Output& input : node.inputs) input = copyOf(input);
    std::set<NodeId> controls;
    for (const NodeId control : node.controls) controls.insert(copies[control].done);
    if (node.inputs.empty()) controls.insert(pivot);
    node.controls.assign(controls.begin(), controls.end());

    const std::optional<CallSite> call = callSiteOf(node, library_);
    if (!call) {
      node.name = names_.take(node.name);
      if (node.device.empty()) node.device = device_;
      // Nodes are already placed, and the one that this names may be gone.
      node.attributes.erase("_class");
      copies[id].done = graph_.add(std::move(node));
    } else if (call->kind == CallSite::Kind::While) {
      copies[id] = copyLoop(node, library_.at(call->callees[0]), library_.at(call->callees[1]));
    } else {
      copies[id] = copyBranches(node, call->callees, call->kind == CallSite::Kind::Case);
    }
    if (call || variableOpOf(nodes[id].op)) effects.insert(copies[id].done);
  }
  for (const NodeId node : function.controlResults) effects.insert(copies[node].done);

  Piece piece;
  for (const NodeId result : function.results) {
    piece.results.push_back(copyOf(nodes[result].inputs[0]));
    for (const NodeId control : nodes[result].controls) effects.insert(copies[control].done);
  }
  piece.done = add("NoOp", {}, {}, {effects.begin(), effects.end()});
  return piece;
}

Piece DataflowBuilder::copyLoop(const Node& loop, const Function& condition, const Function& body) {
  const std::vector<DataType> types = typesOf(body, body.arguments);
  const std::string frame = names_.take(scope_ + "/loop");
  std::vector<Output> current, continuing;
  for (size_t i = 0; i < types.size(); ++i) {
    const NodeId enter =
        add("Enter", {loop.inputs[i]},
            {{"T", types[i]},
             {"frame_name", frame},
             {"is_constant", false},
             {"parallel_iterations", loop.attributes.get<int64_t>("parallel_iterations", 10)}},
            loop.controls);
    // The second input becomes the back edge.
    current.push_back({merge({{enter}, {enter}}, types[i])});
  }

  const Piece test = copy(condition, current, forward(current[0], types[0]));
  const Output goesOn = {add("LoopCond", {test.results[0]}, {}, {test.done})};
  Piece piece;
  std::vector<NodeId> exits;
  for (size_t i = 0; i < types.size(); ++i) {
    const NodeId fork = addSwitch(current[i], types[i], goesOn);
    continuing.push_back({fork, 1});
    exits.push_back(add("Exit", {{fork, 0}}, {{"T", types[i]}}));
    piece.results.push_back({exits.back()});
  }

  const Piece step = copy(body, continuing, forward(continuing[0], types[0]));
  for (size_t i = 0; i < types.size(); ++i) {
    const NodeId next = add("NextIteration", {step.results[i]}, {{"T", types[i]}}, {step.done});
    graph_.nodes[current[i].node].inputs[1] = {next};
  }
  piece.done = add("NoOp", {}, {}, std::move(exits));
  return piece;
}

Piece DataflowBuilder::copyBranches(const Node& choice, std::span<const std::string> branches,
                                    bool isCase) {
  const Function& first = library_.at(branches[0]);
  const Output selector = choice.inputs[0];
  const DataType selectorType = isCase ? DataType::Int32 : DataType::Bool;
  const auto fork = [&](Output value, DataType type) {
    if (!isCase) return addSwitch(value, type, selector, choice.controls);
    return add("_SwitchN", {value, selector},
               {{"T", type}, {"num_outs", static_cast<int64_t>(branches.size())}}, choice.controls);
  };
  const NodeId pivots = fork(selector, selectorType);
  std::vector<NodeId> forks;
  for (const DataType type : typesOf(first, first.arguments))
    forks.push_back(fork(choice.inputs[forks.size() + 1], type));

  std::vector<Piece> alternatives;
  for (int branch = 0; branch < std::ssize(branches); ++branch) {
    // An If names its true branch first.
    const int output = isCase ? branch : 1 - branch;
    std::vector<Output> arguments;
    arguments.reserve(forks.size());
    for (const NodeId node : forks) arguments.push_back({node, output});
    alternatives.push_back(
        copy(library_.at(branches[branch]), arguments, forward({pivots, output}, selectorType)));
  }
  return join(alternatives, typesOf(first, first.results));
}

Piece DataflowBuilder::join(std::span<const Piece> alternatives, std::span<const DataType> types) {
  Piece piece;
  for (size_t i = 0; i < types.size(); ++i) {
    std::vector<Output> values;
    for (const Piece& alternative : alternatives)
      values.push_back({forward(alternative.results[i], types[i], {alternative.done})});
    piece.results.push_back({merge(std::move(values), types[i])});
  }

  // A node with a dead control input is dead itself, so only data can say that one has finished.
  const int64_t one = 1;
  const Attributes token = {{"dtype", DataType::Bool},
                            {"value", Tensor::ofIntegers(DataType::Bool, {}, {&one, 1})}};
  std::vector<Output> tokens;
  for (const Piece& alternative : alternatives)
    tokens.push_back({add("Const", {}, token, {alternative.done})});
  piece.done = forward({merge(std::move(tokens), DataType::Bool)}, DataType::Bool);
  return piece;
}

}  // namespace meshwright::tf
