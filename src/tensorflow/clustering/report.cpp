#include "tensorflow/clustering/report.h"

#include <algorithm>
#include <sstream>

#include "support/binary.h"

namespace meshwright::tf {
namespace {

struct Composition {
  size_t size = 0;
  std::map<std::string_view, int> ops;
};

std::string describe(const Graph& graph, NodeId id) {
  return quote(graph.nodes[id].name) + " (" + graph.nodes[id].op + ")";
}

}  // namespace

std::string summarize(const Graph& graph, const Assignment& assignment) {
  std::map<int, Composition> clusters = {{Assignment::kOutside, {}}};
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    Composition& cluster = clusters[assignment.clusterOf[id]];
    ++cluster.size;
    ++cluster.ops[graph.nodes[id].op];
  }
  const size_t outside = clusters[Assignment::kOutside].size;
  std::ostringstream text;
  text << "Clustered nodes: " << graph.nodes.size() - outside << "\nUnclustered nodes: " << outside
       << "\nNumber of clusters: " << clusters.size() - 1 << "\n\n";
  for (const auto& [number, cluster] : clusters) {
    text << (number == Assignment::kOutside ? "unclustered" : "cluster " + std::to_string(number))
         << " size " << cluster.size << "\n";
    for (const auto& [op, count] : cluster.ops) text << " " << op << " " << count << "\n";
  }
  return text.str();
}

std::string explainNode(const Graph& graph, const Assignment& assignment, NodeId node) {
  std::ostringstream text;
  const int cluster = assignment.clusterOf[node];
  text << describe(graph, node);
  if (assignment.isClustered(node)) {
    const auto size = std::ranges::count(assignment.clusterOf, cluster);
    text << " is in " << clusterName(cluster) << ", of size " << size;
  } else {
    text << " is unclustered";
  }
  const std::string& reason = assignment.reasons[node];
  text << ": " << (reason.empty() ? "it can be compiled, and its cluster is large enough" : reason)
       << ".\n";

  for (const RefusedMerge& refused : assignment.refusedMerges) {
    if (refused.producer != node && refused.consumer != node) continue;
    const bool produces = refused.producer == node;
    const NodeId other = produces ? refused.consumer : refused.producer;
    text << "  Not merged with its " << (produces ? "consumer " : "producer ")
         << describe(graph, other);
    if (assignment.isClustered(other)) text << " in " << clusterName(assignment.clusterOf[other]);
    text << ": ";
    if (refused.detour < 0) {
      text << refused.reason << ".\n";
    } else {
      text << "that would make a cycle through " << describe(graph, refused.detour) << ".\n";
    }
  }
  return text.str();
}

}  // namespace meshwright::tf
