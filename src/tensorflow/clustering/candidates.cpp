#include "tensorflow/clustering/candidates.h"

#include <algorithm>

#include "support/binary.h"
#include "tensorflow/clustering/compile_time.h"
#include "tensorflow/clustering/devices.h"
#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/resource_effects.h"

namespace meshwright::tf {
namespace {

using Objection = std::optional<std::string>;

/// The ops that stay with TensorFlow whether or not they have a lowering.
Objection objectionToOp(std::string_view op) {
  static const auto kReasons = [] {
    std::map<std::string_view, std::string_view> reasons;
    const auto add = [&](std::string_view reason, std::initializer_list<std::string_view> ops) {
      for (const std::string_view name : ops) reasons.emplace(name, reason);
    };
    add("it is an input or output of the graph",
        {"_Arg", "_Retval", "Placeholder", "PlaceholderV2", "PlaceholderWithDefault"});
    add("it names a variable, which a cluster takes as an argument", {"VarHandleOp"});
    add("it asks whether a variable has a value, which a cluster takes for granted",
        {"VarIsInitializedOp"});
    add("it is a check, which TensorFlow reports best",
        {"Assert", "CheckNumerics", "CheckNumericsV2"});
    add("it runs even when its inputs are dead", {"ControlTrigger"});
    add("it draws random numbers from TensorFlow's own generator",
        {"Multinomial", "ParameterizedTruncatedNormal", "RandomGamma", "RandomPoissonV2",
         "RandomShuffle", "RandomStandardNormal", "RandomUniform", "RandomUniformInt",
         "TruncatedNormal"});
    return reasons;
  }();
  const auto found = kReasons.find(op);
  return found == kReasons.end() ? std::nullopt : Objection(found->second);
}

/// Whether the node yields one of TensorFlow 1's mutable tensors.
bool yieldsReference(const Node& node) {
  static const NameSet kOps = {"Assign",   "AssignAdd",         "AssignSub",
                               "Variable", "TemporaryVariable", "VariableV2"};
  return kOps.contains(node.op) || node.op.starts_with("Ref") || node.op.starts_with("Apply") ||
         (node.op.starts_with("Scatter") && node.op != "ScatterNd");
}

class Screen {
 public:
  Screen(const Module& module, const OpSignatures& signatures, const ClusteringOptions& options)
      : module_(module),
        graph_(module.graph),
        library_(module.library),
        signatures_(signatures),
        options_(options),
        users_(graph_),
        support_(library_),
        runs_(nodesThatRun()) {}

  std::vector<std::string> run() {
    const NodeId size = std::ssize(graph_.nodes);
    std::vector<std::string> reasons(size);
    for (NodeId id = 0; id < size; ++id) reasons[id] = objectionTo(id).value_or("");
    const std::vector<bool> needed = neededAtCompileTime(
        module_, support_,
        [&](NodeId a, NodeId b) { return reasons[a].empty() && reasons[b].empty(); });
    for (NodeId id = 0; id < size; ++id) {
      if (!reasons[id].empty()) continue;
      if (needed[id] && readsState(graph_.nodes[id])) {
        reasons[id] = "it is stateful, and its result is needed at compile time";
      } else if (options_.fuel && !options_.fuel->spend()) {
        reasons[id] = "the fuel ran out";
      }
    }
    return reasons;
  }

 private:
  std::vector<bool> nodesThatRun() const {
    std::vector<NodeId> pending;
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const std::string& name = graph_.nodes[id].name;
      const bool isTarget =
          options_.targets ? options_.targets->contains(name) : users_.of(id).empty();
      if (isTarget || options_.fetched.contains(name)) pending.push_back(id);
    }
    std::vector<bool> runs(graph_.nodes.size());
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (runs[id] || options_.fed.contains(graph_.nodes[id].name)) continue;
      runs[id] = true;
      forEachProducer(graph_.nodes[id], [&](NodeId producer) { pending.push_back(producer); });
    }
    return runs;
  }

