#include "tensorflow/plugin/rewrite.h"

#include <algorithm>
#include <atomic>

#include "tensorflow/plugin/guard.h"
#include "tensorflow/plugin/partition.h"

namespace meshwright::tf {
namespace {

/// A session keeps the kernels of stateful nodes by name, across all the graphs that it derives.
std::string freshClusterName() {
  static std::atomic<int> next = 0;
  return clusterName(next++);
}

/// A function's values enter and leave through nodes of their own. A session may feed any node.
void noteBoundary(const Graph& graph, const RewriteRequest& request, ClusteringOptions& options) {
  const auto marksFunction = [](const Node& node) {
    return node.op == "_Arg" || node.op == "_Retval";
  };
  if (std::ranges::any_of(graph.nodes, marksFunction)) return;
  // TensorFlow does not tell which of the preserved nodes are fed, and one that is fetched may be.
  const Users users(graph);
  options.targets.emplace();
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    if (!request.preserved.contains(node.name)) continue;
    const bool isFetched = request.fetched.contains(node.name);
    (isFetched && users.of(id).empty() ? options.fetched : options.fed).insert(node.name);
    if (!isFetched) continue;
    forEachProducer(node, [&](NodeId input) { options.targets->insert(graph.nodes[input].name); });
  }
}

std::vector<std::string> inputNamesOf(const Cluster& cluster, const Graph& graph) {
  std::vector<std::string> names;
  for (const TypedOutput& input : cluster.inputs) {
    const Node& producer = graph.nodes[input.output.node];
    const std::string index = input.output.index ? ":" + std::to_string(input.output.index) : "";
    names.push_back(producer.name + index);
  }
  return names;
}

/// The function and those that it reaches.
Library libraryOf(const Function& function, const Library& library) {
  Library reached = {{function.name, function}};
  for (std::vector<const Function*> open = {&function}; !open.empty();) {
    const Function* caller = open.back();
    open.pop_back();
    for (const Node& node : caller->body.nodes) {
      for (const std::string_view name : calleesInAttributes(node)) {
        const Function& callee = library.at(std::string(name));
        if (reached.emplace(name, callee).second) open.push_back(&callee);
      }
    }
  }
  return reached;
}

OpCounts countOps(const Library& library) {
  OpCounts counts;
  for (const auto& [name, function] : library) {
    for (const Node& node : function.body.nodes) {
      if (!isPlumbing(node.op)) ++counts[node.op];
    }
  }
  return counts;
}

/// Returns what each cluster holds, by name.
Result<std::vector<std::pair<std::string, OpCounts>>> placeLaunches(Partition& parts,
                                                                    const OpSignatures& signatures,
                                                                    const NameSet& fetched,
                                                                    const NameSet& preserved) {
  Graph& graph = parts.module.graph;
  std::map<std::string, GuardedCluster> guarded;
  std::vector<std::pair<std::string, OpCounts>> contents;
  for (size_t i = 0; i < parts.clusters.size(); ++i) {
    Function& function = parts.clusters[i].function;
    function.name = freshClusterName();
    function.attributes[kInputNamesAttribute] = inputNamesOf(parts.clusters[i], graph);
    const Module alone = {.library = libraryOf(function, parts.module.library)};
    Result<std::string> encoded = writeGraphDef(alone, signatures);
    if (!encoded.ok()) return encoded.status();
    guarded.emplace(function.name, GuardedCluster{function, parts.plans[i], *std::move(encoded)});
    contents.emplace_back(function.name, countOps(alone.library));
  }

  const auto callOf = [](const Cluster& cluster) {
    return Node{.name = "meshwright/" + cluster.function.name,
                .op = kLaunchOp,
                .attributes = {{kClusterAttribute, cluster.function.name}},
                .device = cluster.device};
  };
  if (Status status = replaceClusters(graph, parts.clusters, callOf, fetched, preserved);
      !status.ok())
    return status;
  UniqueNames names(graph);
  for (NodeId id = 0, end = static_cast<NodeId>(graph.nodes.size()); id < end; ++id) {
    if (graph.nodes[id].op != kLaunchOp) continue;
    auto& cluster = guarded.at(graph.nodes[id].attributes.get<std::string>(kClusterAttribute));
    expandLaunch(graph, id, std::move(cluster), parts.module.library, names);
  }
  return contents;
}

}  // namespace

Result<std::optional<std::string>> rewriteGraph(const RewriteRequest& request,
                                                ClusteringOptions options, Ledger& ledger) {
  const std::optional<std::string> unchanged;
  OpSignatures signatures;
  Result<Module> module = readGraphDef(request.graphDef, "the graph", signatures, request.lookUp);
  if (!module.ok()) return module.status();
  const auto forbids = [](const Node& node) { return node.op == kLaunchOp || node.device.empty(); };
  if (std::ranges::any_of(module->graph.nodes, forbids)) return unchanged;

  options.cpuOnly = true;
  noteBoundary(module->graph, request, options);
  Result<Partition> parts = partition(*module, signatures, options, request.preserved);
  if (!parts.ok()) return parts.status();
  for (const LeftNode& node : parts->left) ledger.noteLeft(node);
  if (parts->clusters.empty()) return unchanged;

  auto contents = placeLaunches(*parts, signatures, options.fetched, request.preserved);
  if (!contents.ok()) return contents.status();
  parts->module.library = std::move(module->library);
  Result<std::string> written = writeGraphDef(parts->module, signatures);
  if (!written.ok()) return written.status();
  for (auto& [name, ops] : *contents) ledger.cluster(name).setOps(std::move(ops));
  return std::optional(*std::move(written));
}

}  // namespace meshwright::tf
