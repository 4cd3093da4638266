// Keeps what is not a tensor from crossing the boundary of a cluster.
//
// A compiled list, stack or TensorArray is a buffer that TensorFlow could not read, so all nodes
// that it joins are in one cluster or in none. The handle of a variable may enter, but not leave.
#pragma once

#include <vector>

#include <llvm/ADT/IntEqClasses.h>

#include "support/function_ref.h"
#include "tensorflow/clustering/options.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

class Handles {
 public:
  struct Eviction {
    NodeId node = 0;
    std::string reason;
  };

  Handles(const Module& module, const OpSignatures& signatures, const NameSet& fetched);

  /// Whether the node takes or yields a list, or yields a resource that is used.
  bool isBound(NodeId node) const { return isBound_[node]; }
  bool shareLists(NodeId first, NodeId second) const { return lists_[first] == lists_[second]; }
  /// Whether the node takes a resource.
  bool usesResources(NodeId node) const { return usesResources_[node]; }

  /// The nodes that have to leave, given each node's cluster, which is negative outside.
  std::vector<Eviction> evictions(FunctionRef<int(NodeId)> clusterOf) const;

 private:
  struct Edge {
    /// The consumer is `kNoNode` if the value is fetched.
    NodeId producer = 0, consumer = 0;
    bool isList = false;
  };

  void add(Edge edge);

  const Graph& graph_;
  /// Producers first.
  std::vector<Edge> edges_;
  llvm::IntEqClasses lists_;
  std::vector<bool> isBound_, usesResources_;
};

}  // namespace meshwright::tf
