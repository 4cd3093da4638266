// Writes functions out as nodes of a graph, with Switch and Merge for their control flow.
//
// TensorFlow discards any function that a plugin adds to a graph's library, so this is the only
// form in which we can hand a cluster's original ops back to it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tensorflow/graph/editing.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// What a piece of a graph computes.
struct Piece {
  std::vector<Output> results;
  /// Follows all its effects, and is dead if the piece is.
  NodeId done = 0;
};

std::vector<DataType> typesOf(const Function& function, std::span<const NodeId> nodes);

class DataflowBuilder {
 public:
  /// The nodes that it invents have names under `scope`, and are placed on `device`.
  DataflowBuilder(Graph& graph, const Library& library, UniqueNames& names, std::string scope,
                  std::string device)
      : graph_(graph),
        library_(library),
        names_(names),
        scope_(std::move(scope)),
        device_(std::move(device)) {}

  NodeId add(std::string op, std::vector<Output> inputs, Attributes attributes = {},
             std::vector<NodeId> controls = {});
  /// An Identity, which unlike a Switch has a single output for control edges to follow.
  NodeId forward(Output value, DataType type, std::vector<NodeId> controls = {});
  /// Output 0 is live if `condition` is false, and output 1 if it is true.
  NodeId addSwitch(Output value, DataType type, Output condition,
                   std::vector<NodeId> controls = {});

  /// The copies keep their names where those are free. They are all dead if `pivot` and the
  /// arguments are.
  Piece copy(const Function& function, std::span<const Output> arguments, NodeId pivot);

  /// Takes the results of the one piece that is live, once it is done.
  Piece join(std::span<const Piece> alternatives, std::span<const DataType> types);

 private:
  Piece copyLoop(const Node& loop, const Function& condition, const Function& body);
  Piece copyBranches(const Node& choice, std::span<const std::string> branches, bool isCase);
  NodeId merge(std::vector<Output> inputs, DataType type);

  Graph& graph_;
  const Library& library_;
  UniqueNames& names_;
  std::string scope_, device_;
};

}  // namespace meshwright::tf
