#include "tensorflow/clustering/marking.h"

#include <algorithm>
#include <ranges>

#include <llvm/ADT/DenseMap.h>

#include "cluster/contracting_dag.h"
#include "tensorflow/clustering/candidates.h"
#include "tensorflow/clustering/deadness.h"
#include "tensorflow/clustering/handles.h"
#include "tensorflow/clustering/merge_rules.h"
#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/clustering/size_limits.h"

namespace meshwright::tf {
namespace {

using Edge = ContractingDag::Edge;

/// The graph without back edges. Each loop gains a node, numbered after the graph's own, that takes
/// what enters the loop and yields what leaves it, so that no cluster can reach around a loop.
std::optional<ContractingDag> acyclicFormOf(const Graph& graph, const Frames& frames) {
  const int size = static_cast<int>(graph.nodes.size());
  std::vector<Edge> edges;
  for (NodeId id = 0; id < size; ++id) {
    const int to = isEnter(graph.nodes[id]) ? size + frames.frameOf[id] : id;
    forEachProducer(graph.nodes[id], [&](NodeId producer) {
      const Node& node = graph.nodes[producer];
      if (startsBackEdges(node)) return;
      edges.emplace_back(isExit(node) ? size + frames.frameOf[producer] : producer, to);
    });
  }
  return ContractingDag::of(size + static_cast<int>(frames.frames.size()), edges);
}

NodeTraits traitsOf(const Module& module, const Frames& frames, const Handles& handles,
                    const ClusteringOptions& options) {
  const Graph& graph = module.graph;
  NodeTraits traits = {.liveness = livenessOf(graph, frames, options.fed),
                       .scopes = options.requestedOnly ? userScopes(graph) : pipelineScopes(graph)};
  Devices devices;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    traits.placements.push_back(devices.placementOf(graph.nodes[id], handles.usesResources(id)));
    traits.accesses.push_back(orderingAccessOf(graph.nodes[id], module.library));
  }
  return traits;
}

bool incrementsCounter(const Graph& graph, const Node& node) {
  if (node.op != "AssignAddVariableOp" && node.op != "AssignSubVariableOp") return false;
  if (node.inputs.size() != 2 || graph.nodes[node.inputs[1].node].op != "Const") return false;
  const Tensor* step = graph.nodes[node.inputs[1].node].attributes.lookup<Tensor>("value");
  return step && step->dimensions.empty() && step->integers();
}

class Sweeps {
 public:
  Sweeps(const Graph& graph, const Users& users, const NodeTraits& traits, ContractingDag dag,
         const std::vector<bool>& isCandidate, int maximumSize)
      : graph_(graph),
        users_(users),
        rules_(graph, users, traits, isCandidate, maximumSize),
        engine_(std::move(dag), rules_, unlimited_) {
    // Nearer consumers come first, since the paths to farther ones may lead through them.
    std::vector<llvm::SmallVector<NodeId, 2>> consumers(graph.nodes.size());
    const std::vector<NodeId> order = postOrder(graph);
    for (const NodeId id : order) {
      forEachProducer(graph.nodes[id], [&](NodeId producer) {
        if (!isCandidate[id] || !isCandidate[producer]) return;
        auto& known = consumers[producer];
        if (known.empty() || known.back() != id) known.push_back(id);
      });
    }
    for (const NodeId id : std::views::reverse(order)) {
      for (const NodeId consumer : consumers[id]) edges_.emplace_back(id, consumer);
    }
  }

  /// Fills in each candidate's cluster, as the number of a member, and what was refused.
  void run(const Handles& handles, Assignment& assignment) {
    // What lists join is all in one cluster or in none, so nothing else may take a part of it
    // first.
    sweep([&](NodeId from, NodeId to) { return handles.shareLists(from, to); });
    sweep([&](NodeId, NodeId to) { return isAlone(to) && isShapeConsumer(graph_.nodes[to]); });
    sweep([&](NodeId from, NodeId to) {
      return !(isAlone(to) && graph_.nodes[to].op == "NoOp" && users_.of(to).empty()) &&
             !(isAlone(from) && incrementsCounter(graph_, graph_.nodes[from]));
    });
    while (sweep([](NodeId, NodeId) { return true; })) continue;

    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      if (assignment.reasons[id].empty()) assignment.clusterOf[id] = engine_.clusterOf(id);
    }
    assignment.refusedMerges = std::move(refused_);
  }

