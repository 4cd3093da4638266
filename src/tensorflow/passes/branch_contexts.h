// Which branches of which conditionals each value is in. It is live when all of them are taken.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

struct Branch {
  Output predicate;
  int taken = 0, count = 0;

  auto operator<=>(const Branch&) const = default;
};

/// Sorted. What has no such form, as after a Merge of unrelated values, is a branch of its own.
using BranchContext = std::vector<Branch>;

/// The Switches of loops do not count.
class BranchContexts {
 public:
  explicit BranchContexts(const Graph& graph);

  const BranchContext& of(NodeId node) const { return *contexts_[node]; }
  BranchContext of(Output output) const;
  /// The branch that an output of a conditional's Switch opens.
  std::optional<Branch> openedBy(Output output) const;
  /// For each Merge that ends a conditional, the branch of each input. The inputs then differ in
  /// nothing else, and cover all the branches.
  const std::map<NodeId, std::vector<Branch>>& joins() const { return joins_; }

 private:
  std::optional<BranchContext> contextOfMerge(NodeId id, const Node& merge);

  /// Nodes share equal contexts.
  std::set<BranchContext> distinct_;
  std::vector<const BranchContext*> contexts_;
  std::map<NodeId, Branch> switches_;
  std::map<NodeId, std::vector<Branch>> joins_;
};

}  // namespace meshwright::tf
