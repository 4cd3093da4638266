#include "tensorflow/clustering/decluster.h"

#include <algorithm>
#include <ranges>

#include "support/binary.h"
#include "tensorflow/clustering/compile_time.h"
#include "tensorflow/clustering/devices.h"
#include "tensorflow/clustering/handles.h"
#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {
namespace {

class Declusterer {
 public:
  Declusterer(Module& module, const OpSignatures& signatures, Assignment& assignment,
              const NameSet& fetched)
      : module_(module),
        graph_(module.graph),
        library_(module.library),
        signatures_(signatures),
        assignment_(assignment),
        handles_(module, signatures, fetched),
        order_(postOrder(graph_)) {}

  void duplicateHostResults() {
    const Users users(graph_);
    std::optional<UniqueNames> names;
    // The edges into the duplicates, by producer.
    std::map<NodeId, std::vector<Use>> newUses;
    for (const NodeId id : std::views::reverse(order_)) {
      if (!assignment_.isClustered(id) || !isOffHost(id) || !mayDuplicate(id)) continue;
      std::vector<Use> leaving = std::move(newUses[id]);
      bool isUsedInside = false;
      for (const Use& use : users.of(id)) {
        if (assignment_.areTogether(id, use.node)) {
          isUsedInside = true;
        } else if (!use.isControl()) {
          leaving.push_back(use);
        }
      }
      const auto isWantedOnHost = [&](const Use& use) { return joinsHostMemories(id, use); };
      if (std::ranges::none_of(leaving, isWantedOnHost)) continue;
      if (!isUsedInside) {
        assignment_.leaveOut(id,
                             "its result is wanted in host memory, and only outside its cluster");
        continue;
      }
      if (!names) names.emplace(graph_);
      Node copy = graph_.nodes[id];
      copy.name = names->take(copy.name + "/declustered");
      const NodeId duplicate = graph_.add(copy);
      assignment_.leaveOut(duplicate, "it repeats " + quote(graph_.nodes[id].name) +
                                          ", whose result is wanted in host memory");
      for (const Use& use : leaving) graph_.nodes[use.node].inputs[use.input].node = duplicate;
      for (int i = 0; i < std::ssize(copy.inputs); ++i) {
        newUses[copy.inputs[i].node].push_back({duplicate, i, copy.inputs[i].index});
      }
    }
  }

  void evictCompileTimeValues() {
    Support support(library_);
    const std::vector<bool> needed = neededAtCompileTime(
        module_, support, [&](NodeId a, NodeId b) { return assignment_.areTogether(a, b); });
    for (const NodeId id : order_) {
      if (!needed[id] || graph_.nodes[id].op == "Const" || !mayLeaveFirst(id)) continue;
      assignment_.leaveOut(
          id,
          "it was evicted: it computes a compile-time value from inputs outside "
          "its cluster, which is compiled less often for that value than for them");
    }
  }

  void evictShapeConsumers() {
    for (const NodeId id : order_) {
      if (!isShapeConsumer(graph_.nodes[id]) || !mayLeaveFirst(id)) continue;
      assignment_.leaveOut(id, "it was evicted: it reads only the shape of a tensor from outside");
    }
  }

 private:
  bool isOffHost(NodeId id) const {
    return deviceTypeOf(graph_.nodes[id].device) != DeviceType::Cpu;
  }

  /// TensorFlow's kernels for other devices keep 32-bit integers in host memory.
  bool joinsHostMemories(NodeId producer, const Use& use) const {
    return isOffHost(use.node) &&
           signatures_.outputType(graph_.nodes[producer], use.output, library_) == DataType::Int32;
  }

  bool mayDuplicate(NodeId id) const {
    const Node& node = graph_.nodes[id];
    return !isShapeConsumer(node) && !handles_.usesResources(id) && !handles_.isBound(id) &&
           !callSiteOf(node, library_);
  }

  /// Whether the node is clustered, and TensorFlow can run it before the rest of its cluster.
  bool mayLeaveFirst(NodeId id) const {
    const Node& node = graph_.nodes[id];
    if (!assignment_.isClustered(id) || handles_.isBound(id)) return false;
    bool isFirst = true;
    forEachProducer(node,
                    [&](NodeId producer) { isFirst &= !assignment_.areTogether(id, producer); });
    return isFirst;
  }

  const Module& module_;
  Graph& graph_;
  const Library& library_;
  const OpSignatures& signatures_;
  Assignment& assignment_;
  const Handles handles_;
  /// Without the duplicates, which are outside.
  const std::vector<NodeId> order_;
};

}  // namespace

void partiallyDecluster(Module& module, const OpSignatures& signatures, Assignment& assignment,
                        const NameSet& fetched) {
  Declusterer declusterer(module, signatures, assignment, fetched);
  declusterer.duplicateHostResults();
  declusterer.evictCompileTimeValues();
  declusterer.evictShapeConsumers();
}

}  // namespace meshwright::tf
