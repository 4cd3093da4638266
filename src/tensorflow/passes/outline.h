// Copies a set of nodes into a function of its own.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

struct TypedOutput {
  Output output;
  DataType type = DataType::Invalid;
};

struct Region {
  std::vector<NodeId> nodes;
  /// Every value from outside that the nodes or the results use, in the order wanted. Constants
  /// may be left out, and are then copied in.
  std::vector<TypedOutput> arguments;
  std::vector<TypedOutput> results;
  /// The nodes that must run even though no result needs them.
  std::vector<NodeId> controlResults;
  /// Values to be read in place of others, which are then not needed. They may chain.
  std::map<Output, Output> substitutes;
};

/// Nodes keep their names, and the control edges among them. Those from outside are dropped: they
/// belong on the caller. Takes time in proportion to the region, not to the graph.
Function outline(const Graph& graph, const Region& region, std::string name);

/// A name like `stem` that TensorFlow accepts for a function and `library` does not hold.
std::string uniqueFunctionName(const Library& library, std::string_view stem);

}  // namespace meshwright::tf