  Objection objectionTo(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (Objection objection = objectionToOp(node.op)) return objection;
    if (options_.fed.contains(node.name)) return "it may be fed";
    if (!runs_[id]) return "nothing that is run needs it";
    const std::optional<bool> request = requestOf(node, library_);
    if (request == false) return "it has _XlaCompile=false";
    if (options_.requestedOnly && !request) return "it lacks _XlaCompile=true";
    if (options_.cpuOnly && deviceTypeOf(node.device) != DeviceType::Cpu) {
      return "it is placed on " + quote(node.device);
    }
    if (Objection objection = support_.refusalOf(node)) return objection;
    if (Objection objection = objectionToTypes(node)) return objection;
    if (Objection objection = objectionOfUser(node)) return objection;
    if (Objection objection = objectionToCallees(node)) return objection;
    if (node.op != "Identity" || node.inputs.empty()) return std::nullopt;
    if (yieldsReference(graph_.nodes[node.inputs[0].node])) {
      return "it forwards a reference, whose later updates its users may expect to see";
    }
    if (drivesLoopConstants(id)) return "it starts the constants of a loop's body";
    return std::nullopt;
  }

  Objection objectionToTypes(const Node& node) const {
    const auto isForeign = [](DataType type) {
      return !elementTypeOf(type) && type != DataType::Resource && type != DataType::Variant;
    };
    for (const Output input : node.inputs) {
      const DataType type = signatures_.outputType(graph_.nodes[input.node], input.index, library_);
      if (type != DataType::Invalid && isForeign(type)) return "it takes a " + nameOf(type);
    }
    const std::optional<std::vector<DataType>> types = signatures_.outputTypes(node, library_);
    if (!types) return "the types of its outputs are unknown";
    const auto foreign = std::ranges::find_if(*types, isForeign);
    return foreign == types->end() ? Objection() : "it yields a " + nameOf(*foreign);
  }

  Objection objectionOfUser(const Node& node) const {
    if (options_.deniedOps.contains(node.op)) return node.op + " is on the deny list";
    if (!options_.allowedOps.empty() && !options_.allowedOps.contains(node.op)) {
      return node.op + " is not on the allow list";
    }
    if (accepts(options_.policy, node)) return std::nullopt;
    return "the policy " + quote(nameOf(options_.policy)) + " does not accept " + node.op;
  }

  /// Applies the user's lists to all functions that the node reaches.
  Objection objectionToCallees(const Node& node) {
    if (options_.allowedOps.empty() && options_.deniedOps.empty()) return std::nullopt;
    NameSet seen;
    std::vector<const Function*> pending;
    const auto enter = [&](const Node& caller) {
      const CallSite site = callSiteOf(caller, library_).value_or(CallSite());
      for (const std::string& name : site.callees) {
        const auto callee = library_.find(name);
        if (callee == library_.end() || acceptedFunctions_.contains(name)) continue;
        if (seen.insert(name).second) pending.push_back(&callee->second);
      }
    };
    for (enter(node); !pending.empty();) {
      const Function& function = *pending.back();
      pending.pop_back();
      for (const Node& inner : function.body.nodes) {
        if (inner.op == "_Arg" || inner.op == "_Retval") continue;
        if (const Objection objection = objectionOfUser(inner)) {
          return "in the function " + quote(function.name) + ", " + *objection;
        }
        enter(inner);
      }
    }
    acceptedFunctions_.merge(seen);
    return std::nullopt;
  }

  /// Clustering such an Identity would make all of the body wait for one cluster.
  bool drivesLoopConstants(NodeId identity) const {
    const Output input = graph_.nodes[identity].inputs[0];
    const Node& gate = graph_.nodes[input.node];
    return isSwitch(gate) && input.index == 1 && gate.inputs.size() == 2 &&
           graph_.nodes[gate.inputs[1].node].op == "LoopCond" &&
           std::ranges::any_of(users_.of(identity), [&](const Use& use) {
             return use.isControl() && graph_.nodes[use.node].op == "Const";
           });
  }

  bool readsState(const Node& node) const {
    return node.op != "VariableShape" && accessOf(node, library_) != Access::None;
  }

  const Module& module_;
  const Graph& graph_;
  const Library& library_;
  const OpSignatures& signatures_;
  const ClusteringOptions& options_;
  const Users users_;
  Support support_;
  const std::vector<bool> runs_;
  NameSet acceptedFunctions_;
};

}  // namespace

std::vector<std::string> screenCandidates(const Module& module, const OpSignatures& signatures,
                                          const ClusteringOptions& options) {
  return Screen(module, signatures, options).run();
}

}  // namespace meshwright::tf
