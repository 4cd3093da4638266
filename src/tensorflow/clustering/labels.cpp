#include "tensorflow/clustering/labels.h"

#include <llvm/ADT/StringRef.h>

#include "support/binary.h"

namespace meshwright::tf {

void writeLabels(Graph& graph, const Assignment& assignment) {
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (!assignment.isClustered(id)) continue;
    graph.nodes[id].attributes[kClusterLabel] = clusterName(assignment.clusterOf[id]);
  }
}

std::optional<Assignment> readLabels(const Graph& graph) {
  std::map<std::string, std::vector<NodeId>> members;
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const auto label = graph.nodes[id].attributes.get<std::string>(kClusterLabel);
    if (!label.empty()) members[label].push_back(id);
  }
  if (members.empty()) return std::nullopt;

  Assignment assignment(graph.nodes.size());
  assignment.reasons.assign(graph.nodes.size(),
                            "the graph was marked already, and it has no label");
  int spare = 0;
  for (const auto& [label, nodes] : members) {
    int number = 0;
    const bool isInvalid = llvm::StringRef(label).rsplit('_').second.getAsInteger(10, number);
    if (isInvalid || number < 0 || label != clusterName(number)) {
      while (members.contains(clusterName(spare))) ++spare;
      number = spare++;
    }
    for (const NodeId id : nodes) assignment.place(id, number, "it came labelled " + quote(label));
  }
  return assignment;
}

}  // namespace meshwright::tf
