// One round of `rebuildControlFlow`, which replaces the innermost loops or conditionals.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/branch_contexts.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/frames.h"
#include "tensorflow/passes/outline.h"
#include "tensorflow/passes/rebuild_control_flow.h"

namespace meshwright::tf {

/// The analyses describe the graph as the round found it. A replacement adds one node and turns
/// Exits or Merges into Identities. What it copied goes when the round ends, unless still in use.
class RebuildRound {
 public:
  RebuildRound(Graph& graph, Library& library, const RebuildOptions& options, Frames frames);

  const Node& node(NodeId id) const { return graph.nodes[id]; }
  bool isPreserved(NodeId id) const { return options_.preserved.contains(node(id).name); }
  bool isStateful(NodeId id) const;
  /// Whether a region may take a copy of it, in place of an argument.
  bool isCopyableConstant(NodeId id) const { return node(id).op == "Const" && !isPreserved(id); }
  /// Fails unless the node may move into a function.
  Status checkMovable(NodeId id) const;
  /// Which of the sorted `ends` the nodes `from` depend on, within one iteration of `frame`.
  std::set<NodeId> endsBehind(std::vector<NodeId> from, std::span<const NodeId> ends,
                              int frame) const;

  /// Adds `caller`, named after `namesake`, with a function for each region.
  NodeId addCaller(Node caller, NodeId namesake, CallSite::Kind kind, std::vector<Region> regions);
  void becomeIdentity(NodeId id, Output value);
  void retire(NodeId id) { retired_[id] = true; }
  /// The retired nodes that nothing uses.
  std::vector<bool> garbage() const;

  Graph& graph;
  const Frames frames;
  const Users users;
  const BranchContexts contexts;
  std::vector<std::string> refusals;

 private:
  Library& library_;
  const RebuildOptions& options_;
  UniqueNames names_;
  std::vector<bool> retired_;
};

/// Each gives how many it rebuilt.
int rebuildLoops(RebuildRound& round);
int rebuildConditionals(RebuildRound& round);

}  // namespace meshwright::tf
