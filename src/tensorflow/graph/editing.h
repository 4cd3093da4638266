// Walking and editing graphs, in time linear in their size and without recursion.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

inline constexpr NodeId kNoNode = -1;

/// An edge, as its producer sees it.
struct Use {
  static constexpr int kControl = -1;

  NodeId node = 0;
  /// Which of the user's inputs takes which of the producer's outputs, or both `kControl`.
  int input = 0, output = 0;

  bool isControl() const { return input == kControl; }
  bool operator==(const Use&) const = default;
};

/// The edges that leave each node, in the order of their users. Later edits do not update it.
class Users {
 public:
  explicit Users(const Graph& graph);

  std::span<const Use> of(NodeId node) const {
    return {uses_.data() + starts_[node], uses_.data() + starts_[node + 1]};
  }

 private:
  std::vector<size_t> starts_;
  std::vector<Use> uses_;
};

/// Calls `visit(NodeId)` for each data input, then each control input.
template <typename Visit>
void forEachProducer(const Node& node, const Visit& visit) {
  for (const Output& input : node.inputs) visit(input.node);
  for (const NodeId control : node.controls) visit(control);
}

/// Whether the edges that leave this node lead back to the start of a loop.
bool startsBackEdges(const Node& node);

/// Every node once, after its producers except along back edges. Any other cycle is cut at some
/// edge; readers refuse graphs that have one.
std::vector<NodeId> postOrder(const Graph& graph);
/// Names a node on a cycle that has no back edge, if there is one.
Status checkAcyclic(const Graph& graph);

/// Marks `roots` and all that they depend on, along data, control and back edges.
std::vector<bool> ancestorsOf(const Graph& graph, std::span<const NodeId> roots);

/// Each node's new number, or `kNoNode` if it was removed.
using Renumbering = std::vector<NodeId>;

/// Keeps the order of the rest, and drops control edges from what is removed. No node that stays
/// may take data from one that goes. Nodes beyond the end of `removed` stay.
Renumbering removeNodes(Graph& graph, const std::vector<bool>& removed);
/// Removed nodes also leave the function's lists, and `index` attributes follow.
Renumbering removeNodes(Function& function, const std::vector<bool>& removed);

/// Removes what `roots` do not depend on.
Renumbering prune(Graph& graph, std::span<const NodeId> roots);
/// Removes what no result or control result depends on, but no argument.
Renumbering prune(Function& function);

/// Append an `_Arg` or `_Retval` node to the body and to the function's list.
NodeId addArgument(Function& function, std::string name, DataType type);
NodeId addResult(Function& function, std::string name, DataType type, Output value);

/// The names in a node's attributes that are functions or lists of them. Its op may be another.
std::vector<std::string_view> calleesInAttributes(const Node& node);
/// Removes the functions that `graph` cannot reach, and which are not public.
void pruneLibrary(Library& library, const Graph& graph);

/// Hands out names that differ from each other and from those that it started with.
class UniqueNames {
 public:
  UniqueNames() = default;
  explicit UniqueNames(const Graph& graph);
  explicit UniqueNames(const Library& library);

  /// `wanted` if it is free, or else `wanted_1`, `wanted_2` and so on.
  std::string take(std::string_view wanted);

 private:
  /// Each name taken, with the last suffix tried for it.
  std::unordered_map<std::string, int> suffixes_;
};

}  // namespace meshwright::tf
