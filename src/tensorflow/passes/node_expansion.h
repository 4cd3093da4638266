// Replacing one node with several, without touching its users.
#pragma once

#include <string>
#include <vector>

#include "tensorflow/graph/editing.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// Each part waits for what the node waited for, and the node in its new form for all the parts.
class NodeExpansion {
 public:
  NodeExpansion(Graph& graph, UniqueNames& names, NodeId node)
      : graph_(graph), names_(names), id_(node), original_(graph.nodes[node]) {}

  const Node& original() const { return original_; }
  Output input(size_t index) const { return original_.inputs[index]; }

  Output add(std::string op, std::vector<Output> inputs, Attributes attributes = {});
  Output constant(Tensor value);
  Output scalar(DataType type, int64_t value);
  Output read(Output handle, DataType type);
  void assign(Output handle, Output value, DataType type);

  /// The last step. The node keeps its name and its number.
  void become(std::string op, std::vector<Output> inputs = {}, Attributes attributes = {});

 private:
  Graph& graph_;
  UniqueNames& names_;
  NodeId id_;
  Node original_;
  std::vector<NodeId> parts_;
};

}  // namespace meshwright::tf
