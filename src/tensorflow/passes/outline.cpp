#include "tensorflow/passes/outline.h"

#include <algorithm>
#include <cassert>
#include <cctype>
#include <map>
#include <unordered_map>

#include "tensorflow/graph/editing.h"

namespace meshwright::tf {

Function outline(const Graph& graph, const Region& region, std::string name) {
  Function function{.name = std::move(name)};
  Graph& body = function.body;
  UniqueNames names;
  for (const NodeId id : region.nodes) names.take(graph.nodes[id].name);

  std::map<Output, NodeId> outside;
  for (const auto& [output, type] : region.arguments) {
    const std::string wanted = "argument" + std::to_string(function.arguments.size());
    outside.emplace(output, addArgument(function, names.take(wanted), type));
  }
  std::unordered_map<NodeId, NodeId> copies;
  for (const NodeId id : region.nodes) copies[id] = body.add(graph.nodes[id]);

  const auto translate = [&](Output output) -> Output {
    while (region.substitutes.contains(output)) output = region.substitutes.at(output);
    if (const auto copy = copies.find(output.node); copy != copies.end()) {
      return {copy->second, output.index};
    }
    const auto [found, isNew] = outside.try_emplace(output);
    if (isNew) {
      Node constant = graph.nodes[output.node];
      assert(constant.op == "Const" && "the region lacks an argument");
      constant.name = names.take(constant.name);
      constant.inputs.clear();
      constant.controls.clear();
      found->second = body.add(std::move(constant));
    }
    return {found->second};
  };

  for (const NodeId id : region.nodes) {
    std::vector<Output> inputs = graph.nodes[id].inputs;
    std::ranges::transform(inputs, inputs.begin(), translate);
    Node& copy = body.nodes[copies[id]];
    copy.inputs = std::move(inputs);
    copy.controls.clear();
    for (const NodeId control : graph.nodes[id].controls) {
      if (copies.contains(control)) copy.controls.push_back(copies[control]);
    }
    // Colocation may name a node that is not here, which TensorFlow refuses.
    copy.attributes.erase("_class");
  }
  for (const auto& [output, type] : region.results) {
    const std::string wanted = "result" + std::to_string(function.results.size());
    addResult(function, names.take(wanted), type, translate(output));
  }
  for (const NodeId id : region.controlResults) function.controlResults.push_back(copies.at(id));
  return function;
}

std::string uniqueFunctionName(const Library& library, std::string_view stem) {
  std::string base(stem);
  std::ranges::replace_if(base, [](unsigned char c) { return !std::isalnum(c); }, '_');
  if (base.empty() || !std::isalpha(static_cast<unsigned char>(base[0]))) base.insert(0, "f");
  std::string name = base;
  for (size_t suffix = library.size(); library.contains(name); ++suffix) {
    name = base + "_" + std::to_string(suffix);
  }
  return name;
}

}  // namespace meshwright::tf
