// Keeps a cluster from reordering the reads and writes of variables.
//
// A cluster reads all its variables on entry and writes them on exit. So no path within it may lead
// from a write to a read, even of another variable, since two handles may turn out to be the same.
#pragma once

#include <vector>

#include <llvm/ADT/SmallVector.h>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/resource_effects.h"

namespace meshwright::tf {

/// A call counts as reading and writing. If, Case and While count as what their functions do.
Access orderingAccessOf(const Node& node, const Library& library);

/// Follows clusters as they merge; each goes by the number of a member. A path that leaves a
/// cluster never comes back, so it is enough to look at the edges between the two sides.
class ResourceOrder {
 public:
  /// `accesses` has one for each node.
  ResourceOrder(const Graph& graph, const Users& users, std::span<const Access> accesses);

  bool allowsMerging(int producer, int consumer) const;
  void merged(int survivor, int absorbed);

 private:
  struct Cluster {
    llvm::SmallVector<NodeId, 2> members;
    size_t edges = 0;
    Access access = Access::None;
  };

  template <typename Visit>
  void forEachEdge(int producer, int consumer, const Visit& visit) const;
  void spreadForward(NodeId start);
  void spreadBackward(NodeId start);

  const Graph& graph_;
  const Users& users_;
  std::vector<Cluster> clusters_;
  std::vector<int> clusterOf_;
  /// By node, along paths within its cluster, which may be empty.
  std::vector<bool> followsWrite_, precedesRead_;
};

}  // namespace meshwright::tf
