#include "tensorflow/clustering/encapsulate.h"

#include <algorithm>
#include <numeric>

#include <llvm/ADT/SetVector.h>

#include "support/binary.h"
#include "tensorflow/clustering/devices.h"
#include "tensorflow/clustering/labels.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/lowering/support.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/resource_effects.h"

namespace meshwright::tf {
namespace {

/// Lists the nodes that a node must share a device with, as `loc:@name`.
constexpr const char* kColocation = "_class";

class Outliner {
 public:
  Outliner(const Module& module, const Assignment& assignment, const OpSignatures& signatures,
           const NameSet& fetched)
      : graph_(module.graph),
        library_(module.library),
        assignment_(assignment),
        signatures_(signatures),
        fetched_(fetched),
        users_(graph_),
        support_(library_),
        names_(library_) {}

  Result<Cluster> outlineCluster(int number, std::vector<NodeId> members) {
    Cluster cluster = {.number = number, .members = std::move(members)};
    cluster.device = launchDeviceOf(graph_, cluster.members);
    findInputs(cluster);
    findOutputs(cluster);
    for (const auto* values : {&cluster.inputs, &cluster.outputs}) {
      const auto untyped = std::ranges::find(*values, DataType::Invalid, &TypedOutput::type);
      if (untyped == values->end()) continue;
      const Node& node = graph_.nodes[untyped->output.node];
      return Status(StatusCode::InvalidArgument,
                    "the type of output " + std::to_string(untyped->output.index) + " of " +
                        quote(node.name) + ", a " + quote(node.op) + ", is unknown");
    }

    Region region = {
        .nodes = cluster.members, .arguments = cluster.inputs, .results = cluster.outputs};
    std::ranges::copy_if(cluster.members, std::back_inserter(region.controlResults),
                         [&](NodeId id) { return hasEffects(graph_.nodes[id]); });
    cluster.function = outline(graph_, region, names_.take(clusterName(number)));
    for (Node& node : cluster.function.body.nodes) {
      node.attributes.erase(kClusterLabel);
      node.attributes.erase(kColocation);
    }
    sortArguments(cluster);
    return cluster;
  }

 private:
  TypedOutput typed(Output value) const {
    return {value, signatures_.outputType(graph_.nodes[value.node], value.index, library_)};
  }

  bool hasEffects(const Node& node) const {
    return writes(accessOf(node, library_)) ||
           (callSiteOf(node, library_) && signatures_.isStateful(node, library_));
  }

  void findInputs(Cluster& cluster) const {
    std::set<Output> seen;
    llvm::SmallSetVector<NodeId, 8> controls;
    for (const NodeId id : cluster.members) {
      for (const Output input : graph_.nodes[id].inputs) {
        if (assignment_.areTogether(id, input.node) || !seen.insert(input).second) continue;
        cluster.inputs.push_back(typed(input));
      }
      for (const NodeId control : graph_.nodes[id].controls) {
        if (!assignment_.areTogether(id, control)) controls.insert(control);
      }
    }
    cluster.controls.assign(controls.begin(), controls.end());
  }

  void findOutputs(Cluster& cluster) const {
    for (const NodeId id : cluster.members) {
      std::set<int> indices;
      for (const Use& use : users_.of(id)) {
        if (!use.isControl() && !assignment_.areTogether(id, use.node)) indices.insert(use.output);
      }
      if (fetched_.contains(graph_.nodes[id].name)) {
        const auto types = signatures_.outputTypes(graph_.nodes[id], library_);
        for (int index = 0; types && index < std::ssize(*types); ++index) indices.insert(index);
      }
      for (const int index : indices) cluster.outputs.push_back(typed({id, index}));
    }
  }

  void sortArguments(Cluster& cluster) {
    enum class Group { Constant, Tensor, Resource };
    const std::vector<bool> isConstant = support_.compileTimeArgumentsOf(cluster.function);
    const std::vector<TypedOutput> inputs = cluster.inputs;
    const std::vector<NodeId> arguments = cluster.function.arguments;
    const auto groupOf = [&](size_t position) {
      if (inputs[position].type == DataType::Resource) return Group::Resource;
      return isConstant[position] ? Group::Constant : Group::Tensor;
    };
    std::vector<size_t> order(inputs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {},
                      [&](size_t position) { return std::pair(groupOf(position), position); });
    for (int64_t position = 0; position < std::ssize(order); ++position) {
      const size_t former = order[position];
      cluster.inputs[position] = inputs[former];
      cluster.function.arguments[position] = arguments[former];
      cluster.function.body.nodes[arguments[former]].attributes["index"] = position;
      cluster.constantCount += groupOf(former) == Group::Constant;
      cluster.resourceCount += groupOf(former) == Group::Resource;
    }
  }

