#include "tensorflow/passes/order_resources.h"

#include <algorithm>
#include <queue>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/disjoint_sets.h"

namespace meshwright::tf {
namespace {

using Key = ResourceChain::Key;

bool isWriter(const FunctionResources& resources, NodeId id) {
  const auto effects = resources.nodeEffects.find(id);
  return effects != resources.nodeEffects.end() &&
         std::ranges::any_of(effects->second, [](const auto& pair) { return writes(pair.second); });
}

/// A topological order that takes a write only when nothing else is ready.
std::vector<NodeId> scheduleWritesLate(const Graph& graph, const FunctionResources& resources) {
  const Users users(graph);
  using Entry = std::pair<bool, NodeId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  std::vector<size_t> waiting(graph.nodes.size());
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    waiting[id] = graph.nodes[id].inputs.size() + graph.nodes[id].controls.size();
    if (waiting[id] == 0) ready.emplace(isWriter(resources, id), id);
  }
  std::vector<NodeId> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const Use& use : users.of(order.back())) {
      if (--waiting[use.node] == 0) ready.emplace(isWriter(resources, use.node), use.node);
    }
  }
  return order;
}

Key keyOf(const Function& function, NodeId id, const Resource& resource) {
  const bool isPacked = resource.kind == Resource::Kind::Argument &&
                        function.body.nodes[function.arguments[resource.index]].attributes.contains(
                            "_composite_device");
  return {resource, isPacked ? function.body.nodes[id].device : ""};
}

std::vector<ResourceChain> findChains(const Function& function,
                                      const FunctionResources& resources) {
  std::vector<ResourceChain> chains;
  if (resources.nodeEffects.empty()) return chains;

  std::map<Key, int> numbers;
  for (const auto& [id, effects] : resources.nodeEffects) {
    for (const auto& effect : effects) numbers[keyOf(function, id, effect.first)];
  }
  DisjointSets classes(numbers.size());
  for (int count = 0; auto& [key, number] : numbers) {
    number = count++;
    const auto anyDevice = numbers.find({key.resource, ""});
    if (anyDevice != numbers.end()) classes.unite(number, anyDevice->second);
  }
  const auto firstKeyOf = [&](NodeId id) {
    return numbers.at(keyOf(function, id, resources.nodeEffects.at(id).begin()->first));
  };
  for (const auto& [id, effects] : resources.nodeEffects) {
    for (const auto& effect : effects) {
      classes.unite(firstKeyOf(id), numbers.at(keyOf(function, id, effect.first)));
    }
  }

  chains.resize(numbers.size());
  for (const auto& [key, number] : numbers) chains[classes.find(number)].keys.push_back(key);
  for (const NodeId id : scheduleWritesLate(function.body, resources)) {
    if (resources.nodeEffects.contains(id))
      chains[classes.find(firstKeyOf(id))].nodes.push_back(id);
  }
  std::erase_if(chains, [](const ResourceChain& chain) { return chain.keys.empty(); });
  return chains;
}

}  // namespace

Result<std::vector<ResourceChain>> orderResources(Function& function,
                                                  const FunctionResources& resources) {
  if (!resources.unknownEffect.ok()) return resources.unknownEffect;
  std::vector<ResourceChain> chains = findChains(function, resources);
  for (const ResourceChain& chain : chains) {
    NodeId lastWrite = kNoNode;
    std::vector<NodeId> readsSince;
    for (const NodeId id : chain.nodes) {
      std::vector<NodeId>& controls = function.body.nodes[id].controls;
      if (lastWrite != kNoNode) controls.push_back(lastWrite);
      if (isWriter(resources, id)) {
        controls.insert(controls.end(), readsSince.begin(), readsSince.end());
        readsSince.clear();
        lastWrite = id;
      } else {
        readsSince.push_back(id);
      }
      std::ranges::sort(controls);
      controls.erase(std::ranges::unique(controls).begin(), controls.end());
    }
  }
  return chains;
}

}  // namespace meshwright::tf
