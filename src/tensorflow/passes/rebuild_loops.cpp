// A frame without inner control flow becomes a While. Each Merge is a loop variable, and each
// constant Enter a further one that the body passes through. What depends on the true output of a
// Switch is the body. The rest runs once more than the body does, and is the condition; the body
// takes copies of what it needs from it.
#include <algorithm>
#include <map>

#include "tensorflow/passes/dataflow_ops.h"
#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/rebuild_round.h"

namespace meshwright::tf {
namespace {

class Loop {
 public:
  /// `members` are in post-order.
  Loop(RebuildRound& round, int frame, const std::vector<NodeId>& members)
      : round_(round), frame_(frame), members_(members) {}

  Status rebuild() {
    for (const auto step : {&Loop::findVariables, &Loop::placeNodes, &Loop::checkBoundary}) {
      if (Status status = (this->*step)(); !status.ok()) return status;
    }
    replace();
    return {};
  }

 private:
  /// When in an iteration a value exists.
  enum class Phase { Condition, Body, Leaving };

  const Node& node(NodeId id) const { return round_.node(id); }
  Status irregular(NodeId id) const {
    return unsupported(node(id), "it is part of a loop of an irregular form");
  }
  TypedOutput typed(Output output, NodeId like) const {
    return {output, node(like).attributes.get<DataType>("T")};
  }

  Status findVariables() {
    for (const NodeId id : members_) {
      const Node& member = node(id);
      if (!isDataflowControl(member)) continue;
      const size_t arity = isMerge(member) || isSwitch(member) ? 2 : 1;
      if (member.inputs.size() != arity || member.op.starts_with("Ref")) return irregular(id);
      if (round_.isPreserved(id) && !isExit(member)) return irregular(id);
      if (isEnter(member)) enters_.push_back(id);
      if (member.op == "LoopCond" && std::exchange(loopCond_, id) != kNoNode) return irregular(id);
      if (!isMerge(member)) continue;

      Output enter = member.inputs[0], next = member.inputs[1];
      if (!isEnter(node(enter.node))) std::swap(enter, next);
      if (!isEnter(node(enter.node)) || isInvariant(enter.node) ||
          !startsBackEdges(node(next.node)) || node(next.node).inputs.size() != 1) {
        return round_.checkMovable(id);
      }
      slots_[id] = std::ssize(caller_.inputs);
      addVariable(typed({id}, id), enter.node, node(next.node).inputs[0]);
    }
    if (loopCond_ == kNoNode) return irregular(members_.front());

    for (const NodeId id : enters_) {
      const Output source = node(id).inputs[0];
      addControls(id);
      if (!isInvariant(id)) continue;
      if (round_.isCopyableConstant(source.node)) {
        body_.substitutes[{id}] = source;
        addControls(source.node);
      } else {
        addVariable(typed({id}, id), id, {id});
      }
    }
    return {};
  }

  bool isInvariant(NodeId enter) const { return node(enter).attributes.get<bool>("is_constant"); }

  void addVariable(TypedOutput value, NodeId enter, Output next) {
    caller_.inputs.push_back(node(enter).inputs[0]);
    body_.arguments.push_back(value);
    body_.results.push_back({next, value.type});
  }

  void addControls(NodeId id) {
    caller_.controls.insert(caller_.controls.end(), node(id).controls.begin(),
                            node(id).controls.end());
  }

  /// Absent if a value may not be read there, or the inputs never exist together.
  std::optional<Phase> phaseOf(const Node& user) const {
    std::set<Phase> phases;
    for (const auto [producer, index] : user.inputs) {
      const Node& source = node(producer);
      if (isSwitch(source) && index <= 1) {
        phases.insert(index == 1 ? Phase::Body : Phase::Leaving);
      } else if (isEnter(source) && !isInvariant(producer)) {
        return std::nullopt;
      } else if (isDataflowControl(source) && (index != 0 || startsBackEdges(source))) {
        return std::nullopt;
      } else if (phases_.contains(producer)) {
        phases.insert(phases_.at(producer));
      }
    }
    for (const NodeId control : user.controls) {
      if (phases_.contains(control)) phases.insert(phases_.at(control));
    }
    phases.erase(Phase::Condition);
    if (phases.size() > 1) return std::nullopt;
    return phases.empty() ? Phase::Condition : *phases.begin();
  }

