// Which cluster each node is in, and why.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// An edge between two candidates that was not contracted.
struct RefusedMerge {
  NodeId producer = 0, consumer = 0;
  std::string_view reason;
  /// If the merge would have made a cycle: a node on the other path between the two. Otherwise -1.
  NodeId detour = -1;
};

struct Assignment {
  static constexpr int kOutside = -1;

  explicit Assignment(size_t nodes = 0) : clusterOf(nodes, kOutside), reasons(nodes) {}

  bool isClustered(NodeId node) const { return clusterOf[node] != kOutside; }
  bool areTogether(NodeId a, NodeId b) const {
    return isClustered(a) && clusterOf[a] == clusterOf[b];
  }

  void place(NodeId node, int cluster, std::string reason) {
    if (std::cmp_greater_equal(node, clusterOf.size())) {
      clusterOf.resize(node + 1, kOutside);
      reasons.resize(node + 1);
    }
    clusterOf[node] = cluster;
    reasons[node] = std::move(reason);
  }
  void leaveOut(NodeId node, std::string reason) { place(node, kOutside, std::move(reason)); }

  /// By node: the N of its `cluster_N`. The numbers may have gaps.
  std::vector<int> clusterOf;
  /// By node: a clause that says why it is outside. For a member, it is empty unless there is more
  /// to say than that the node was a candidate and its cluster large enough.
  std::vector<std::string> reasons;
  std::vector<RefusedMerge> refusedMerges;
};

inline std::string clusterName(int cluster) { return "cluster_" + std::to_string(cluster); }

}  // namespace meshwright::tf
