#include "tensorflow/passes/calls.h"

#include "tensorflow/graph/editing.h"

namespace meshwright::tf {

std::optional<CallSite> callSiteOf(const Node& node, const Library& library) {
  using enum CallSite::Kind;
  const auto callee = [&](std::string_view name) { return node.attributes.get<Callee>(name).name; };
  const std::string_view op = node.op;
  if (op == "PartitionedCall" || op == "StatefulPartitionedCall") {
    return CallSite{Call, {callee("f")}};
  }
  if (op == "If" || op == "StatelessIf") {
    return CallSite{If, {callee("then_branch"), callee("else_branch")}};
  }
  if (op == "While" || op == "StatelessWhile") {
    return CallSite{While, {callee("cond"), callee("body")}};
  }
  if (op == "Case" || op == "StatelessCase") {
    CallSite site{Case, {}};
    for (const Callee& branch : node.attributes.get<std::vector<Callee>>("branches")) {
      site.callees.push_back(branch.name);
    }
    return site;
  }
  if (library.contains(op)) return CallSite{Call, {node.op}};
  return std::nullopt;
}

void setCallees(Node& node, const CallSite& site) {
  std::vector<Callee> callees;
  callees.reserve(site.callees.size());
  for (const std::string& name : site.callees) callees.push_back({.name = name});
  switch (site.kind) {
    case CallSite::Kind::Call:
      if (node.op != "PartitionedCall") node.op = "StatefulPartitionedCall";
      node.attributes["f"] = callees[0];
      break;
    case CallSite::Kind::If:
      node.attributes["then_branch"] = callees[0];
      node.attributes["else_branch"] = callees[1];
      break;
    case CallSite::Kind::Case:
      node.attributes["branches"] = callees;
      break;
    case CallSite::Kind::While:
      node.attributes["cond"] = callees[0];
      node.attributes["body"] = callees[1];
      break;
  }
}

void updateCallTypes(Node& node, const Library& library) {
  const CallSite site = *callSiteOf(node, library);
  const Function& callee = library.at(site.callees.back());
  if (site.kind == CallSite::Kind::While) {
    node.attributes["T"] = typesOf(callee, callee.arguments);
  } else {
    node.attributes["Tin"] = typesOf(callee, callee.arguments);
    node.attributes["Tout"] = typesOf(callee, callee.results);
  }
  node.attributes.erase("output_shapes");
  node.attributes.erase("_output_shapes");
}

std::vector<DataType> typesOf(const Function& function, const std::vector<NodeId>& nodes) {
  std::vector<DataType> types;
  types.reserve(nodes.size());
  for (const NodeId id : nodes) {
    types.push_back(function.body.nodes[id].attributes.get<DataType>("T"));
  }
  return types;
}

Library reachableFrom(const Graph& graph, const Library& library) {
  Library reached;
  std::vector<const Graph*> pending{&graph};
  const auto reach = [&](std::string_view name) {
    const auto found = library.find(name);
    if (found != library.end() && reached.insert(*found).second) {
      pending.push_back(&found->second.body);
    }
  };
  while (!pending.empty()) {
    const Graph* body = pending.back();
    pending.pop_back();
    for (const Node& node : body->nodes) {
      reach(node.op);
      for (const std::string_view name : calleesInAttributes(node)) reach(name);
    }
  }
  return reached;
}

bool forwardsInputs(const Node& node) {
  return node.op == "Identity" || node.op == "IdentityN" || node.op == "Snapshot" ||
         node.op == "StopGradient" || node.op == "PreventGradient";
}

void setForwardedType(Node& node, size_t input, DataType type) {
  Attribute& attribute = node.attributes["T"];
  auto* types = std::get_if<std::vector<DataType>>(&attribute);
  if (!types) {
    attribute = type;
  } else if (input < types->size()) {
    (*types)[input] = type;
  }
}

}  // namespace meshwright::tf
