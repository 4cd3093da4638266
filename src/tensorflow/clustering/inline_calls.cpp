#include "tensorflow/clustering/inline_calls.h"

#include <algorithm>

#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

class Inliner {
 public:
  explicit Inliner(Module& module)
      : graph_(module.graph),
        library_(module.library),
        names_(graph_),
        origins_(graph_.nodes.size()) {}

  Status run() {
    constexpr size_t kMostAddedNodes = 2'000'000;
    const size_t originals = graph_.nodes.size();
    std::vector<NodeId> roots;
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Function* callee = inlinableCalleeOf(id);
      if (callee) expand(id, *callee);
      const bool mustStay = !callee || !callee->controlResults.empty();
      if (std::cmp_less(id, originals) && mustStay) roots.push_back(id);
      if (graph_.nodes.size() - originals > kMostAddedNodes) {
        return {StatusCode::ResourceExhausted,
                "inlining the calls would add over " + std::to_string(kMostAddedNodes) + " nodes"};
      }
    }
    for (Node& node : graph_.nodes) {
      for (Output& input : node.inputs) {
        if (const auto result = results_.find(input); result != results_.end()) {
          input = result->second;
        }
      }
    }
    prune(graph_, roots);
    return {};
  }

 private:
  /// The call that a node was copied for.
  struct Origin {
    NodeId call = kNoNode;
    const Function* callee = nullptr;
  };

  const Function* inlinableCalleeOf(NodeId id) const {
    const Node& call = graph_.nodes[id];
    const Function* callee = calleeOf(call, library_);
    if (!callee || callee->arguments.size() != call.inputs.size()) return nullptr;
    if (callee->attributes.get<bool>("_noinline") || requestOf(call, library_)) return nullptr;
    for (Origin origin = origins_[id]; origin.callee; origin = origins_[origin.call]) {
      if (origin.callee == callee) return nullptr;
    }
    return callee;
  }

  void expand(NodeId id, const Function& callee) {
    const Node call = graph_.nodes[id];
    const std::optional<NodeId> entry = addEntry(call);
    const NodeId base = std::ssize(graph_.nodes);
    std::map<NodeId, Output> passed;
    for (size_t i = 0; i < call.inputs.size(); ++i) passed[callee.arguments[i]] = call.inputs[i];

    for (Node node : callee.body.nodes) {
      const auto isPassed = [&](Output input) { return passed.contains(input.node); };
      const bool isFirst = std::ranges::all_of(node.inputs, isPassed);
      for (Output& input : node.inputs) {
        input = isPassed(input) ? passed[input.node] : Output{base + input.node, input.index};
      }
      for (NodeId& control : node.controls) {
        control = passed.contains(control) ? passed[control].node : base + control;
      }
      if (entry && isFirst) node.controls.push_back(*entry);
      if (node.op == "_Retval") {
        node.op = "Identity";
        node.attributes.erase("index");
      }
      node.name = names_.take(call.name + "/" + node.name);
      if (node.device.empty()) node.device = call.device;
      graph_.add(std::move(node));
    }
    origins_.resize(graph_.nodes.size(), {id, &callee});

    Node exit = {.name = call.name, .op = "NoOp", .device = call.device};
    for (int i = 0; i < std::ssize(callee.results); ++i)
      results_[{id, i}] = {base + callee.results[i]};
    const auto& awaited = callee.controlResults.empty() ? callee.results : callee.controlResults;
    for (const NodeId node : awaited) exit.controls.push_back(base + node);
    if (entry) exit.controls.push_back(*entry);
    graph_.nodes[id] = std::move(exit);
  }

  /// What the callee's first nodes wait for, if the call waited for more than its inputs' values.
  std::optional<NodeId> addEntry(const Node& call) {
    std::vector<NodeId> controls = call.controls;
    // Nodes without inputs would otherwise fall out of the call's loop or branch.
    for (size_t i = 0; hasBranches_ && i < call.inputs.size(); ++i) {
      controls.push_back(graph_.add({.name = names_.take(call.name + "/input"),
                                     .op = "Identity",
                                     .inputs = {call.inputs[i]},
                                     .attributes = {{"T", typeOfInput(call, i)}},
                                     .device = call.device}));
    }
    if (controls.empty()) return std::nullopt;
    return graph_.add({.name = names_.take(call.name + "/entry"),
                       .op = "NoOp",
                       .controls = std::move(controls),
                       .device = call.device});
  }

  DataType typeOfInput(const Node& call, size_t position) const {
    const Function& callee = *calleeOf(call, library_);
    return callee.body.nodes[callee.arguments[position]].attributes.get<DataType>("T");
  }

  Graph& graph_;
  const Library& library_;
  const bool hasBranches_ = std::ranges::any_of(graph_.nodes, isSwitch);
  UniqueNames names_;
  std::vector<Origin> origins_;
  std::map<Output, Output> results_;
};

}  // namespace

Status inlineCalls(Module& module) { return Inliner(module).run(); }

}  // namespace meshwright::tf
