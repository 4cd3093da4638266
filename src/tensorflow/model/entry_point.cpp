#include "tensorflow/model/entry_point.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "support/binary.h"
#include "tensorflow/formats/object_graph.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

using Port = EntryPoint::Port;
using SavedFunctions = std::map<std::string, SavedFunction>;

constexpr char kDefaultSignature[] = "serving_default";

bool isPlaceholder(const Node& node) {
  return node.op == "Placeholder" || node.op == "PlaceholderV2" || node.op == "_Arg";
}

PartialShape recordedShape(const Node& node, size_t output) {
  const auto* declared = node.attributes.lookup<PartialShape>("shape");
  if (declared && node.op.starts_with("Placeholder")) return *declared;
  const auto* shapes = node.attributes.lookup<std::vector<PartialShape>>("_output_shapes");
  return shapes && output < shapes->size() ? (*shapes)[output] : PartialShape();
}

/// Whether a node that nothing uses is still no result: a leftover, or part of a variable's upkeep.
bool isUpkeep(const Node& node) {
  return isPlaceholder(node) || variableNameOf(node) || node.op == "Const" ||
         node.op == "ReadVariableOp" || node.op.starts_with("Assign") ||
         node.op.ends_with("IsInitializedOp") || node.op == "IsVariableInitialized";
}

