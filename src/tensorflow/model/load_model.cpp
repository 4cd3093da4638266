#include "tensorflow/model/load_model.h"

#include <set>

#include "support/binary.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/lowering/lower.h"
#include "tensorflow/passes/prepare.h"
#include "tensorflow/passes/rebuild_control_flow.h"

namespace meshwright::tf {
namespace {

using StoredVariables = std::map<std::string, StoredVariable>;

/// Turns a graph into the function of one entry point.
class Extraction {
 public:
  Extraction(Graph graph, const EntryPoint& entry) : names_(graph) {
    function_.body = std::move(graph);
    for (const EntryPoint::Port& output : entry.outputs) {
      addResult(function_, names_.take("output"), output.type, output.value);
    }
    for (const EntryPoint::Port& input : entry.inputs) {
      replacements_[input.value] = {addArgument(function_, names_.take("input"), input.type)};
    }
    replaceUses();
    for (Node& node : function_.body.nodes) simplifyOp(node);
    prune(function_);
    const auto count = static_cast<NodeId>(function_.body.nodes.size());
    for (NodeId id = 0; id < count; ++id) passVariableIn(id);
    replaceUses();
    prune(function_);
  }

  Function takeFunction() { return std::move(function_); }
  /// A node that was each variable, in the order of their arguments.
  const std::vector<Node>& variables() const { return variables_; }

 private:
  /// To wait for a tensor that is given is to wait for nothing.
  void replaceUses() {
    for (Node& node : function_.body.nodes) {
      for (Output& input : node.inputs) {
        if (const auto found = replacements_.find(input); found != replacements_.end()) {
          input = found->second;
        }
      }
      std::erase_if(node.controls, [&](NodeId id) { return replacements_.contains({id}); });
    }
    replacements_.clear();
  }

  /// References become values, since the ops that would write through them are refused.
  static void simplifyOp(Node& node) {
    static const std::set<std::string_view> kOnReferences = {
        "RefIdentity", "RefSwitch", "RefMerge", "RefEnter", "RefExit", "RefNextIteration"};
    if (kOnReferences.contains(node.op)) node.op.erase(0, std::string_view("Ref").size());
    if (node.op != "PlaceholderWithDefault") return;
    node.op = "Identity";
    node.attributes = {{"T", node.attributes.get<DataType>("dtype")}};
  }

  void passVariableIn(NodeId id) {
    const std::optional<std::string> name = variableNameOf(function_.body.nodes[id]);
    if (!name) return;
    const auto [handle, isNew] = handles_.try_emplace(*name);
    if (isNew) {
      variables_.push_back(function_.body.nodes[id]);
      handle->second = {addArgument(function_, names_.take("variable"), DataType::Resource)};
    }
    Node& node = function_.body.nodes[id];
    if (node.op == "VarHandleOp") {
      replacements_[{id}] = handle->second;
      return;
    }
    node.op = "ReadVariableOp";
    node.inputs = {handle->second};
    node.attributes = {{"dtype", node.attributes.get<DataType>("dtype")}};
  }

  Function function_;
  UniqueNames names_;
  std::map<Output, Output> replacements_;
  std::map<std::string, Output> handles_;
  std::vector<Node> variables_;
};

Status mistake(const SavedModel& saved, const std::string& cause) {
  return {StatusCode::InvalidArgument, saved.graphPath + ": " + cause};
}

Result<Model::Variable> readVariable(const Node& node, const SavedModel& saved,
                                     const StoredVariables& stored) {
  const std::string name = *variableNameOf(node);
  const auto found = stored.find(name);
  if (found == stored.end()) {
    return mistake(saved, "the variable " + quote(name) + " has no value, since " +
                              (saved.graph.restoreNode.empty()
                                   ? "this graph is not frozen; freeze it, or use its SavedModel"
                                   : "the model does not restore it from its checkpoint"));
  }
  if (!saved.checkpoint) {
    return mistake(saved, "the variable " + quote(name) + " has no value, since " +
                              checkpointPrefixOf(saved.graphPath) + ".index is missing");
  }
  const auto& [key, slice] = found->second;
  Result<Tensor> value = slice ? saved.checkpoint->read(key, *slice) : saved.checkpoint->read(key);
  if (!value.ok()) return value.status();
  const PartialShape shape = node.attributes.get<PartialShape>("shape");
  // The first op for variables could not tell a scalar from an unknown shape.
  const bool fits = node.op == "Variable" || admits(shape, value->dimensions);
  if (!fits || node.attributes.get<DataType>("dtype", value->type) != value->type) {
    return mistake(saved, "the variable " + quote(name) + " cannot take the " +
                              value->shape()->toString() + " in " + saved.checkpoint->paths()[0] +
                              "; is the checkpoint another model's?");
  }
  return Model::Variable{name, *std::move(value)};
}

/// The passes stop at their first obstacle, such as a lookup table. The ops are then judged as they
/// stand, so that all are listed at once.
Status checkOps(const Model& model) {
  const Result<Prepared> prepared = prepare(model.function, model.library);
  if (prepared.ok()) return checkSupport(prepared->function, prepared->library);
  Function function = model.function;
  Library library = model.library;
  rebuildControlFlow(function, library);
  const Status ops = checkSupport(function, library);
  return ops.code() == StatusCode::Unimplemented ? ops : prepared.status();
}

/// Starts a line for each input and output that no array can stand for.
std::string unsupportedPorts(const EntryPoint& entry) {
  std::string lines;
  for (const auto& [role, ports] :
       {std::pair("input", &entry.inputs), std::pair("output", &entry.outputs)}) {
    for (const EntryPoint::Port& port : *ports) {
      if (elementTypeOf(port.type)) continue;
      lines += "\nunsupported " + std::string(role) + " " + quote(port.name) + ": it holds " +
               (port.type == DataType::Invalid ? "an unknown type" : nameOf(port.type));
    }
  }
  return lines;
}

}  // namespace

Result<Model> loadModel(SavedModel saved, const EntryChoice& choice) {
  const Result<StoredVariables> stored = storedVariablesOf(saved);
  if (!stored.ok()) return stored.status();
  const Result<EntryPoint> entry = chooseEntryPoint(saved, choice, *stored);
  if (!entry.ok()) return entry.status();
  Module& module = saved.graph.module;
  Extraction extraction(std::move(module.graph), *entry);
  Model model = {.function = extraction.takeFunction(), .library = std::move(module.library)};
  for (auto& [name, function] : model.library) prune(function);
  pruneLibrary(model.library, model.function.body);
  model.function.name = UniqueNames(model.library).take("main");

  const Status ops = checkOps(model);
  if (const std::string ports = unsupportedPorts(*entry); !ports.empty()) {
    return Status(StatusCode::Unimplemented,
                  saved.graphPath + ": " + (ops.ok() ? ports.substr(1) : ops.message() + ports));
  }
  if (!ops.ok()) return within(saved.graphPath, ops);
  for (const EntryPoint::Port& input : entry->inputs) {
    model.inputs.push_back({input.name, *elementTypeOf(input.type), input.shape});
  }
  for (const EntryPoint::Port& output : entry->outputs) model.outputs.push_back(output.name);
  for (const Node& node : extraction.variables()) {
    Result<Model::Variable> variable = readVariable(node, saved, *stored);
    if (!variable.ok()) return variable.status();
    model.variables.push_back(*std::move(variable));
  }
  return model;
}

}  // namespace meshwright::tf