 private:
  bool isAlone(NodeId id) const { return rules_.sizeOf(engine_.clusterOf(id)) == 1; }

  /// Returns whether anything merged.
  bool sweep(FunctionRef<bool(NodeId, NodeId)> wants) {
    bool changed = false;
    refused_.clear();
    // Many edges may join two clusters, and one attempt answers for all.
    llvm::DenseMap<Edge, size_t> tried;
    for (const auto [from, to] : edges_) {
      const Edge clusters = {engine_.clusterOf(from), engine_.clusterOf(to)};
      if (clusters.first == clusters.second || !wants(from, to)) continue;
      if (const auto earlier = tried.find(clusters); earlier != tried.end()) {
        const RefusedMerge like = refused_[earlier->second];
        refused_.push_back({from, to, like.reason, like.detour});
      } else if (engine_.merge(from, to)) {
        changed = true;
      } else {
        tried[clusters] = refused_.size();
        refused_.push_back(describeRefusal(from, to));
      }
    }
    return changed;
  }

  RefusedMerge describeRefusal(NodeId from, NodeId to) const {
    const llvm::StringRef reason = engine_.lastRefusal().reason;
    if (reason != kCycleRefusal) return {from, to, reason};
    const int detour = engine_.graph().detour();
    if (detour < std::ssize(graph_.nodes)) return {from, to, reason, detour};
    return {from, to, "a loop lies between them"};
  }

  const Graph& graph_;
  const Users& users_;
  MergeRules rules_;
  /// Candidates have spent the fuel, so merges are free.
  Fuel unlimited_;
  BasicClustering<ContractingDag> engine_;
  std::vector<Edge> edges_;
  std::vector<RefusedMerge> refused_;
};

}  // namespace

Result<Assignment> markClusters(const Module& module, const OpSignatures& signatures,
                                const ClusteringOptions& options) {
  const Graph& graph = module.graph;
  const Result<Frames> frames = findFrames(graph);
  if (!frames.ok()) return frames.status();
  const std::optional<ContractingDag> dag = acyclicFormOf(graph, *frames);
  if (!dag)
    return Status(StatusCode::InvalidArgument, "a loop or a node depends on its own result");
  const Users users(graph);
  const Handles handles(module, signatures, options.fetched);
  const NodeTraits traits = traitsOf(module, *frames, handles, options);

  std::vector<std::string> exclusions = screenCandidates(module, signatures, options);
  const auto exclude = [&](std::vector<Handles::Eviction> evictions) {
    for (auto& [node, reason] : evictions) exclusions[node] = std::move(reason);
    return !evictions.empty();
  };
  // Taking a node out of the middle of a cluster would make a cycle, so marking starts over.
  constexpr int kHopefulRounds = 3;
  for (int round = 1;; ++round) {
    exclude(handles.evictions([&](NodeId id) { return exclusions[id].empty() ? 0 : -1; }));
    Assignment assignment(graph.nodes.size());
    assignment.reasons = exclusions;
    std::vector<bool> isCandidate;
    isCandidate.reserve(exclusions.size());
    for (const std::string& exclusion : exclusions) isCandidate.push_back(exclusion.empty());
    Sweeps(graph, users, traits, *dag, isCandidate, options.maximumSize).run(handles, assignment);
    keepWorthwhileClusters(module, options.minimumSize, assignment);

    if (!exclude(handles.evictions([&](NodeId id) { return assignment.clusterOf[id]; }))) {
      return assignment;
    }
    for (NodeId id = 0; round == kHopefulRounds && id < std::ssize(graph.nodes); ++id) {
      if (!handles.isBound(id) || !exclusions[id].empty()) continue;
      exclusions[id] = "lists or resources kept crossing the boundaries of clusters";
    }
  }
}

}  // namespace meshwright::tf
