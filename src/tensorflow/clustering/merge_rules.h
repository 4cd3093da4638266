// The policy under which the clustering engine merges TensorFlow's nodes. The engine itself
// refuses cycles.
#pragma once

#include <set>
#include <vector>

#include "cluster/clustering.h"
#include "tensorflow/clustering/devices.h"
#include "tensorflow/clustering/formulas.h"
#include "tensorflow/clustering/resource_order.h"
#include "tensorflow/clustering/scoping.h"

namespace meshwright::tf {

/// What the analyses found, by node.
struct NodeTraits {
  std::vector<Formula> liveness;
  std::vector<Scope> scopes;
  std::vector<Placement> placements;
  std::vector<Access> accesses;
};

class MergeRules : public ClusterPolicy {
 public:
  MergeRules(const Graph& graph, const Users& users, const NodeTraits& traits,
             const std::vector<bool>& isCandidate, int maximumSize);

  /// An edge leads from `producer` to `consumer`.
  std::optional<llvm::StringRef> objection(int producer, int consumer) override;
  void merged(int survivor, int absorbed) override;

  int sizeOf(int cluster) const { return clusters_[cluster].size; }

 private:
  struct Cluster {
    int size = 1;
    Scope scope = kNoScope;
    Placement placement;
    /// Those of the candidates that feed a member from another device.
    std::set<Placement> producers;
  };

  const NodeTraits& traits_;
  const int maximumSize_;
  std::vector<Cluster> clusters_;
  ResourceOrder resourceOrder_;
};

}  // namespace meshwright::tf
