// Whether a loop is worth rebuilding shows only once it is clustered, and whether a cluster can be
// launched only once it is outlined. So we try, rule out the nodes that spoiled the attempt, and
// start again from the original graph. Most graphs need one attempt.
#include "tensorflow/plugin/partition.h"

#include <algorithm>

#include "tensorflow/clustering/auto_cluster.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/lowering/support.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/rebuild_control_flow.h"

namespace meshwright::tf {
namespace {

class Partitioner {
 public:
  Partitioner(const Module& module, const OpSignatures& signatures,
              const ClusteringOptions& options, const NameSet& preserved)
      : original_(module), signatures_(signatures), options_(options), preserved_(preserved) {
    for (const Node& node : module.graph.nodes) {
      if (callSiteOf(node, module.library)) {
        excluded_[node.name] = "TensorFlow does not show plugins the function that it calls";
      } else if (node.op == "VarHandleOp" || node.op == "VarIsInitializedOp") {
        excluded_[node.name] = "only TensorFlow knows which variables exist";
      }
    }
  }

  Result<Partition> run() && {
    const Fuel fuel = options_.fuel ? *options_.fuel : Fuel();
    while (true) {
      if (options_.fuel) *options_.fuel = fuel;
      const size_t ruledOut = excluded_.size() + unrebuilt_.size();
      spoiled_ = false;
      Result<Partition> result = attempt();
      if (!result.ok() || !spoiled_) return result;
      if (excluded_.size() + unrebuilt_.size() > ruledOut) continue;
      if (!std::exchange(rebuilds_, false))
        return Status(StatusCode::Internal, "no clustering of the graph can be launched");
    }
  }

 private:
  Result<Partition> attempt() {
    Partition result = {original_};
    Module& module = result.module;
    if (rebuilds_) rebuild(module);

    const Result<Assignment> assignment = assign(module);
    if (!assignment.ok()) return assignment.status();
    for (NodeId id = 0; id < std::ssize(module.graph.nodes); ++id) {
      const Node& node = module.graph.nodes[id];
      if (assignment->isClustered(id) || isPlumbing(node.op)) continue;
      const auto excluded = excluded_.find(node.name);
      const bool isExcluded = excluded != excluded_.end();
      if (!isExcluded) keepAsDataflow(node, module.library);
      result.left.push_back(
          {node.name, node.op, isExcluded ? excluded->second : assignment->reasons[id]});
    }
    if (spoiled_) return result;

    auto clusters = outlineClusters(module, *assignment, signatures_, options_.fetched);
    if (!clusters.ok()) return clusters.status();
    result.clusters = *std::move(clusters);
    for (const Cluster& cluster : result.clusters) {
      Result<LaunchPlan> plan = planLaunch(cluster.function, module.library);
      if (plan.ok()) {
        result.plans.push_back(*std::move(plan));
      } else {
        ruleOut(cluster, module, "its cluster cannot be compiled: " + plan.status().message());
      }
    }
    return result;
  }

  /// The excluded nodes opt out for as long as it takes.
  Result<Assignment> assign(Module& module) const {
    std::vector<std::pair<NodeId, Attributes>> saved;
    for (NodeId id = 0; id < std::ssize(module.graph.nodes); ++id) {
      Node& node = module.graph.nodes[id];
      if (!excluded_.contains(node.name)) continue;
      saved.emplace_back(id, node.attributes);
      node.attributes["_XlaCompile"] = false;
    }
    Result<Assignment> assignment = autoCluster(module, signatures_, options_);
    for (auto& [id, attributes] : saved) module.graph.nodes[id].attributes = std::move(attributes);
    return assignment;
  }

  void rebuild(Module& module) const {
    Support support(module.library);
    const auto admits = [&](const Graph& graph, NodeId id, const Library&) {
      const Node& node = graph.nodes[id];
      return !excluded_.contains(node.name) && !unrebuilt_.contains(node.name) &&
             !support.refusalOf(node);
    };
    rebuildControlFlow(module.graph, module.library, {preserved_, admits});
  }

  /// If the node is a loop or conditional that we rebuilt, the next attempt will not. Those inside
  /// it get their own chance.
  bool keepAsDataflow(const Node& node, const Library& library) {
    const std::optional<CallSite> call = callSiteOf(node, library);
    if (!call) return false;
    for (const std::string& callee : call->callees) {
      for (const Node& inner : library.at(callee).body.nodes) {
        if (!inner.inputs.empty() && inner.op != "_Retval") unrebuilt_.insert(inner.name);
      }
    }
    return spoiled_ = true;
  }

  /// Gives up as little as may help: queries of a shape that leave a variable's type untold, or
  /// else control flow, or else the whole cluster.
  void ruleOut(const Cluster& cluster, const Module& module, const std::string& reason) {
    spoiled_ = true;
    const auto anyMember = [&](const auto& isRuledOut) {
      return std::ranges::count_if(cluster.members, [&](NodeId member) {
               return isRuledOut(module.graph.nodes[member]);
             }) > 0;
    };
    const auto exclude = [&](const Node& node) {
      return excluded_.emplace(node.name, reason).second;
    };
    if (anyMember([&](const Node& node) { return node.op == "VariableShape" && exclude(node); }))
      return;
    if (anyMember([&](const Node& node) { return keepAsDataflow(node, module.library); })) return;
    anyMember(exclude);
  }

  const Module& original_;
  const OpSignatures& signatures_;
  const ClusteringOptions& options_;
  const NameSet& preserved_;
  /// The nodes that may not be clustered, and why.
  std::map<std::string, std::string> excluded_;
  /// The nodes whose loop or conditional may not be rebuilt.
  NameSet unrebuilt_;
  bool rebuilds_ = true, spoiled_ = false;
};

}  // namespace

bool isPlumbing(std::string_view op) {
  static constexpr std::string_view kOps[] = {
      "Const", "Enter",         "Exit", "Identity",    "IdentityN", "Merge",   "Switch",
      "_Arg",  "NextIteration", "NoOp", "Placeholder", "_Retval",   "_SwitchN"};
  return std::ranges::find(kOps, op) != std::end(kOps);
}

Result<Partition> partition(const Module& module, const OpSignatures& signatures,
                            const ClusteringOptions& options, const NameSet& preserved) {
  return Partitioner(module, signatures, options, preserved).run();
}

}  // namespace meshwright::tf
