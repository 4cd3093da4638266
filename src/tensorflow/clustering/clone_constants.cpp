#include "tensorflow/clustering/clone_constants.h"

#include <algorithm>

#include "tensorflow/clustering/devices.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

constexpr int64_t kSmall = 16;

bool updatesInPlace(const Node& node) {
  return node.op == "InplaceUpdate" || node.op == "InplaceAdd" || node.op == "InplaceSub";
}

bool isSmallHostConstant(const Node& node) {
  // Each copy repeats the control edges, so many of those would square the graph's size.
  if (node.op != "Const" || !node.inputs.empty() || node.controls.size() >= kSmall) return false;
  const Tensor* value = node.attributes.lookup<Tensor>("value");
  return value && value->elementCount() < kSmall && deviceTypeOf(node.device) == DeviceType::Cpu;
}

}  // namespace

void cloneConstants(Graph& graph, const NameSet& fed) {
  if (std::ranges::any_of(graph.nodes, updatesInPlace)) return;
  const Users users(graph);
  std::optional<UniqueNames> names;
  // For each consumer, the copies that it is to use.
  std::map<NodeId, std::map<NodeId, NodeId>> copies;
  for (NodeId constant = 0, end = std::ssize(graph.nodes); constant < end; ++constant) {
    const std::span<const Use> uses = users.of(constant);
    if (uses.size() < 2 || !isSmallHostConstant(graph.nodes[constant])) continue;
    if (fed.contains(graph.nodes[constant].name)) continue;
    for (size_t i = 1; i < uses.size(); ++i) {
      if (uses[i].node == uses[i - 1].node) continue;
      if (!names) names.emplace(graph);
      Node copy = graph.nodes[constant];
      copy.name = names->take(copy.name + "/clone");
      copies[uses[i].node][constant] = graph.add(std::move(copy));
    }
  }
  for (const auto& [consumer, own] : copies) {
    const auto redirect = [&](NodeId& producer) {
      if (const auto copy = own.find(producer); copy != own.end()) producer = copy->second;
    };
    for (Output& input : graph.nodes[consumer].inputs) redirect(input.node);
    for (NodeId& control : graph.nodes[consumer].controls) redirect(control);
  }
}

}  // namespace meshwright::tf
