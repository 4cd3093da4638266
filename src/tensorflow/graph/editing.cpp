#include "tensorflow/graph/editing.h"

#include <numeric>
#include <unordered_set>
#include <utility>

#include "support/binary.h"

namespace meshwright::tf {
namespace {

struct Walk {
  std::vector<NodeId> order;
  NodeId onCycle = kNoNode;
};

Walk walkDepthFirst(const Graph& graph) {
  enum class State : uint8_t { New, Open, Done };
  std::vector<State> states(graph.nodes.size(), State::New);
  std::vector<std::pair<NodeId, size_t>> path;
  Walk walk;
  walk.order.reserve(graph.nodes.size());
  const auto open = [&](NodeId id) {
    if (states[id] == State::Open) walk.onCycle = id;
    if (states[id] != State::New) return;
    states[id] = State::Open;
    path.emplace_back(id, 0);
  };
  for (NodeId root = 0; root < std::ssize(graph.nodes); ++root) {
    open(root);
    while (!path.empty()) {
      const NodeId id = path.back().first;
      const size_t edge = path.back().second++;
      const Node& node = graph.nodes[id];
      if (edge == node.inputs.size() + node.controls.size()) {
        states[id] = State::Done;
        walk.order.push_back(id);
        path.pop_back();
        continue;
      }
      const NodeId producer = edge < node.inputs.size() ? node.inputs[edge].node
                                                        : node.controls[edge - node.inputs.size()];
      if (!startsBackEdges(graph.nodes[producer])) open(producer);
    }
  }
  return walk;
}

void renumber(std::vector<NodeId>& list, const Renumbering& numbers) {
  for (NodeId& id : list) id = numbers[id];
  std::erase(list, kNoNode);
}

std::vector<bool> unneeded(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> marks = ancestorsOf(graph, roots);
  marks.flip();
  return marks;
}

NodeId addToList(Graph& body, std::vector<NodeId>& list, Node node, DataType type) {
  node.attributes = {{"T", type}, {"index", static_cast<int64_t>(list.size())}};
  return list.emplace_back(body.add(std::move(node)));
}

}  // namespace

Users::Users(const Graph& graph) : starts_(graph.nodes.size() + 1) {
  for (const Node& node : graph.nodes) {
    forEachProducer(node, [&](NodeId producer) { ++starts_[producer + 1]; });
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  uses_.resize(starts_.back());
  std::vector<size_t> ends = starts_;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      uses_[ends[node.inputs[i].node]++] = {id, i, node.inputs[i].index};
    }
    for (const NodeId control : node.controls) {
      uses_[ends[control]++] = {id, Use::kControl, Use::kControl};
    }
  }
}

bool startsBackEdges(const Node& node) {
  return node.op == "NextIteration" || node.op == "RefNextIteration";
}

std::vector<NodeId> postOrder(const Graph& graph) { return walkDepthFirst(graph).order; }

Status checkAcyclic(const Graph& graph) {
  const NodeId id = walkDepthFirst(graph).onCycle;
  if (id == kNoNode) return {};
  return {StatusCode::InvalidArgument, "node " + quote(graph.nodes[id].name) +
                                           " depends on itself, and not through a NextIteration"};
}

std::vector<bool> ancestorsOf(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<bool> reached(graph.nodes.size());
  std::vector<NodeId> pending(roots.begin(), roots.end());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (reached[id]) continue;
    reached[id] = true;
    forEachProducer(graph.nodes[id], [&](NodeId producer) { pending.push_back(producer); });
  }
  return reached;
}

Renumbering removeNodes(Graph& graph, const std::vector<bool>& removed) {
  Renumbering numbers(graph.nodes.size(), kNoNode);
  NodeId count = 0;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (id < std::ssize(removed) && removed[id]) continue;
    if (count != id) graph.nodes[count] = std::move(graph.nodes[id]);
    numbers[id] = count++;
  }
  graph.nodes.resize(count);
  for (Node& node : graph.nodes) {
    for (Output& input : node.inputs) input.node = numbers[input.node];
    renumber(node.controls, numbers);
  }
  return numbers;
}

Renumbering removeNodes(Function& function, const std::vector<bool>& removed) {
  Renumbering numbers = removeNodes(function.body, removed);
  renumber(function.controlResults, numbers);
  for (std::vector<NodeId>* list : {&function.arguments, &function.results}) {
    renumber(*list, numbers);
    for (int64_t index = 0; const NodeId id : *list) {
      function.body.nodes[id].attributes["index"] = index++;
    }
  }
  return numbers;
}

Renumbering prune(Graph& graph, std::span<const NodeId> roots) {
  return removeNodes(graph, unneeded(graph, roots));
}

Renumbering prune(Function& function) {
  std::vector<NodeId> roots = function.arguments;
  roots.insert(roots.end(), function.results.begin(), function.results.end());
  roots.insert(roots.end(), function.controlResults.begin(), function.controlResults.end());
  return removeNodes(function, unneeded(function.body, roots));
}

NodeId addArgument(Function& function, std::string name, DataType type) {
  return addToList(function.body, function.arguments, {.name = std::move(name), .op = "_Arg"},
                   type);
}

NodeId addResult(Function& function, std::string name, DataType type, Output value) {
  return addToList(function.body, function.results,
                   {.name = std::move(name), .op = "_Retval", .inputs = {value}}, type);
}

std::vector<std::string_view> calleesInAttributes(const Node& node) {
  std::vector<std::string_view> names;
  for (const auto& [name, value] : node.attributes) {
    if (const auto* callee = std::get_if<Callee>(&value)) names.emplace_back(callee->name);
    if (const auto* callees = std::get_if<std::vector<Callee>>(&value)) {
      for (const Callee& callee : *callees) names.emplace_back(callee.name);
    }
  }
  return names;
}

void pruneLibrary(Library& library, const Graph& graph) {
  std::unordered_set<const Function*> reached;
  std::vector<const Graph*> pending{&graph};
  const auto reach = [&](std::string_view name) {
    const auto found = library.find(name);
    if (found != library.end() && reached.insert(&found->second).second) {
      pending.push_back(&found->second.body);
    }
  };
  for (const auto& [name, function] : library) {
    if (function.isPublic) reach(name);
  }
  while (!pending.empty()) {
    const Graph* body = pending.back();
    pending.pop_back();
    for (const Node& node : body->nodes) {
      reach(node.op);
      for (const std::string_view name : calleesInAttributes(node)) reach(name);
    }
  }
  std::erase_if(library, [&](const auto& entry) { return !reached.contains(&entry.second); });
}

UniqueNames::UniqueNames(const Graph& graph) {
  suffixes_.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) suffixes_.try_emplace(node.name);
}

UniqueNames::UniqueNames(const Library& library) {
  for (const auto& [name, function] : library) suffixes_.try_emplace(name);
}

std::string UniqueNames::take(std::string_view wanted) {
  std::string name(wanted);
  const auto [entry, isNew] = suffixes_.try_emplace(name);
  if (isNew) return name;
  int& suffix = entry->second;
  do {
    name = std::string(wanted) + "_" + std::to_string(++suffix);
  } while (!suffixes_.try_emplace(name).second);
  return name;
}

}  // namespace meshwright::tf
