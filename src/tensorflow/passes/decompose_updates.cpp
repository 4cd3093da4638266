#include "tensorflow/passes/decompose_updates.h"

#include <map>

#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/node_expansion.h"
#include "tensorflow/passes/resource_effects.h"

namespace meshwright::tf {
namespace {

void decompose(NodeExpansion& expansion, const VariableOp& effect, const std::string& pureOp) {
  const Node& node = expansion.original();
  const auto type = node.op == "VariableShape" || node.op == "VarIsInitializedOp"
                        ? DataType::Invalid
                        : node.attributes.get("dtype", node.attributes.get<DataType>("T"));
  std::vector<Output> inputs = node.inputs;
  for (int i = 0; i < effect.handles; ++i) inputs[i] = expansion.read(inputs[i], type);
  Attributes attributes = node.attributes;
  attributes.erase("dtype");
  if (type != DataType::Invalid) attributes[pureOp.starts_with("Gather") ? "Tparams" : "T"] = type;

  if (node.op == "VarIsInitializedOp") {
    // The read remains, so a variable that is not initialised cannot be passed at all.
    const Output yes = expansion.scalar(DataType::Bool, 1);
    return expansion.become(pureOp, {yes}, {{"T", DataType::Bool}});
  }
  if (node.op == "ResourceGather") {
    inputs.push_back(expansion.scalar(DataType::Int64, attributes.get<int64_t>("batch_dims")));
    attributes["Taxis"] = DataType::Int64;
  }
  if (!writes(effect.access)) return expansion.become(pureOp, inputs, attributes);

  const NodeId update = expansion.add(pureOp, inputs, attributes).node;
  for (int i = 0; i < effect.handles; ++i) expansion.assign(node.inputs[i], {update, i}, type);
  expansion.become("NoOp");
}

}  // namespace

std::optional<std::string> pureFormOf(std::string_view op) {
  static const std::map<std::string_view, std::string_view> kExisting = {
      {"AssignAddVariableOp", "AddV2"},
      {"AssignSubVariableOp", "Sub"},
      {"ResourceGather", "GatherV2"},
      {"ResourceGatherNd", "GatherNd"},
      {"ResourceScatterNdAdd", "TensorScatterAdd"},
      {"ResourceScatterNdMax", "TensorScatterMax"},
      {"ResourceScatterNdMin", "TensorScatterMin"},
      {"ResourceScatterNdSub", "TensorScatterSub"},
      {"ResourceScatterNdUpdate", "TensorScatterUpdate"},
      {"ResourceStridedSliceAssign", "TensorStridedSliceUpdate"},
      {"VarIsInitializedOp", "Identity"},
      {"VariableShape", "Shape"}};
  if (const auto found = kExisting.find(op); found != kExisting.end()) {
    return std::string(found->second);
  }
  constexpr std::string_view kPrefix = "Resource";
  if (!op.starts_with(kPrefix) || !variableOpOf(op)) return std::nullopt;
  return "_" + std::string(op.substr(kPrefix.size()));
}

Status decomposeUpdates(Function& function) {
  Graph& graph = function.body;
  UniqueNames names(graph);
  for (NodeId id = 0, count = std::ssize(graph.nodes); id < count; ++id) {
    const std::optional<std::string> pureOp = pureFormOf(graph.nodes[id].op);
    if (!pureOp) continue;
    const VariableOp effect = *variableOpOf(graph.nodes[id].op);
    if (std::ssize(graph.nodes[id].inputs) < effect.handles) {
      return invalid(graph.nodes[id], "has too few inputs");
    }
    NodeExpansion expansion(graph, names, id);
    decompose(expansion, effect, *pureOp);
  }
  return {};
}

}  // namespace meshwright::tf
