#include "tensorflow/clustering/size_limits.h"

#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {
namespace {

struct Tally {
  int size = 0;
  /// Why it is kept at any size, if it is.
  std::string_view exemption;
  int number = Assignment::kOutside;
};

std::string_view exemptionOf(const Node& node, const Library& library) {
  if (requestOf(node, library) == true) return "it was requested";
  const std::optional<CallSite> site = callSiteOf(node, library);
  return site && site->kind != CallSite::Kind::Call ? "it holds control flow" : "";
}

}  // namespace

void keepWorthwhileClusters(const Module& module, int minimumSize, Assignment& assignment) {
  const std::vector<Node>& nodes = module.graph.nodes;
  std::vector<Tally> tallies(nodes.size());
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    if (!assignment.isClustered(id)) continue;
    Tally& tally = tallies[assignment.clusterOf[id]];
    tally.size += !isTrivial(nodes[id]);
    if (tally.exemption.empty()) tally.exemption = exemptionOf(nodes[id], module.library);
  }
  int kept = 0;
  for (NodeId id = 0; id < std::ssize(nodes); ++id) {
    if (!assignment.isClustered(id)) continue;
    Tally& tally = tallies[assignment.clusterOf[id]];
    const bool isSmall = tally.size < minimumSize;
    if (isSmall && tally.exemption.empty()) {
      assignment.leaveOut(id, "its cluster would be too small, with " + std::to_string(tally.size) +
                                  " of the minimum of " + std::to_string(minimumSize) +
                                  " nodes besides Const and Identity");
      continue;
    }
    if (tally.number == Assignment::kOutside) tally.number = kept++;
    const std::string note =
        isSmall ? "its cluster is below the minimum size, but " + std::string(tally.exemption) : "";
    assignment.place(id, tally.number, note);
  }
}

}  // namespace meshwright::tf
