// What a user may choose about auto-clustering.
#pragma once

#include <limits>
#include <optional>
#include <set>
#include <string>

#include "ir/pass_context.h"
#include "tensorflow/passes/policies.h"

namespace meshwright::tf {

using NameSet = std::set<std::string, std::less<>>;

struct ClusteringOptions {
  /// Counts the nodes besides Const and Identity.
  int minimumSize = 4;
  /// Counts every node.
  int maximumSize = std::numeric_limits<int>::max();
  /// Each node that is admitted spends one unit. Unlimited if null.
  Fuel* fuel = nullptr;

  Policy policy = Policy::Everything;
  /// If not empty, the only ops that may be clustered, in callees too.
  NameSet allowedOps;
  NameSet deniedOps;
  /// Whether to cluster only what `_XlaCompile=true` asks for, within the user's `_XlaScope`s.
  bool requestedOnly = false;
  /// Whether to leave out the nodes that are placed on other devices.
  bool cpuOnly = false;

  /// The nodes whose outputs the caller may replace. They stay outside, as they are.
  NameSet fed;
  /// The nodes whose outputs the caller reads. If one is clustered, they are results of the
  /// cluster.
  NameSet fetched;
  /// The other nodes that the caller runs. If absent, it runs all that have no users. What none of
  /// them needs stays outside, or else it would run with the rest of its cluster.
  std::optional<NameSet> targets;
};

}  // namespace meshwright::tf
