// Outlines each cluster as a function, and puts one node in its place.
#pragma once

#include <span>

#include "support/function_ref.h"
#include "support/status.h"
#include "tensorflow/clustering/assignment.h"
#include "tensorflow/clustering/options.h"
#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/passes/outline.h"

namespace meshwright::tf {

struct Cluster {
  int number = 0;
  /// Named `cluster_N`, unless the library has such a function. It holds copies of the members,
  /// and calls functions of the module's library.
  Function function;
  /// In topological order.
  std::vector<NodeId> members;
  std::string device;

  /// One for each argument: first the values that compiling needs, then tensors, then resources.
  /// Resources may still turn out to be the same variable when the cluster runs.
  std::vector<TypedOutput> inputs;
  int constantCount = 0, resourceCount = 0;
  /// One for each result.
  std::vector<TypedOutput> outputs;
  /// The nodes outside that must finish first.
  std::vector<NodeId> controls;
};

/// By increasing number. The module does not change.
Result<std::vector<Cluster>> outlineClusters(const Module& module, const Assignment& assignment,
                                             const OpSignatures& signatures,
                                             const NameSet& fetched = {});

/// Replaces the members of each cluster by the node that `launchOf` makes, whose inputs and control
/// edges are filled in here, and whose name is made unique. A member named in `preserved` lives on
/// under its name: as an IdentityN if it was `fetched`, or else as a NoOp that waits for the
/// launch. Nodes are renumbered. Fails if that would make a cycle, and then leaves the graph
/// unusable.
Status replaceClusters(Graph& graph, std::span<const Cluster> clusters,
                       FunctionRef<Node(const Cluster&)> launchOf, const NameSet& fetched = {},
                       const NameSet& preserved = {});

/// Both steps, with a StatefulPartitionedCall as the launch, so that TensorFlow can run the result.
Status encapsulate(Module& module, const Assignment& assignment, const OpSignatures& signatures,
                   const NameSet& fetched = {});

}  // namespace meshwright::tf
