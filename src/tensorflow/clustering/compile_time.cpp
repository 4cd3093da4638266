#include "tensorflow/clustering/compile_time.h"

#include <algorithm>
#include <ranges>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/list_ops.h"

namespace meshwright::tf {

std::vector<bool> neededAtCompileTime(const Module& module, Support& support,
                                      FunctionRef<bool(NodeId, NodeId)> areTogether) {
  const Graph& graph = module.graph;
  std::vector<bool> needed(graph.nodes.size());
  const std::vector<NodeId> order = postOrder(graph);
  for (const NodeId id : std::views::reverse(order)) {
    const Node& node = graph.nodes[id];
    const auto isFollowed = [&](Output input) { return areTogether(input.node, id); };
    if (std::ranges::none_of(node.inputs, isFollowed)) continue;
    const bool passesOn = needed[id] && !isDecomposedListOp(node.op);
    const std::vector<InputUse> uses = support.inputUsesOf(graph, id);
    for (size_t i = 0; i < uses.size(); ++i) {
      const bool isNeeded = uses[i] == InputUse::Value || (passesOn && uses[i] == InputUse::Data);
      if (!isNeeded || !isFollowed(node.inputs[i])) continue;
      const NodeId producer = node.inputs[i].node;
      needed[producer] = !callSiteOf(graph.nodes[producer], module.library);
    }
  }
  return needed;
}

}  // namespace meshwright::tf
