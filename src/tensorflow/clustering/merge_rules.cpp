#include "tensorflow/clustering/merge_rules.h"

namespace meshwright::tf {

MergeRules::MergeRules(const Graph& graph, const Users& users, const NodeTraits& traits,
                       const std::vector<bool>& isCandidate, int maximumSize)
    : traits_(traits),
      maximumSize_(maximumSize),
      clusters_(graph.nodes.size()),
      resourceOrder_(graph, users, traits.accesses) {
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    Cluster& cluster = clusters_[id];
    cluster.scope = traits.scopes[id];
    cluster.placement = traits.placements[id];
    forEachProducer(graph.nodes[id], [&](NodeId producer) {
      const Placement& placement = traits.placements[producer];
      if (isCandidate[producer] && placement.devices != cluster.placement.devices) {
        cluster.producers.insert(placement);
      }
    });
  }
}

std::optional<llvm::StringRef> MergeRules::objection(int producer, int consumer) {
  const Cluster &from = clusters_[producer], &to = clusters_[consumer];
  if (traits_.liveness[producer] != traits_.liveness[consumer]) {
    return "one may be dead while the other is live";
  }
  if (const auto conflict = from.placement.conflictWith(to.placement)) return *conflict;
  if (from.scope != to.scope && from.scope != kNoScope && to.scope != kNoScope) {
    return "they are in different scopes";
  }
  if (from.size > maximumSize_ - to.size) return "together they would exceed the maximum size";
  for (const Placement& other : to.producers) {
    if (other.conflictWith(from.placement) || other.conflictWith(to.placement)) {
      return "the producer would have to wait for another device, which feeds the consumer";
    }
  }
  if (!resourceOrder_.allowsMerging(producer, consumer)) {
    return "a variable may be read after one is written, and a cluster reads all on entry";
  }
  return std::nullopt;
}

void MergeRules::merged(int survivor, int absorbed) {
  Cluster &kept = clusters_[survivor], &gone = clusters_[absorbed];
  kept.size += gone.size;
  if (kept.scope == kNoScope) kept.scope = gone.scope;
  kept.placement.add(gone.placement);
  kept.producers.merge(gone.producers);
  resourceOrder_.merged(survivor, absorbed);
}

}  // namespace meshwright::tf
