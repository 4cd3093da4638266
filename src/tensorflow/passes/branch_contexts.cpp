#include "tensorflow/passes/branch_contexts.h"

#include <algorithm>
#include <iterator>

#include "tensorflow/passes/dataflow_ops.h"
#include "tensorflow/passes/verify_calls.h"

namespace meshwright::tf {
namespace {

void add(BranchContext& context, const BranchContext& more) {
  if (more.empty()) return;
  BranchContext both;
  std::ranges::set_union(context, more, std::back_inserter(both));
  context = std::move(both);
}

}  // namespace

BranchContexts::BranchContexts(const Graph& graph)
    : distinct_{{}}, contexts_(graph.nodes.size(), &*distinct_.begin()) {
  const auto isBackEdge = [&](Output input) { return startsBackEdges(graph.nodes[input.node]); };
  for (const NodeId id : postOrder(graph)) {
    const Node& node = graph.nodes[id];
    std::optional<BranchContext> context;
    if (isMerge(node) && std::ranges::none_of(node.inputs, isBackEdge)) {
      context = contextOfMerge(id, node);
    } else {
      context.emplace();
      for (const Output input : node.inputs) {
        if (!isBackEdge(input)) add(*context, of(input));
      }
      for (const NodeId control : node.controls) add(*context, of(control));
    }
    if (!context || context->size() > kMaxCallDepth) context = {Branch{{id, -1}}};
    contexts_[id] = &*distinct_.insert(*std::move(context)).first;

    if (!isSwitch(node) || node.inputs.size() != 2) continue;
    const Output predicate = behindIdentities(graph, node.inputs[1]);
    if (graph.nodes[predicate.node].op == "LoopCond") continue;
    const int64_t count = node.op == "_SwitchN" ? node.attributes.get<int64_t>("num_outs") : 2;
    switches_[id] = {predicate, 0, static_cast<int>(count)};
  }
}

std::optional<Branch> BranchContexts::openedBy(Output output) const {
  const auto found = switches_.find(output.node);
  if (found == switches_.end()) return std::nullopt;
  return Branch{found->second.predicate, output.index, found->second.count};
}

BranchContext BranchContexts::of(Output output) const {
  BranchContext context = of(output.node);
  if (const std::optional<Branch> branch = openedBy(output)) add(context, {*branch});
  return context;
}

std::optional<BranchContext> BranchContexts::contextOfMerge(NodeId id, const Node& merge) {
  if (merge.inputs.size() < 2) return std::nullopt;
  BranchContext common;
  std::ranges::set_intersection(of(merge.inputs[0]), of(merge.inputs[1]),
                                std::back_inserter(common));
  std::vector<Branch> branches;
  std::set<int> taken;
  for (const Output input : merge.inputs) {
    const BranchContext context = of(input);
    const size_t earlier = branches.size();
    std::ranges::set_difference(context, common, std::back_inserter(branches));
    if (context.size() != common.size() + 1 || branches.size() != earlier + 1) return std::nullopt;
    const Branch& branch = branches.back();
    if (branch.predicate != branches[0].predicate || branch.count != std::ssize(merge.inputs) ||
        branch.taken >= branch.count || !taken.insert(branch.taken).second) {
      return std::nullopt;
    }
  }
  joins_[id] = std::move(branches);
  return common;
}

}  // namespace meshwright::tf
