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
  struct Shared {
    bool isCloned = false;
    /// Its latest consumer, and the copy that this one has.
    NodeId consumer = kNoNode, copy = kNoNode;
  };
  const NodeId size = std::ssize(graph.nodes);
  std::vector<Shared> constants(size);
  for (NodeId id = 0; id < size; ++id) {
    const Node& node = graph.nodes[id];
    constants[id].isCloned = isSmallHostConstant(node) && !fed.contains(node.name);
  }

  // For each copy, in the order of their future numbers.
  std::vector<NodeId> originals;
  for (NodeId id = 0; id < size; ++id) {
    const auto redirect = [&](NodeId& producer) {
      Shared& shared = constants[producer];
      if (!shared.isCloned) return;
      if (shared.consumer == kNoNode) {
        shared.copy = producer;
      } else if (shared.consumer != id) {
        shared.copy = size + static_cast<NodeId>(originals.size());
        originals.push_back(producer);
      }
      shared.consumer = id;
      producer = shared.copy;
    };
    for (Output& input : graph.nodes[id].inputs) redirect(input.node);
    for (NodeId& control : graph.nodes[id].controls) redirect(control);
  }
  if (originals.empty()) return;

  UniqueNames names(graph);
  graph.nodes.reserve(size + originals.size());
  for (const NodeId original : originals) {
    Node& copy = graph.nodes.emplace_back(graph.nodes[original]);
    copy.name = names.take(copy.name + "/clone");
  }
}

}  // namespace meshwright::tf
