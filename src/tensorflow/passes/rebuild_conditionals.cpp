// Merges become an If or a Case, whose branches are what lies between them and their Switches.
//
// Grappler shares Switches, pivots and whole subexpressions among conditionals that have the same
// predicate, such as one and its gradient, so their borders have to be found again:
//
// 1. Merges that share any real work form a group.
// 2. If some of them feed others, only the earliest are taken; a later round takes the rest.
// 3. What is still used elsewhere stays there as well, and so must have no state.
#include <algorithm>
#include <map>

#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/passes/dataflow_ops.h"
#include "tensorflow/passes/disjoint_sets.h"
#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/rebuild_round.h"

namespace meshwright::tf {
namespace {

bool contains(const BranchContext& context, const Branch& branch) {
  return std::ranges::binary_search(context, branch);
}

class Conditional {
 public:
  Conditional(RebuildRound& round, std::vector<NodeId> merges)
      : round_(round), merges_(std::move(merges)), first_(joinOf(merges_[0])[0]) {}

  /// Finds the branches and the inputs. It changes nothing.
  Status trace() {
    regions_.resize(first_.count);
    for (const NodeId merge : merges_) {
      if (Status status = traceMerge(merge); !status.ok()) return status;
    }
    return {};
  }

  bool feedsItself() const {
    if (merges_.size() == 1) return false;
    std::vector<NodeId> inputs = caller_.controls;
    for (const Output input : caller_.inputs) inputs.push_back(input.node);
    return !round_.endsBehind(inputs, merges_, frame()).empty();
  }

  /// Those that do not wait for any of the others.
  std::vector<NodeId> earliestMerges() const {
    if (!feedsItself()) return merges_;
    std::vector<NodeId> earliest;
    for (const NodeId merge : merges_) {
      if (round_.endsBehind({merge}, merges_, frame()).size() == 1) earliest.push_back(merge);
    }
    return earliest;
  }

  Status replace() {
    if (Status status = checkWhatStays(); !status.ok()) return status;
    for (const NodeId id : border_) round_.retire(id);
    caller_.inputs.insert(caller_.inputs.begin(), first_.predicate);
    caller_.op = isCase_ ? "Case" : "If";
    if (!isCase_) {
      caller_.attributes["Tcond"] = DataType::Bool;
      std::ranges::reverse(regions_);
    }
    const NodeId caller =
        round_.addCaller(std::move(caller_), merges_[0],
                         isCase_ ? CallSite::Kind::Case : CallSite::Kind::If, std::move(regions_));
    for (int index = 0; const NodeId merge : merges_)
      round_.becomeIdentity(merge, {caller, index++});
    return {};
  }

 private:
  const Node& node(NodeId id) const { return round_.node(id); }
  const std::vector<Branch>& joinOf(NodeId merge) const {
    return round_.contexts.joins().at(merge);
  }
  int frame() const { return round_.frames.frameOf[merges_[0]]; }
  Branch branch(int taken) const { return {first_.predicate, taken, first_.count}; }

  Status traceMerge(NodeId id) {
    const Node& merge = node(id);
    const auto takesIndex = [](const Use& use) { return use.output > 0; };
    if (merge.op != "Merge" || std::ranges::any_of(round_.users.of(id), takesIndex)) {
      return unsupported(merge, "it gives a reference, or the number of its input");
    }
    for (size_t i = 0; i < merge.inputs.size(); ++i) {
      const int taken = joinOf(id)[i].taken;
      regions_[taken].results.push_back({merge.inputs[i], merge.attributes.get<DataType>("T")});
      if (Status status = traceBranch(taken, merge.inputs[i]); !status.ok()) return status;
    }
    // A Merge waits for its controls, but does not mind if they are dead.
    for (const NodeId control : merge.controls) {
      BranchContext beyond;
      std::ranges::set_difference(round_.contexts.of(control), round_.contexts.of(id),
                                  std::back_inserter(beyond));
      if (beyond.empty()) {
        waitFor(control);
      } else if (beyond.size() != 1 || beyond[0] != branch(beyond[0].taken) ||
                 beyond[0].taken >= first_.count) {
        return unsupported(merge, "it waits for a part of another conditional");
      } else if (Status status = traceBranch(beyond[0].taken, {control, Use::kControl});
                 !status.ok()) {
        return status;
      }
    }
    return {};
  }

  /// Walks back from `end`, whose index may be `Use::kControl`.
  Status traceBranch(int taken, Output end) {
    Region& region = regions_[taken];
    std::vector<Output> pending{end};
    while (!pending.empty()) {
      const Output edge = pending.back();
      pending.pop_back();
      const Node& producer = node(edge.node);
      const bool isGate = round_.contexts.openedBy(edge) == branch(taken);
      if (!contains(round_.contexts.of(edge.node), branch(taken))) {
        if (Status status = isGate ? enterThrough(edge.node) : capture(edge); !status.ok()) {
          return status;
        }
      } else if (isGate && producer.controls.empty()) {
        // Already inside the branch, it lets everything through.
        region.substitutes[edge] = producer.inputs[0];
        border_.insert(edge.node);
        pending.push_back(producer.inputs[0]);
      } else if (inside_.insert(edge.node).second) {
        if (Status status = round_.checkMovable(edge.node); !status.ok()) return status;
        region.nodes.push_back(edge.node);
        pending.insert(pending.end(), producer.inputs.begin(), producer.inputs.end());
        for (const NodeId control : producer.controls) pending.push_back({control, Use::kControl});
      }
    }
    return {};
  }

