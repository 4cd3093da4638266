#include "tensorflow/clustering/resource_order.h"

#include "tensorflow/clustering/op_kinds.h"

namespace meshwright::tf {

Access orderingAccessOf(const Node& node, const Library& library) {
  return calleeOf(node, library) ? Access::ReadWrite : accessOf(node, library);
}

ResourceOrder::ResourceOrder(const Graph& graph, const Users& users,
                             std::span<const Access> accesses)
    : graph_(graph), users_(users) {
  clusters_.reserve(accesses.size());
  for (NodeId id = 0; id < std::ssize(accesses); ++id) {
    const Node& node = graph.nodes[id];
    const size_t edges = node.inputs.size() + node.controls.size() + users.of(id).size();
    clusters_.push_back({.members = {id}, .edges = edges, .access = accesses[id]});
    clusterOf_.push_back(id);
    followsWrite_.push_back(writes(accesses[id]));
    precedesRead_.push_back(reads(accesses[id]));
  }
}

template <typename Visit>
void ResourceOrder::forEachEdge(int producer, int consumer, const Visit& visit) const {
  if (clusters_[producer].edges < clusters_[consumer].edges) {
    for (const NodeId from : clusters_[producer].members) {
      for (const Use& use : users_.of(from)) {
        if (clusterOf_[use.node] == consumer) visit(from, use.node);
      }
    }
    return;
  }
  for (const NodeId to : clusters_[consumer].members) {
    forEachProducer(graph_.nodes[to], [&](NodeId from) {
      if (clusterOf_[from] == producer) visit(from, to);
    });
  }
}

bool ResourceOrder::allowsMerging(int producer, int consumer) const {
  if (!writes(clusters_[producer].access) || !reads(clusters_[consumer].access)) return true;
  bool allowed = true;
  forEachEdge(producer, consumer, [&](NodeId from, NodeId to) {
    if (followsWrite_[from] && precedesRead_[to]) allowed = false;
  });
  return allowed;
}

void ResourceOrder::merged(int survivor, int absorbed) {
  Cluster &kept = clusters_[survivor], &gone = clusters_[absorbed];
  kept.access = kept.access | gone.access;
  llvm::SmallVector<std::pair<NodeId, NodeId>> joining;
  if (kept.access != Access::None) {
    const auto collect = [&](NodeId from, NodeId to) { joining.emplace_back(from, to); };
    forEachEdge(survivor, absorbed, collect);
    forEachEdge(absorbed, survivor, collect);
  }
  for (const NodeId member : gone.members) clusterOf_[member] = survivor;
  kept.members.append(std::exchange(gone.members, {}));
  kept.edges += gone.edges;
  for (const auto [from, to] : joining) {
    if (followsWrite_[from]) spreadForward(to);
    if (precedesRead_[to]) spreadBackward(from);
  }
}

void ResourceOrder::spreadForward(NodeId start) {
  for (llvm::SmallVector<NodeId> pending = {start}; !pending.empty();) {
    const NodeId id = pending.pop_back_val();
    if (followsWrite_[id] || clusterOf_[id] != clusterOf_[start]) continue;
    followsWrite_[id] = true;
    for (const Use& use : users_.of(id)) pending.push_back(use.node);
  }
}

void ResourceOrder::spreadBackward(NodeId start) {
  for (llvm::SmallVector<NodeId> pending = {start}; !pending.empty();) {
    const NodeId id = pending.pop_back_val();
    if (precedesRead_[id] || clusterOf_[id] != clusterOf_[start]) continue;
    precedesRead_[id] = true;
    forEachProducer(graph_.nodes[id], [&](NodeId producer) { pending.push_back(producer); });
  }
}

}  // namespace meshwright::tf
