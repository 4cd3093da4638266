#include "tensorflow/formats/stored_variables.h"

#include <algorithm>
#include <unordered_set>

#include "tensorflow/formats/graph_file.h"
#include "tensorflow/formats/schema.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

using protobuf::Malformed;

/// A graph that restores, and the variable that each of its arguments is.
struct Scope {
  const Graph* graph = nullptr;
  std::map<NodeId, std::string> arguments;

  Output origin(Output value) const {
    while (node(value).op == "Identity" && !node(value).inputs.empty()) {
      value = node(value).inputs.front();
    }
    return value;
  }

  const Node& node(Output value) const { return graph->nodes[value.node]; }

  std::optional<std::string> variableAt(Output value) const {
    value = origin(value);
    const auto argument = arguments.find(value.node);
    return argument == arguments.end() ? variableNameOf(node(value)) : argument->second;
  }
};

class RestoreTracer {
 public:
  explicit RestoreTracer(const Module& module) : module_(module) {}

  std::map<std::string, StoredVariable> trace(NodeId root) {
    const Scope top = {&module_.graph};
    const std::vector<bool> runs = ancestorsOf(module_.graph, {&root, 1});
    for (size_t id = 0; id < runs.size(); ++id) {
      if (runs[id]) visit(top, module_.graph.nodes[id]);
    }
    while (!pending_.empty()) {
      const Scope scope = std::move(pending_.back());
      pending_.pop_back();
      for (const Node& node : scope.graph->nodes) visit(scope, node);
    }
    return std::move(found_);
  }

 private:
  void visit(const Scope& scope, const Node& node) {
    if (node.op == "Assign" || node.op == "AssignVariableOp") return visitAssignment(scope, node);
    const Callee* callee = node.attributes.lookup<Callee>("f");
    const auto function = module_.library.find(callee ? callee->name : node.op);
    if (function == module_.library.end() || !entered_.insert(&function->second).second) return;
    const std::vector<NodeId>& arguments = function->second.arguments;
    Scope& inner = pending_.emplace_back(Scope{&function->second.body});
    for (size_t i = 0; i < std::min(arguments.size(), node.inputs.size()); ++i) {
      if (auto name = scope.variableAt(node.inputs[i])) inner.arguments[arguments[i]] = *name;
    }
  }

  void visitAssignment(const Scope& scope, const Node& assignment) {
    if (assignment.inputs.size() != 2) return;
    const std::optional<std::string> variable = scope.variableAt(assignment.inputs[0]);
    const Output value = scope.origin(assignment.inputs[1]);
    const Node& restore = scope.node(value);
    if (!variable || restore.op != "RestoreV2" || restore.inputs.size() != 3) return;
    const auto operand = [&](int input) {
      return element(scope.node(scope.origin(restore.inputs[input])), value.index);
    };
    StoredVariable& stored = found_[*variable] = {std::string(operand(1))};
    if (const std::string_view slice = operand(2); !slice.empty()) {
      stored.slice = Slice::parse(slice);
      if (!stored.slice) throw Malformed(quote(slice) + " does not describe a slice");
    }
  }

  /// Of a constant tensor of strings, whose last listed element stands for any that follow.
  std::string_view element(const Node& constant, size_t index) {
    const auto [entry, isNew] = strings_.try_emplace(&constant);
    if (isNew) {
      const Tensor* tensor = constant.attributes.lookup<Tensor>("value");
      if (!tensor || tensor->type != DataType::String) {
        throw Malformed("node " + quote(constant.name) + " should list the tensors to restore");
      }
      entry->second =
          protobuf::repeatedIn(*tensor->bytes, schema::field("TensorProto", "string_val"));
    }
    const std::vector<std::string_view>& listed = entry->second;
    return listed.empty() ? std::string_view() : listed[std::min(index, listed.size() - 1)];
  }

  const Module& module_;
  std::vector<Scope> pending_;
  std::unordered_set<const Function*> entered_;
  std::map<const Node*, std::vector<std::string_view>> strings_;
  std::map<std::string, StoredVariable> found_;
};

}  // namespace

std::optional<std::string> variableNameOf(const Node& node) {
  if (node.op != "VarHandleOp" && node.op != "VariableV2" && node.op != "Variable") {
    return std::nullopt;
  }
  const std::string shared = node.attributes.get<std::string>("shared_name");
  const std::string container = node.attributes.get<std::string>("container");
  if (shared.empty()) return node.name;
  return container.empty() ? shared : container + "/" + shared;
}

Result<std::map<std::string, StoredVariable>> storedVariablesOf(const SavedModel& model) {
  const std::string& name = model.graph.restoreNode;
  if (name.empty()) return std::map<std::string, StoredVariable>();
  const std::vector<Node>& nodes = model.graph.module.graph.nodes;
  return catchMalformed(model.graphPath, {}, [&] {
    const auto root = std::ranges::find(nodes, name.substr(0, name.find(':')), &Node::name);
    if (root == nodes.end()) throw Malformed("the saver's node " + quote(name) + " is missing");
    return RestoreTracer(model.graph.module).trace(static_cast<NodeId>(root - nodes.begin()));
  });
}

}  // namespace meshwright::tf