  Status placeNodes() {
    body_.substitutes[{loopCond_}] = node(loopCond_).inputs[0];
    for (const NodeId id : members_) {
      const Node& member = node(id);
      if (isEnter(member) || isMerge(member)) continue;
      const std::optional<Phase> phase = phaseOf(member);
      if (!phase) return irregular(id);
      phases_[id] = *phase;
      if (isSwitch(member)) {
        if (member.op != "Switch" || phase != Phase::Condition ||
            behindIdentities(round_.graph, member.inputs[1]).node != loopCond_) {
          return round_.checkMovable(id);
        }
        body_.substitutes[{id, 1}] = member.inputs[0];
      } else if (isExit(member)) {
        const Output left = behindIdentities(round_.graph, member.inputs[0]);
        if (!isSwitch(node(left.node)) || left.index != 0) return irregular(id);
        const Output merge = behindIdentities(round_.graph, node(left.node).inputs[0]);
        if (!slots_.contains(merge.node)) return irregular(id);
        exits_[id] = slots_[merge.node];
      } else if (isDataflowControl(member)) {
        if (phase != (id == loopCond_ ? Phase::Condition : Phase::Body)) return irregular(id);
      } else if (Status status = place(id, *phase); !status.ok()) {
        return status;
      }
    }
    return copyIntoBody();
  }

  Status place(NodeId id, Phase phase) {
    if (phase == Phase::Leaving && round_.isStateful(id)) return irregular(id);
    if (phase == Phase::Body) body_.nodes.push_back(id);
    if (phase == Phase::Condition) condition_.nodes.push_back(id);
    return round_.checkMovable(id);
  }

  Status copyIntoBody() {
    std::vector<Output> needed;
    needed.reserve(body_.results.size());
    for (const TypedOutput& result : body_.results) needed.push_back(result.output);
    for (const NodeId id : body_.nodes) {
      needed.insert(needed.end(), node(id).inputs.begin(), node(id).inputs.end());
    }
    std::set<NodeId> uncopied(condition_.nodes.begin(), condition_.nodes.end());
    while (!needed.empty()) {
      const Output value = needed.back();
      needed.pop_back();
      if (body_.substitutes.contains(value)) needed.push_back(body_.substitutes[value]);
      if (uncopied.erase(value.node) == 0) continue;
      if (round_.isStateful(value.node)) {
        return unsupported(node(value.node), "a loop's condition and body share its result");
      }
      body_.nodes.push_back(value.node);
      needed.insert(needed.end(), node(value.node).inputs.begin(), node(value.node).inputs.end());
    }
    return {};
  }

  /// A While starts only when all its inputs are there, and all live.
  Status checkBoundary() {
    std::vector<NodeId> exits;
    exits.reserve(exits_.size());
    for (const auto& [exit, slot] : exits_) exits.push_back(exit);
    const std::set<NodeId> cycle =
        round_.endsBehind(enters_, exits, round_.frames.frames[frame_].parent);
    if (!cycle.empty()) return unsupported(node(*cycle.begin()), "it feeds its own loop");
    for (const NodeId id : enters_) {
      if (!std::ranges::includes(round_.contexts.of(loopCond_), round_.contexts.of(id))) {
        return unsupported(node(id), "it may be dead while its loop runs");
      }
    }
    return {};
  }

  void replace() {
    condition_.arguments = body_.arguments;
    condition_.substitutes = body_.substitutes;
    condition_.results = {{{loopCond_}, DataType::Bool}};
    caller_.attributes["parallel_iterations"] =
        node(enters_.front()).attributes.get<int64_t>("parallel_iterations", 10);
    for (const NodeId id : members_) {
      if (!exits_.contains(id)) round_.retire(id);
    }
    for (const auto& [enter, source] : body_.substitutes) {
      if (round_.isCopyableConstant(source.node)) round_.retire(source.node);
    }
    const NodeId loop = round_.addCaller(std::move(caller_), loopCond_, CallSite::Kind::While,
                                         {std::move(condition_), std::move(body_)});
    for (const auto& [exit, slot] : exits_) round_.becomeIdentity(exit, {loop, slot});
  }

  RebuildRound& round_;
  int frame_;
  const std::vector<NodeId>& members_;
  NodeId loopCond_ = kNoNode;
  std::vector<NodeId> enters_;
  /// The loop variable of each Merge, and of each Exit.
  std::map<NodeId, int> slots_, exits_;
  std::map<NodeId, Phase> phases_;
  Node caller_{.op = "While"};
  Region condition_, body_;
};

}  // namespace

int rebuildLoops(RebuildRound& round) {
  const std::vector<Frames::Frame>& frames = round.frames.frames;
  std::vector<std::vector<NodeId>> members(frames.size());
  for (const NodeId id : postOrder(round.graph)) members[round.frames.frameOf[id]].push_back(id);
  members[Frames::kRoot].clear();
  for (size_t frame = 1; frame < frames.size(); ++frame) members[frames[frame].parent].clear();

  int count = 0;
  for (int frame = 0; frame < std::ssize(frames); ++frame) {
    if (members[frame].empty()) continue;
    const Status status = Loop(round, frame, members[frame]).rebuild();
    if (status.ok()) {
      ++count;
    } else {
      round.refusals.push_back(status.message());
    }
  }
  return count;
}

}  // namespace meshwright::tf