  const Graph& graph_;
  const Library& library_;
  const Assignment& assignment_;
  const OpSignatures& signatures_;
  const NameSet& fetched_;
  const Users users_;
  Support support_;
  UniqueNames names_;
};

std::vector<DataType> typesOf(std::span<const TypedOutput> values) {
  std::vector<DataType> types(values.size());
  std::ranges::transform(values, types.begin(), &TypedOutput::type);
  return types;
}

/// What takes the name of a member. It still reads the member's outputs.
Node standInFor(const Node& member, NodeId launch, std::span<const TypedOutput> outputs) {
  Node standIn = {.name = member.name, .op = "NoOp", .controls = {launch}, .device = member.device};
  if (outputs.empty()) return standIn;
  standIn.op = "IdentityN";
  standIn.attributes["T"] = typesOf(outputs);
  for (const TypedOutput& value : outputs) standIn.inputs.push_back(value.output);
  return standIn;
}

void forgetColocationWithAbsentNodes(Graph& graph) {
  std::optional<NameSet> present;
  for (Node& node : graph.nodes) {
    auto groups = node.attributes.get<std::vector<std::string>>(kColocation);
    if (groups.empty()) continue;
    if (!present) {
      present.emplace();
      for (const Node& other : graph.nodes) present->insert("loc:@" + other.name);
    }
    std::erase_if(groups, [&](const std::string& group) { return !present->contains(group); });
    node.attributes.erase(kColocation);
    if (!groups.empty()) node.attributes[kColocation] = std::move(groups);
  }
}

}  // namespace

Result<std::vector<Cluster>> outlineClusters(const Module& module, const Assignment& assignment,
                                             const OpSignatures& signatures,
                                             const NameSet& fetched) {
  std::map<int, std::vector<NodeId>> members;
  for (const NodeId id : postOrder(module.graph)) {
    if (assignment.isClustered(id)) members[assignment.clusterOf[id]].push_back(id);
  }
  Outliner outliner(module, assignment, signatures, fetched);
  std::vector<Cluster> clusters;
  for (auto& [number, nodes] : members) {
    Result<Cluster> cluster = outliner.outlineCluster(number, std::move(nodes));
    if (!cluster.ok()) return within(clusterName(number), cluster.status());
    clusters.push_back(*std::move(cluster));
  }
  return clusters;
}

Status replaceClusters(Graph& graph, std::span<const Cluster> clusters,
                       FunctionRef<Node(const Cluster&)> launchOf, const NameSet& fetched,
                       const NameSet& preserved) {
  UniqueNames names(graph);
  std::vector<bool> removed(graph.nodes.size());
  std::map<Output, Output> results;
  std::unordered_map<NodeId, NodeId> launches;
  for (const Cluster& cluster : clusters) {
    Node node = launchOf(cluster);
    node.name = names.take(node.name.empty() ? clusterName(cluster.number) : node.name);
    node.controls = cluster.controls;
    node.inputs.clear();
    for (const TypedOutput& input : cluster.inputs) node.inputs.push_back(input.output);
    const NodeId launch = graph.add(std::move(node));

    std::map<NodeId, std::vector<TypedOutput>> fetchedOutputs;
    for (int index = 0; index < std::ssize(cluster.outputs); ++index) {
      const TypedOutput& value = cluster.outputs[index];
      results[value.output] = {launch, index};
      if (!fetched.contains(graph.nodes[value.output.node].name)) continue;
      fetchedOutputs[value.output.node].push_back(value);
    }
    for (const NodeId id : cluster.members) {
      launches[id] = launch;
      Node& member = graph.nodes[id];
      removed[id] = !fetched.contains(member.name) && !preserved.contains(member.name);
      member = removed[id] ? Node() : standInFor(member, launch, fetchedOutputs[id]);
    }
  }

  for (Node& node : graph.nodes) {
    for (Output& input : node.inputs) {
      if (const auto result = results.find(input); result != results.end()) input = result->second;
    }
    llvm::SmallSetVector<NodeId, 8> controls;
    for (const NodeId control : node.controls) {
      const auto launch = launches.find(control);
      controls.insert(launch == launches.end() ? control : launch->second);
    }
    node.controls.assign(controls.begin(), controls.end());
  }
  removeNodes(graph, removed);
  forgetColocationWithAbsentNodes(graph);
  return checkAcyclic(graph);
}

Status encapsulate(Module& module, const Assignment& assignment, const OpSignatures& signatures,
                   const NameSet& fetched) {
  Result<std::vector<Cluster>> clusters = outlineClusters(module, assignment, signatures, fetched);
  if (!clusters.ok()) return clusters.status();
  const auto callOf = [](const Cluster& cluster) {
    return Node{.op = "StatefulPartitionedCall",
                .attributes = {{"f", Callee{cluster.function.name}},
                               {"Tin", typesOf(cluster.inputs)},
                               {"Tout", typesOf(cluster.outputs)}},
                .device = cluster.device};
  };
  if (Status status = replaceClusters(module.graph, *clusters, callOf, fetched); !status.ok()) {
    return status;
  }
  for (Cluster& cluster : *clusters) {
    const std::string name = cluster.function.name;
    module.library.emplace(name, std::move(cluster.function));
  }
  return {};
}

}  // namespace meshwright::tf
