#include "tensorflow/clustering/handles.h"

#include <ranges>

#include "support/binary.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/list_ops.h"

namespace meshwright::tf {
namespace {

/// The input that an output repeats, if the node is one of those that pass handles on.
std::optional<Output> forwardedTo(const Node& node, int output) {
  const size_t input = node.op == "IdentityN" || node.op.ends_with("While") ? output : 0;
  return input < node.inputs.size() ? std::optional(node.inputs[input]) : std::nullopt;
}

}  // namespace

Handles::Handles(const Module& module, const OpSignatures& signatures, const NameSet& fetched)
    : graph_(module.graph),
      lists_(graph_.nodes.size()),
      isBound_(graph_.nodes.size()),
      usesResources_(graph_.nodes.size()) {
  // The resources that are stacks or TensorArrays.
  std::set<Output> listHandles;
  const auto follow = [&](Output value, NodeId consumer) {
    const Node& producer = graph_.nodes[value.node];
    const DataType type = signatures.outputType(producer, value.index, module.library);
    if (type == DataType::Resource) {
      const std::optional<Output> source = forwardedTo(producer, value.index);
      if (isDecomposedListOp(producer.op) || (source && listHandles.contains(*source))) {
        listHandles.insert(value);
      }
      if (consumer != kNoNode) usesResources_[consumer] = true;
    }
    const bool feedsListOp = consumer != kNoNode && type == DataType::Resource &&
                             isDecomposedListOp(graph_.nodes[consumer].op);
    if (type == DataType::Resource || type == DataType::Variant) {
      const bool isList = type == DataType::Variant || feedsListOp || listHandles.contains(value);
      add({value.node, consumer, isList});
    }
  };
  for (const NodeId id : postOrder(graph_)) {
    const Node& node = graph_.nodes[id];
    for (const Output input : node.inputs) follow(input, id);
    if (!fetched.contains(node.name)) continue;
    const auto types = signatures.outputTypes(node, module.library);
    for (int index = 0; types && index < std::ssize(*types); ++index) follow({id, index}, kNoNode);
  }
  lists_.compress();
}

void Handles::add(Edge edge) {
  edges_.push_back(edge);
  isBound_[edge.producer] = true;
  if (!edge.isList || edge.consumer == kNoNode) return;
  isBound_[edge.consumer] = true;
  lists_.join(edge.producer, edge.consumer);
}

std::vector<Handles::Eviction> Handles::evictions(FunctionRef<int(NodeId)> clusterOf) const {
  // For each set of nodes that lists join: an edge that takes it across a boundary.
  std::vector<const Edge*> crossings(lists_.getNumClasses());
  const auto clusterNow = [&](NodeId id) {
    return id == kNoNode || crossings[lists_[id]] ? -1 : std::max(clusterOf(id), -1);
  };
  // An eviction makes earlier edges cross, so the walk is backwards. A list may reach forwards too.
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Edge& edge : std::views::reverse(edges_)) {
      const int from = clusterNow(edge.producer);
      if (from == clusterNow(edge.consumer) || (from < 0 && !edge.isList)) continue;
      crossings[lists_[edge.producer]] = &edge;
      changed = true;
    }
  }

  std::vector<Eviction> evictions;
  for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
    const Edge* edge = crossings[lists_[id]];
    if (!edge || clusterOf(id) < 0) continue;
    const std::string destination =
        edge->consumer == kNoNode ? "the caller" : quote(graph_.nodes[edge->consumer].name);
    evictions.push_back({id, std::string(edge->isList ? "a list" : "a resource") +
                                 " would cross a cluster's boundary on its way from " +
                                 quote(graph_.nodes[edge->producer].name) + " to " + destination});
  }
  return evictions;
}

}  // namespace meshwright::tf
