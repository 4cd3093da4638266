// Turns Switch and Merge back into functional While and If, innermost first.
//
//   Enter(x) -> Merge -> Switch(LoopCond(c)) -> Exit        While(x), cond = c, body = f
//                 ^         `-> f -> NextIteration
//                 `-----------------------'
//
// Whatever cannot be rebuilt stays as it was.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

struct RebuildOptions {
  /// The nodes that are fed or fetched, which must go on existing under their names.
  std::set<std::string, std::less<>> preserved;
  /// If set, a loop or conditional is rebuilt only if this accepts all its nodes, apart from
  /// Switch, Merge, Enter, Exit, NextIteration and LoopCond. Inner ones appear as While and If,
  /// with their functions in the library.
  std::function<bool(const Graph&, NodeId, const Library&)> admits;
};

struct RebuildReport {
  int loops = 0, conditionals = 0;
  /// Why each of the others stayed.
  std::vector<std::string> refusals;
};

/// Adds the new functions to `library`. Nodes are renumbered if anything is rebuilt. An Exit, or
/// the Merge of a conditional, lives on as an Identity of the same name.
RebuildReport rebuildControlFlow(Graph& graph, Library& library,
                                 const RebuildOptions& options = {});
RebuildReport rebuildControlFlow(Function& function, Library& library);

}  // namespace meshwright::tf
