#include <algorithm>
#include <iostream>

#include <llvm/ADT/StringExtras.h>

#include "cli/commands.h"
#include "cli/program_file.h"
#include "support/binary.h"
#include "tensorflow/clustering/auto_cluster.h"
#include "tensorflow/clustering/encapsulate.h"
#include "tensorflow/clustering/inline_calls.h"
#include "tensorflow/clustering/labels.h"
#include "tensorflow/clustering/report.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/formats/saved_model.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/verify_module.h"

namespace meshwright::cli {
namespace {

struct Flags {
  Flag why = {.name = "why",
              .value = "NODE",
              .help = "Say why a node is in or out, instead of printing the summary",
              .repeats = true};
  Flag minimum = {
      .name = "min-size",
      .value = "N",
      .help = "The fewest nodes of a cluster, besides Const and Identity. The default is 4"};
  Flag maximum = {.name = "max-size", .value = "N", .help = "The most nodes of a cluster"};
  Flag allow = {
      .name = "allow", .value = "OP,...", .help = "Cluster only these ops", .repeats = true};
  Flag deny = {
      .name = "deny", .value = "OP,...", .help = "Never cluster these ops", .repeats = true};
  Flag policy = {.name = "policy",
                 .value = "NAME",
                 .help = "Which ops to cluster: 'everything', the default, or 'elementwise'"};
  Flag requested = {.name = "requested-only",
                    .help = "Cluster only nodes with _XlaCompile=true, within each _XlaScope"};
  Flag signature = {.name = "signature",
                    .value = "NAME",
                    .help = "The SavedModel's signature. The default is 'serving_default'"};
  Flag feed = {.name = "feed",
               .value = "NODE,...",
               .help = "Nodes that will be fed, which stay outside",
               .repeats = true};
  Flag fetch = {.name = "fetch",
                .value = "NODE,...",
                .help = "Nodes that will be fetched, which keep their names when encapsulated",
                .repeats = true};
  Flag marked = {.name = "marked",
                 .value = "FILE.pb",
                 .help = "Write the graph, with an _XlaCluster attribute on each clustered node"};
  Flag encapsulated = {.name = "encapsulated",
                       .value = "FILE.pb",
                       .help = "Write the graph, with a call of a function for each cluster"};
};

tf::NameSet namesIn(const Invocation& invocation, const Flag& flag) {
  tf::NameSet names;
  for (const std::string& list : invocation.valuesOf(flag)) {
    for (const llvm::StringRef name : llvm::split(list, ',')) {
      if (!name.trim().empty()) names.emplace(name.trim());
    }
  }
  return names;
}

Result<tf::ClusteringOptions> optionsOf(const Invocation& invocation, const Flags& flags) {
  tf::ClusteringOptions options = {.allowedOps = namesIn(invocation, flags.allow),
                                   .deniedOps = namesIn(invocation, flags.deny),
                                   .requestedOnly = invocation.has(flags.requested)};
  const Result<int64_t> minimum =
      invocation.integer(flags.minimum, 0, INT_MAX, options.minimumSize);
  if (!minimum.ok()) return minimum.status();
  const Result<int64_t> maximum =
      invocation.integer(flags.maximum, 1, INT_MAX, options.maximumSize);
  if (!maximum.ok()) return maximum.status();
  options.minimumSize = static_cast<int>(*minimum);
  options.maximumSize = static_cast<int>(*maximum);
  for (const std::string& name : invocation.valuesOf(flags.policy)) {
    const Result<tf::Policy> policy = tf::parsePolicy(name);
    if (!policy.ok()) return within("--policy", policy.status());
    options.policy = *policy;
  }
  return options;
}

/// `name` may be that of a tensor, and may leave out leading scopes if only one node ends so.
Result<tf::Output> findOutput(const tf::Graph& graph, const std::string& name) {
  auto [stem, digits] = llvm::StringRef(name).rsplit(':');
  int index = 0;
  if (!llvm::to_integer(digits, index, 10) || index < 0) stem = name;
  const std::string ending = "/" + stem.str();
  std::vector<tf::NodeId> matches;
  for (tf::NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (graph.nodes[id].name == stem) return tf::Output{id, index};
    if (graph.nodes[id].name.ends_with(ending)) matches.push_back(id);
  }
  if (matches.size() == 1) return tf::Output{matches.front(), index};
  if (!matches.empty()) {
    return Status(StatusCode::InvalidArgument, std::to_string(matches.size()) + " nodes end in " +
                                                   quote(name) + ", such as " +
                                                   quote(graph.nodes[matches[0]].name) + " and " +
                                                   quote(graph.nodes[matches[1]].name));
  }
  std::vector<std::string> names(graph.nodes.size());
  std::ranges::transform(graph.nodes, names.begin(), &tf::Node::name);
  return Status(StatusCode::InvalidArgument,
                "there is no node " + quote(name) + (names.empty() ? "" : suggest(stem, names)));
}

Status addNodes(const tf::Graph& graph, const tf::NameSet& names, tf::NameSet& nodes) {
  for (const std::string& name : names) {
    const Result<tf::Output> found = findOutput(graph, name);
    if (!found.ok()) return found.status();
    nodes.insert(graph.nodes[found->node].name);
  }
  return {};
}

Result<const tf::Signature*> chooseSignature(const tf::MetaGraph& graph,
                                             std::span<const std::string> wanted) {
  if (wanted.empty() && graph.signatures.size() == 1) return &graph.signatures.begin()->second;
  const std::string name = wanted.empty() ? "serving_default" : wanted.front();
  if (graph.signatures.contains(name)) return &graph.signatures.at(name);
  std::vector<std::string> known;
  known.reserve(graph.signatures.size());
  for (const auto& [other, signature] : graph.signatures) known.push_back(quote(other));
  return Status(StatusCode::InvalidArgument,
                "there is no signature " + quote(name) +
                    (known.empty() ? "" : "; give --signature one of " + llvm::join(known, ", ")));
}

/// Leaves what a call of the signature runs. Each output becomes an Identity of that name.
Status narrowToSignature(tf::MetaGraph& model, const tf::Signature& signature,
                         tf::ClusteringOptions& options) {
  tf::Graph& graph = model.module.graph;
  tf::NameSet inputs;
  for (const auto& [name, tensor] : signature.inputs) inputs.insert(tensor.tensorName);
  inputs.erase("");
  if (Status status = addNodes(graph, inputs, options.fed); !status.ok()) return status;

  tf::UniqueNames names(graph);
  std::vector<tf::NodeId> outputs;
  for (const auto& [name, tensor] : signature.outputs) {
    if (tensor.tensorName.empty()) {
      return {StatusCode::Unimplemented, "the output " + quote(name) + " is sparse or ragged"};
    }
    const Result<tf::Output> value = findOutput(graph, tensor.tensorName);
    if (!value.ok()) return value.status();
    outputs.push_back(graph.add({.name = names.take(name),
                                 .op = "Identity",
                                 .inputs = {*value},
                                 .attributes = {{"T", tensor.type}}}));
    options.fetched.insert(graph.nodes.back().name);
  }
  tf::prune(graph, outputs);
  Status status = tf::inlineCalls(model.module);
  tf::pruneLibrary(model.module.library, graph);
  return status;
}

Status write(const std::string& path, const tf::Module& module, const tf::SavedModel& source) {
  const Result<std::unique_ptr<AtomicFile>> file = createOutput(path, source.paths());
  if (!file.ok()) return file.status();
  const Result<std::string> bytes = tf::writeGraphDef(module, source.graph.ops);
  if (!bytes.ok()) return bytes.status();
  (*file)->write(*bytes);
  return (*file)->commit();
}

Status writeGraphs(const Invocation& invocation, const Flags& flags, tf::SavedModel& model,
                   const tf::Assignment& assignment, const tf::NameSet& fetched) {
  tf::Module& module = model.graph.module;
  for (const std::string& path : invocation.valuesOf(flags.marked)) {
    tf::writeLabels(module.graph, assignment);
    if (Status status = write(path, module, model); !status.ok()) return status;
  }
  for (const std::string& path : invocation.valuesOf(flags.encapsulated)) {
    const Status status = tf::encapsulate(module, assignment, model.graph.ops, fetched);
    return status.ok() ? write(path, module, model) : within(model.graphPath, status);
  }
  return {};
}

/// Whoever runs an encapsulated graph will ask for its last nodes, though not for a list or handle.
void fetchLastTensors(const tf::MetaGraph& model, tf::NameSet& fetched) {
  const tf::Graph& graph = model.module.graph;
  const tf::Users users(graph);
  for (tf::NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (!users.of(id).empty()) continue;
    const tf::DataType type = model.ops.outputType(graph.nodes[id], 0, model.module.library);
    if (type == tf::DataType::Variant || type == tf::DataType::Resource) continue;
    fetched.insert(graph.nodes[id].name);
  }
}

/// Completes the options with what they say of the graph, and clusters it.
Result<tf::Assignment> assign(const Invocation& invocation, const Flags& flags,
                              tf::MetaGraph& model, tf::ClusteringOptions& options) {
  if (Status status = tf::verifyModule(model.module); !status.ok()) return status;
  if (!model.signatures.empty() || invocation.has(flags.signature)) {
    const auto signature = chooseSignature(model, invocation.valuesOf(flags.signature));
    if (!signature.ok()) return signature.status();
    if (Status status = narrowToSignature(model, **signature, options); !status.ok()) return status;
  }
  const tf::Graph& graph = model.module.graph;
  Status status = addNodes(graph, namesIn(invocation, flags.feed), options.fed);
  if (status.ok()) status = addNodes(graph, namesIn(invocation, flags.fetch), options.fetched);
  if (!status.ok()) return status;
  if (invocation.has(flags.fetch)) {
    options.targets.emplace();
  } else {
    fetchLastTensors(model, options.fetched);
  }
  return tf::autoCluster(model.module, model.ops, options);
}

Status cluster(const Invocation& invocation) {
  const Flags flags;
  if (invocation.operands.size() != 1) return usageError(clusterCommand(), "name one graph");
  if (invocation.has(flags.marked) && invocation.has(flags.encapsulated) &&
      isSameFile(invocation.valuesOf(flags.marked)[0],
                 invocation.valuesOf(flags.encapsulated)[0])) {
    return usageError(clusterCommand(), "--marked and --encapsulated name the same file");
  }
  Result<tf::ClusteringOptions> options = optionsOf(invocation, flags);
  if (!options.ok()) return options.status();
  Fuel fuel(invocation.settings.fuel);
  options->fuel = &fuel;
  Result<tf::SavedModel> model = tf::readSavedModel(invocation.operands.front());
  if (!model.ok()) return model.status();
  const Result<tf::Assignment> assignment = assign(invocation, flags, model->graph, *options);
  if (!assignment.ok()) return within(model->graphPath, assignment.status());

  const tf::Graph& graph = model->graph.module.graph;
  std::string report = invocation.has(flags.why) ? "" : tf::summarize(graph, *assignment);
  for (const std::string& name : invocation.valuesOf(flags.why)) {
    const Result<tf::Output> found = findOutput(graph, name);
    if (!found.ok()) return within(model->graphPath, found.status());
    report += tf::explainNode(graph, *assignment, found->node);
  }
  Status status = writeGraphs(invocation, flags, *model, *assignment, options->fetched);
  if (status.ok()) std::cout << report;
  return status;
}

}  // namespace

Command clusterCommand() {
  const Flags flags;
  return {.name = "cluster",
          .summary = "Show which nodes of a TensorFlow graph would be compiled together",
          .usage = "GRAPH [OPTIONS]",
          .description = R"(
Clusters a GraphDef, binary or text, or one signature of a SavedModel, and prints
how many nodes of each op every cluster has. With --fuel N, only the first N
candidates are admitted.

Examples:
  meshwright cluster graph.pbtxt --max-size 500
  meshwright cluster saved_model --why dense/MatMul
)",
          .flags = {flags.why, flags.minimum, flags.maximum, flags.allow, flags.deny, flags.policy,
                    flags.requested, flags.signature, flags.feed, flags.fetch, flags.marked,
                    flags.encapsulated},
          .run = cluster};
}

}  // namespace meshwright::cli
