#include "tensorflow/passes/rebuild_round.h"

#include <algorithm>

#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/passes/dataflow_ops.h"
#include "tensorflow/passes/node_error.h"

namespace meshwright::tf {

RebuildRound::RebuildRound(Graph& graph, Library& library, const RebuildOptions& options,
                           Frames frames)
    : graph(graph),
      frames(std::move(frames)),
      users(graph),
      contexts(graph),
      library_(library),
      options_(options),
      names_(graph),
      retired_(graph.nodes.size()) {}

bool RebuildRound::isStateful(NodeId id) const {
  return OpSignatures().isStateful(node(id), library_);
}

Status RebuildRound::checkMovable(NodeId id) const {
  if (isDataflowControl(node(id))) {
    return unsupported(node(id), "it is part of no loop or conditional that can be rebuilt");
  }
  if (isPreserved(id) || node(id).op == "_Arg" || node(id).op == "_Retval") {
    return unsupported(node(id), "it is fed or fetched inside a loop or conditional");
  }
  if (options_.admits && !options_.admits(graph, id, library_)) {
    return unsupported(node(id), "it is not admitted");
  }
  return {};
}

std::set<NodeId> RebuildRound::endsBehind(std::vector<NodeId> from, std::span<const NodeId> ends,
                                          int frame) const {
  std::set<int> enclosing;
  for (; frame >= 0; frame = frames.frames[frame].parent) enclosing.insert(frame);
  std::set<NodeId> found;
  std::vector<bool> seen(graph.nodes.size());
  while (!from.empty()) {
    const NodeId id = from.back();
    from.pop_back();
    if (seen[id] || (startsBackEdges(node(id)) && enclosing.contains(frames.frameOf[id]))) continue;
    seen[id] = true;
    if (std::ranges::binary_search(ends, id)) found.insert(id);
    forEachProducer(node(id), [&](NodeId producer) { from.push_back(producer); });
  }
  return found;
}

NodeId RebuildRound::addCaller(Node caller, NodeId namesake, CallSite::Kind kind,
                               std::vector<Region> regions) {
  caller.name = names_.take(node(namesake).name + "/" + caller.op);
  caller.device = node(namesake).device;
  std::ranges::sort(caller.controls);
  caller.controls.erase(std::ranges::unique(caller.controls).begin(), caller.controls.end());

  CallSite site{kind, {}};
  bool hasState = false;
  for (Region& region : regions) {
    std::ranges::sort(region.nodes);
    for (const NodeId id : region.nodes) {
      retire(id);
      if (isStateful(id)) region.controlResults.push_back(id);
    }
    hasState |= !region.controlResults.empty();
    const size_t place = site.callees.size();
    const std::string role = kind == CallSite::Kind::While ? (place == 0 ? "cond" : "body")
                             : kind == CallSite::Kind::If  ? (place == 0 ? "then" : "else")
                                                           : "branch" + std::to_string(place);
    const std::string name = uniqueFunctionName(library_, caller.name + "_" + role);
    library_.emplace(name, outline(graph, region, name));
    site.callees.push_back(name);
  }
  if (!hasState) caller.op.insert(0, "Stateless");
  setCallees(caller, site);
  updateCallTypes(caller, library_);
  retired_.push_back(false);
  return graph.add(std::move(caller));
}

void RebuildRound::becomeIdentity(NodeId id, Output value) {
  Node& end = graph.nodes[id];
  end.op = "Identity";
  end.inputs = {value};
  end.controls.clear();
  end.attributes = {{"T", end.attributes.get<DataType>("T")}};
}

std::vector<bool> RebuildRound::garbage() const {
  std::vector<NodeId> roots;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (!retired_[id] || isPreserved(id)) roots.push_back(id);
  }
  std::vector<bool> unused = ancestorsOf(graph, roots);
  unused.flip();
  return unused;
}

}  // namespace meshwright::tf
