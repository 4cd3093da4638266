// The engine behind every decision to group ops: it merges clusters of nodes without making a
// cycle, where a policy allows, while fuel lasts, and records why it did not.
#pragma once

#include <optional>

#include <llvm/ADT/StringRef.h>

#include "cluster/ordered_dag.h"
#include "ir/pass_context.h"

namespace meshwright {

inline constexpr llvm::StringLiteral kCycleRefusal = "a path between them leaves the cluster";

/// A cluster goes by the number of one of its nodes.
class ClusterPolicy {
 public:
  virtual ~ClusterPolicy() = default;

  /// Why the two clusters may not merge, if they may not.
  virtual std::optional<llvm::StringRef> objection(int first, int second) = 0;
  virtual void merged(int survivor, int absorbed) = 0;
};

/// `Dag` is `OrderedDag` or `ContractingDag`.
template <typename Dag>
class BasicClustering {
 public:
  struct Refusal {
    int first, second;
    llvm::StringRef reason;
  };

  /// Each node starts as a cluster of its own.
  BasicClustering(Dag graph, ClusterPolicy& policy, Fuel& fuel);

  /// Tries to put two nodes into one cluster, and returns whether they now are.
  bool merge(int first, int second);

  int clusterOf(int node) const { return clusters_[node]; }
  /// In increasing order.
  llvm::SmallVector<int> members(int cluster) const;
  /// Its nodes are the clusters.
  const Dag& graph() const { return graph_; }
  /// The requests to merge nodes that are still apart, oldest first.
  std::vector<Refusal> refusals() const;
  const Refusal& lastRefusal() const { return refusals_.back(); }

 private:
  Dag graph_;
  ClusterPolicy& policy_;
  Fuel& fuel_;
  std::vector<int> clusters_;
  std::vector<llvm::SmallVector<int, 2>> members_;
  std::vector<Refusal> refusals_;
};

using Clustering = BasicClustering<OrderedDag>;

}  // namespace meshwright
