#include "tensorflow/passes/rebuild_control_flow.h"

#include <algorithm>

#include "support/function_ref.h"
#include "tensorflow/passes/dataflow_ops.h"
#include "tensorflow/passes/rebuild_round.h"
#include "tensorflow/passes/verify_calls.h"

namespace meshwright::tf {
namespace {

/// A round takes off one level of nesting, and deeper calls than this cannot be compiled.
constexpr int kMaxRounds = 2 * kMaxCallDepth;

RebuildReport rebuild(Graph& graph, Library& library, const RebuildOptions& options,
                      FunctionRef<void(const std::vector<bool>&)> remove) {
  RebuildReport report;
  for (int rounds = 0; std::ranges::any_of(graph.nodes, isDataflowControl); ++rounds) {
    Result<Frames> frames = findFrames(graph);
    if (const Status status = frames.ok() ? checkAcyclic(graph) : frames.status(); !status.ok()) {
      report.refusals = {status.message()};
      break;
    }
    RebuildRound round(graph, library, options, *std::move(frames));
    // A loop in a branch must go before the conditional can, and a conditional in a loop holds up
    // only that loop.
    const int loops = rounds < kMaxRounds ? rebuildLoops(round) : 0;
    const int conditionals = rounds < kMaxRounds && loops == 0 ? rebuildConditionals(round) : 0;
    if (loops + conditionals == 0) {
      report.refusals = std::move(round.refusals);
      const auto left = std::ranges::find_if(graph.nodes, isDataflowControl) - graph.nodes.begin();
      if (report.refusals.empty()) report.refusals = {round.checkMovable(left).message()};
      break;
    }
    report.loops += loops;
    report.conditionals += conditionals;
    remove(round.garbage());
  }
  return report;
}

}  // namespace

RebuildReport rebuildControlFlow(Graph& graph, Library& library, const RebuildOptions& options) {
  return rebuild(graph, library, options,
                 [&](const std::vector<bool>& garbage) { removeNodes(graph, garbage); });
}

RebuildReport rebuildControlFlow(Function& function, Library& library) {
  if (std::ranges::none_of(function.body.nodes, isDataflowControl)) return {};
  RebuildOptions options;
  for (const NodeId id : function.controlResults)
    options.preserved.insert(function.body.nodes[id].name);
  // TensorFlow 1 leaves pivots that nothing uses, and they would keep their Switches alive.
  prune(function);
  return rebuild(function.body, library, options,
                 [&](const std::vector<bool>& garbage) { removeNodes(function, garbage); });
}

}  // namespace meshwright::tf
