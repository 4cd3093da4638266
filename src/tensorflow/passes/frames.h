// Which loop each node of a graph runs in.
#pragma once

#include <string>
#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

struct Frames {
  struct Frame {
    std::string name;
    /// -1 for the root.
    int parent = -1;
  };

  static constexpr int kRoot = 0;

  /// Each comes after its parent.
  std::vector<Frame> frames;
  /// By node. Both an Enter and an Exit belong to their loop's frame.
  std::vector<int> frameOf;
};

/// Fails, naming the node, if one takes inputs from two frames or leaves the root.
Result<Frames> findFrames(const Graph& graph);

}  // namespace meshwright::tf