class Chooser {
 public:
  explicit Chooser(SavedModel& model) : model_(model), graph_(model.graph.module.graph) {
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) ids_[graph_.nodes[id].name] = id;
  }

  Result<EntryPoint> choose(const EntryChoice& choice,
                            const std::map<std::string, StoredVariable>& variables) {
    const std::map<std::string, Signature>& signatures = model_.graph.signatures;
    const bool namesTensors = !choice.feeds.empty() || !choice.fetches.empty();
    if (namesTensors && !choice.signature.empty()) {
      return mistake("choose either a signature or tensors to feed and fetch, not both");
    }
    if (namesTensors) return ofTensors(choice);
    std::string name = choice.signature;
    if (name.empty()) name = signatures.size() == 1 ? signatures.begin()->first : kDefaultSignature;
    if (signatures.contains(name)) return ofSignature(signatures.at(name));

    const Result<SavedFunctions> functions = savedFunctionsOf(model_);
    if (!functions.ok()) return functions.status();
    if (choice.signature.empty() && signatures.empty()) {
      if (model_.graph.objectGraph.empty()) return ofTensors(choice);
      name = functions->size() == 1 ? functions->begin()->first : "__call__";
    }
    if (functions->contains(name)) return ofFunction(functions->at(name), variables);
    return noSuchSignature(choice.signature, *functions);
  }

 private:
  Status mistake(const std::string& cause) const {
    return {StatusCode::InvalidArgument, model_.graphPath + ": " + cause};
  }

  Status noSuchSignature(const std::string& wanted, const SavedFunctions& functions) const {
    std::set<std::string> names;
    for (const auto& [name, signature] : model_.graph.signatures) names.insert(quote(name));
    for (const auto& [name, function] : functions) names.insert(quote(name));
    if (names.empty()) return mistake("it has no signatures, and no functions that were traced");
    return mistake("it has no signature " + quote(wanted.empty() ? kDefaultSignature : wanted) +
                   "; choose with --signature from " + llvm::join(names, ", "));
  }

  Port portAt(Output value) const {
    const Node& node = graph_.nodes[value.node];
    return {value.index == 0 ? node.name : node.name + ":" + std::to_string(value.index), value,
            model_.graph.ops.outputType(node, value.index, model_.graph.module.library),
            recordedShape(node, value.index)};
  }

  Result<Port> portNamed(llvm::StringRef tensor) const {
    const auto [name, number] = tensor.split(':');
    const auto found = ids_.find(name.str());
    if (found == ids_.end()) return mistake("the graph has no node " + quote(name));
    const auto types = model_.graph.ops.outputTypes(graph_.nodes[found->second]);
    uint16_t index = 0;
    if ((!number.empty() && number.getAsInteger(10, index)) || (types && index >= types->size())) {
      return mistake("node " + quote(name) + " has no output " +
                     quote(number.empty() ? "0" : number));
    }
    return portAt({found->second, index});
  }

  /// In the order of the graph.
  std::vector<NodeId> unfedPlaceholders(const EntryPoint& entry) const {
    std::set<Output> fed;
    for (const Port& input : entry.inputs) fed.insert(input.value);
    std::vector<bool> isNeeded(graph_.nodes.size());
    std::vector<Output> pending;
    pending.reserve(entry.outputs.size());
    for (const Port& output : entry.outputs) pending.push_back(output.value);
    std::vector<NodeId> placeholders;
    while (!pending.empty()) {
      const Output value = pending.back();
      pending.pop_back();
      if (fed.contains(value) || isNeeded[value.node]) continue;
      isNeeded[value.node] = true;
      const Node& node = graph_.nodes[value.node];
      if (isPlaceholder(node)) placeholders.push_back(value.node);
      llvm::append_range(pending, node.inputs);
      for (const NodeId control : node.controls) pending.push_back({control});
    }
    std::ranges::sort(placeholders);
    return placeholders;
  }

  std::vector<Port> sinks() const {
    const Users users(graph_);
    std::vector<Port> ports;
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      if (node.op == "_Retval" && !node.inputs.empty()) ports.push_back(portAt(node.inputs[0]));
      if (isUpkeep(node) || !users.of(id).empty()) continue;
      const auto types = model_.graph.ops.outputTypes(node, model_.graph.module.library);
      for (int i = 0; i < (types ? std::ssize(*types) : 1); ++i) {
        Port port = portAt({id, i});
        // A saver yields the name of the file that it wrote.
        const bool maySave = port.type == DataType::String && !model_.graph.restoreNode.empty();
        if (!maySave) ports.push_back(std::move(port));
      }
    }
    return ports;
  }

  Result<EntryPoint> ofTensors(const EntryChoice& choice) const {
    EntryPoint entry;
    for (const auto& [names, ports] :
         {std::pair(&choice.feeds, &entry.inputs), std::pair(&choice.fetches, &entry.outputs)}) {
      for (const std::string& name : *names) {
        Result<Port> port = portNamed(name);
        if (!port.ok()) return port.status();
        if (llvm::is_contained(llvm::map_range(*ports, std::mem_fn(&Port::value)), port->value)) {
          return mistake(quote(name) + " is named twice");
        }
        ports->push_back(*std::move(port));
      }
    }
    if (entry.outputs.empty()) entry.outputs = sinks();
    if (entry.outputs.empty()) return mistake("no node looks like a result; name one with --fetch");
    for (const NodeId id : unfedPlaceholders(entry)) entry.inputs.push_back(portAt({id}));
    return entry;
  }

  Result<EntryPoint> ofSignature(const Signature& signature) const {
    EntryPoint entry;
    for (const auto& [tensors, ports] : {std::pair(&signature.inputs, &entry.inputs),
                                         std::pair(&signature.outputs, &entry.outputs)}) {
      for (const auto& [name, tensor] : *tensors) {
        if (tensor.tensorName.empty()) {
          return mistake("unsupported sparse or ragged tensor " + quote(name) +
                         " in the signature");
        }
        const Result<Port> port = portNamed(tensor.tensorName);
        if (!port.ok()) return port.status();
        ports->push_back({name, port->value,
                          port->type == DataType::Invalid ? tensor.type : port->type,
                          tensor.shape.dimensions ? tensor.shape : port->shape});
      }
      std::ranges::sort(*ports, [](const Port& first, const Port& second) {
        return llvm::StringRef(first.name).compare_numeric(second.name) < 0;
      });
    }
    for (const NodeId id : unfedPlaceholders(entry)) entry.inputs.push_back(portAt({id}));
    return entry;
  }

  Result<EntryPoint> ofFunction(const SavedFunction& saved,
                                const std::map<std::string, StoredVariable>& variables) {
    const Library& library = model_.graph.module.library;
    const auto found = library.find(saved.callee);
    if (found == library.end() || found->second.arguments.size() < saved.captures.size()) {
      return mistake("the object graph does not match the function " + quote(saved.callee));
    }
    const Function& callee = found->second;
    std::map<std::string_view, std::string_view> variableAt;
    for (const auto& [name, stored] : variables) variableAt[stored.key] = name;

    UniqueNames nodeNames(graph_), inputNames;
    EntryPoint entry;
    Node call = {.name = nodeNames.take("call"), .op = saved.callee};
    const size_t inputCount = callee.arguments.size() - saved.captures.size();
    for (const auto [position, id] : llvm::enumerate(callee.arguments)) {
      const Node& argument = callee.body.nodes[id];
      const auto name = argument.attributes.get<std::string>("_user_specified_name", argument.name);
      const auto type = argument.attributes.get<DataType>("T");
      Node source = {.name = nodeNames.take(argument.name), .op = "Placeholder"};
      if (position < inputCount) {
        const auto shapes = callee.attributes.get<std::vector<PartialShape>>("_input_shapes");
        entry.inputs.push_back(
            {inputNames.take(name),
             {static_cast<NodeId>(graph_.nodes.size())},
             type,
             position < shapes.size() ? shapes[position] : recordedShape(argument, 0)});
      } else if (const auto& capture = saved.captures[position - inputCount];
                 ids_.contains(capture.node)) {
        call.inputs.push_back({ids_.at(capture.node)});
        continue;
      } else if (variableAt.contains(capture.key)) {
        source.op = "VarHandleOp";
        source.attributes["shared_name"] = std::string(variableAt.at(capture.key));
      } else {
        source.op = "CapturedObject";
      }
      call.inputs.push_back({graph_.add(std::move(source))});
    }
    const NodeId id = graph_.add(std::move(call));
    for (int i = 0; i < std::ssize(callee.results); ++i) {
      entry.outputs.emplace_back(portAt({id, i})).name = "output_" + std::to_string(i);
    }
    return entry;
  }

  SavedModel& model_;
  Graph& graph_;
  std::unordered_map<std::string, NodeId> ids_;
};

}  // namespace

Result<EntryPoint> chooseEntryPoint(SavedModel& model, const EntryChoice& choice,
                                    const std::map<std::string, StoredVariable>& variables) {
  return Chooser(model).choose(choice, variables);
}

}  // namespace meshwright::tf
