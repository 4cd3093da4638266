// Small graphs for the tests of clustering, and what becomes of their nodes.
#pragma once

#include <gmock/gmock.h>

#include "tensorflow/clustering/assignment.h"
#include "tensorflow/clustering/options.h"

namespace meshwright::tf {

/// Nodes compute on floats unless told otherwise, and are named for their op and number.
class GraphBuilder {
 public:
  Output add(std::string op, std::vector<Output> inputs = {}, Attributes attributes = {});
  Output input(DataType type = DataType::Float);
  Output constant(std::vector<int64_t> dimensions, std::vector<int64_t> values,
                  DataType type = DataType::Int32);
  /// Returns the last of `length` Sins.
  Output chain(Output start, int length);
  /// Two nodes that no cluster takes.
  Output throughStrings(Output value);
  Output after(Output node, std::initializer_list<Output> controls);

  Output variable();
  Output read(Output handle);
  Output write(Output handle, Output value);

  /// The false and the true side.
  std::pair<Output, Output> branch(Output value, Output predicate);
  Output merge(std::vector<Output> values);

  struct Loop {
    std::vector<Output> merges, bodyInputs, exits;
  };
  /// Runs while the first value is less than itself. `close` takes what the body yields.
  Loop open(const std::string& frame, const std::vector<Output>& starts);
  void close(const Loop& loop, const std::vector<Output>& steps);
  Output invariant(const std::string& frame, Output value);

  Output argument(DataType type = DataType::Float);
  /// Turns what was built into a function of `library`.
  void define(Library& library, const std::string& name, const std::vector<Output>& results,
              DataType resultType = DataType::Float);
  Output call(const std::string& function, std::vector<Output> inputs);

  Node& operator[](Output value) { return module.graph.nodes[value.node]; }
  NodeId named(std::string_view name) const;

  /// Run marking alone, or all passes, and keep the assignment. A failure throws.
  void mark();
  void cluster();
  int clusterOf(Output value) const { return assignment.clusterOf[value.node]; }
  bool isOutside(Output value) const { return !assignment.isClustered(value.node); }
  bool together(Output a, Output b) const { return assignment.areTogether(a.node, b.node); }
  /// Whether both are clustered, and in different clusters.
  bool apart(Output a, Output b) const { return !isOutside(a) && !isOutside(b) && !together(a, b); }
  /// By cluster.
  std::vector<int> sizes() const;
  std::string why(Output value) const;

  Module module;
  ClusteringOptions options;
  Assignment assignment;

 private:
  std::vector<NodeId> arguments_;
};

class ClusteringTest : public testing::Test, public GraphBuilder {};

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

}  // namespace meshwright::tf
