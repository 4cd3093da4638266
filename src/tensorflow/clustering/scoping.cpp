#include "tensorflow/clustering/scoping.h"

#include <ranges>

#include "tensorflow/clustering/formulas.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

std::vector<Scope> scopesNamedBy(const Graph& graph, std::string_view attribute) {
  std::map<std::string, Scope> numbers = {{"", kNoScope}};
  std::vector<Scope> scopes;
  scopes.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    const auto name = node.attributes.get<std::string>(attribute);
    scopes.push_back(numbers.try_emplace(name, numbers.size()).first->second);
  }
  return scopes;
}

}  // namespace

std::vector<Scope> pipelineScopes(const Graph& graph) {
  // A set of labels is their conjunction, which shares its structure with its subsets.
  Formulas sets;
  std::vector<Formula> stages(graph.nodes.size(), Formulas::kTrue), unstages = stages;
  const std::vector<NodeId> order = postOrder(graph);
  for (const NodeId id : order) {
    forEachProducer(graph.nodes[id], [&](NodeId producer) {
      if (startsBackEdges(graph.nodes[producer])) return;
      unstages[id] = sets.both(unstages[id], unstages[producer]);
    });
    if (graph.nodes[id].op == "Unstage") unstages[id] = sets.both(unstages[id], sets.symbol());
  }
  for (const NodeId id : std::views::reverse(order)) {
    if (graph.nodes[id].op == "Stage") stages[id] = sets.both(stages[id], sets.symbol());
    forEachProducer(graph.nodes[id], [&](NodeId producer) {
      if (startsBackEdges(graph.nodes[producer])) return;
      stages[producer] = sets.both(stages[producer], stages[id]);
    });
  }

  std::vector<Scope> scopes = scopesNamedBy(graph, "_XlaInternalScope");
  std::map<std::tuple<Scope, Formula, Formula>, Scope> numbers = {
      {{kNoScope, Formulas::kTrue, Formulas::kTrue}, kNoScope}};
  for (const NodeId id : order) {
    const std::tuple labels = {scopes[id], stages[id], unstages[id]};
    scopes[id] = numbers.try_emplace(labels, numbers.size()).first->second;
  }
  return scopes;
}

std::vector<Scope> userScopes(const Graph& graph) { return scopesNamedBy(graph, "_XlaScope"); }

}  // namespace meshwright::tf