  Status enterThrough(NodeId id) {
    const Node& gate = node(id);
    if (gate.op == "RefSwitch" || round_.isPreserved(id)) return round_.checkMovable(id);
    if (!gates_.insert(id).second) return {};
    border_.insert(id);
    isCase_ = gate.op == "_SwitchN";
    for (const NodeId control : gate.controls) waitFor(control);
    if (gate.inputs[1] != first_.predicate) waitFor(gate.inputs[1].node);
    for (int taken = 0; taken < first_.count; ++taken) {
      regions_[taken].substitutes[{id, taken}] = gate.inputs[0];
    }
    return capture(gate.inputs[0], gate.attributes.get<DataType>("T"));
  }

  Status capture(Output value, DataType type = DataType::Invalid) {
    if (value.index == Use::kControl) {
      waitFor(value.node);
    } else if (!captured_.insert(value).second) {
      return {};
    } else if (round_.isCopyableConstant(value.node)) {
      border_.insert(value.node);
      for (const NodeId control : node(value.node).controls) waitFor(control);
    } else {
      if (type == DataType::Invalid)
        type = OpSignatures().outputType(node(value.node), value.index);
      if (type == DataType::Invalid) return unsupported(node(value.node), "its type is unknown");
      caller_.inputs.push_back(value);
      for (Region& region : regions_) region.arguments.push_back({value, type});
    }
    return {};
  }

  /// To wait for a conditional's Switch is to wait for its inputs, which lets the Switch go.
  void waitFor(NodeId id) {
    const auto isGated = [&](Output value) { return round_.contexts.openedBy(value).has_value(); };
    if (!isGated({id}) || std::ranges::any_of(node(id).inputs, isGated)) {
      return caller_.controls.push_back(id);
    }
    border_.insert(id);
    forEachProducer(node(id), [&](NodeId producer) { caller_.controls.push_back(producer); });
  }

  Status checkWhatStays() const {
    const auto goes = [&](NodeId id) {
      return inside_.contains(id) || border_.contains(id) ||
             std::ranges::binary_search(merges_, id);
    };
    std::vector<NodeId> staying;
    for (const std::set<NodeId>* nodes : {&inside_, &border_}) {
      for (const NodeId id : *nodes) {
        if (!std::ranges::all_of(round_.users.of(id), goes, &Use::node)) staying.push_back(id);
      }
    }
    std::set<NodeId> seen;
    while (!staying.empty()) {
      const NodeId id = staying.back();
      staying.pop_back();
      if (!goes(id) || !seen.insert(id).second) continue;
      if (inside_.contains(id) && round_.isStateful(id)) {
        return unsupported(node(id), "it has state, and is used beyond the end of its conditional");
      }
      forEachProducer(node(id), [&](NodeId producer) { staying.push_back(producer); });
    }
    return {};
  }

  RebuildRound& round_;
  /// Sorted.
  std::vector<NodeId> merges_;
  Branch first_;
  bool isCase_ = false;
  std::vector<Region> regions_;
  /// The nodes of all regions; the Switches that lead there; and all that may go with them.
  std::set<NodeId> inside_, gates_, border_;
  std::set<Output> captured_;
  Node caller_;
};

/// The Merges that end conditionals, sorted, in groups that share work and a context.
std::vector<std::vector<NodeId>> groupMerges(const RebuildRound& round) {
  const BranchContexts& contexts = round.contexts;
  const size_t size = round.graph.nodes.size();
  DisjointSets groups(size);
  // Pivots and constants are not worth sharing.
  std::vector<bool> isWork(size);
  for (const NodeId id : postOrder(round.graph)) {
    const Node& node = round.node(id);
    const bool isJoin = contexts.joins().contains(id);
    if (contexts.of(id).empty() && !isJoin) continue;
    isWork[id] = !isJoin && !isSwitch(node) && node.op != "Const" && node.op != "Identity" &&
                 node.op != "NoOp";
    forEachProducer(node, [&](NodeId producer) {
      const size_t depth = contexts.of(id).size() + (isJoin ? 1 : 0);
      if (!isWork[producer] || contexts.of(producer).size() != depth) return;
      groups.unite(id, producer);
      isWork[id] = !isJoin;
    });
  }

  std::map<std::tuple<int, Output, BranchContext>, std::vector<NodeId>> byGroup;
  for (const auto& [merge, branches] : contexts.joins()) {
    byGroup[{groups.find(merge), branches[0].predicate, contexts.of(merge)}].push_back(merge);
  }
  std::vector<std::vector<NodeId>> merges;
  merges.reserve(byGroup.size());
  for (auto& [group, members] : byGroup) merges.push_back(std::move(members));
  return merges;
}

}  // namespace

int rebuildConditionals(RebuildRound& round) {
  // All are traced first, since the analyses do not know the nodes that replacing adds.
  std::vector<Conditional> traced;
  for (std::vector<NodeId>& merges : groupMerges(round)) {
    Conditional whole(round, merges);
    Status status = whole.trace();
    std::vector<NodeId> earliest = status.ok() ? whole.earliestMerges() : merges;
    if (earliest.empty()) status = unsupported(round.node(merges[0]), "it depends on itself");
    if (!status.ok()) {
      round.refusals.push_back(status.message());
    } else if (earliest == merges) {
      traced.push_back(std::move(whole));
    } else if (Conditional part(round, std::move(earliest)); part.trace().ok()) {
      traced.push_back(std::move(part));
    }
  }

  int count = 0;
  for (Conditional& conditional : traced) {
    // An earlier replacement may have joined its outputs to its inputs.
    if (count > 0 && conditional.feedsItself()) continue;
    const Status status = conditional.replace();
    if (status.ok()) {
      ++count;
    } else {
      round.refusals.push_back(status.message());
    }
  }
  return count;
}

}  // namespace meshwright::tf
