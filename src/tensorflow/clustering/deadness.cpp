// A loop's Merge is live at first if its start is, and then as long as its step was. The step
// depends on the Merge, so the analysis assumes that the loop is regular and then checks:
//
// 1. The Merges of one frame that have the same start get the same formula, `start & running`.
//    That holds by induction if their steps come out equal, and imply the start.
// 2. An Exit is live whenever its loop started. That holds if its Switch either steps or exits.
//
// In a frame that fails a check, each Merge and Exit becomes an opaque symbol in the next round.
#include "tensorflow/clustering/deadness.h"

#include <algorithm>

#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

class Propagation {
 public:
  Propagation(const Graph& graph, const Frames& frames, const NameSet& fed,
              const std::vector<bool>& irregular)
      : graph_(graph),
        frames_(frames),
        fed_(fed),
        irregular_(irregular),
        live_(graph.nodes.size(), Formulas::kTrue),
        branches_(graph.nodes.size()),
        copyOf_(graph.nodes.size()) {
    for (const NodeId id : postOrder(graph)) live_[id] = visit(id);
  }

  /// The frames for which an assumption was wrong.
  std::vector<int> refutedFrames() {
    std::vector<int> refuted;
    std::map<Formula, Formula> steps;
    for (const auto [merge, start] : starts_) {
      const Formula step = anyInput(merge, /*alongBackEdges=*/true);
      const bool agrees = steps.try_emplace(live_[merge], step).first->second == step;
      if (!agrees || formulas_.both(step, start) != step) refuted.push_back(frames_.frameOf[merge]);
    }
    for (const NodeId gate : gates_) {
      const NodeId merge = graph_.nodes[gate].inputs[0].node;
      if (live_[gate] != live_[merge] || ofOutput({gate, 1}) != steps[live_[merge]]) {
        refuted.push_back(frames_.frameOf[gate]);
      }
    }
    return refuted;
  }

  std::vector<Formula> take() { return std::move(live_); }

 private:
  using Symbols = std::map<std::pair<int, Formula>, Formula>;

  Formula visit(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (fed_.contains(node.name)) {
      // It is live even if its inputs are not, but need not be fed in every run.
      if (isSwitch(node)) branches_[id] = &unknownBranches_;
      return isMerge(node) || isExit(node) ? formulas_.symbol()
                                           : formulas_.either(allInputs(id), formulas_.symbol());
    }
    if (node.op == "ControlTrigger") return Formulas::kTrue;
    if (isMerge(node)) return visitMerge(id);
    if (isExit(node)) return visitExit(id);
    if (isSwitch(node)) branches_[id] = &branchesOf(node);
    if (node.op == "Identity" && node.inputs.size() == 1) copyOf_[id] = originOf(node.inputs[0]);
    const Formula live = allInputs(id);
    return isReceive(node) ? formulas_.both(live, formulas_.symbol()) : live;
  }

  Formula visitMerge(NodeId id) {
    const Formula start = anyInput(id, /*alongBackEdges=*/false);
    if (std::ranges::none_of(graph_.nodes[id].inputs, [&](Output in) { return isBackEdge(in); })) {
      return start;
    }
    if (irregular_[frames_.frameOf[id]]) return formulas_.symbol();
    starts_[id] = start;
    return formulas_.both(start, symbolFor(running_, id, start));
  }

  Formula visitExit(NodeId id) {
    const Node& exit = graph_.nodes[id];
    if (exit.inputs.size() == 1 && exit.inputs[0].index == 0 && exit.controls.empty()) {
      const NodeId gate = exit.inputs[0].node;
      const Node& node = graph_.nodes[gate];
      if (node.op == "Switch" && node.inputs.size() == 2 && starts_.contains(node.inputs[0].node)) {
        gates_.push_back(gate);
        return starts_[node.inputs[0].node];
      }
    }
    return symbolFor(exited_, id, allInputs(id));
  }

  const std::vector<Formula>& branchesOf(const Node& node) {
    constexpr int64_t kMostBranches = 256;
    const int64_t count = node.attributes.get<int64_t>("num_outs", 2);
    if (node.inputs.size() != 2 || count < 1 || count > kMostBranches) return unknownBranches_;
    std::vector<Formula>& branches = choices_[{originOf(node.inputs[1]), count}];
    if (branches.empty()) branches = formulas_.alternatives(static_cast<int>(count));
    return branches;
  }

  Formula symbolFor(Symbols& symbols, NodeId id, Formula condition) {
    const auto [entry, isNew] = symbols.try_emplace({frames_.frameOf[id], condition});
    if (isNew) entry->second = formulas_.symbol();
    return entry->second;
  }

  Output originOf(Output value) const { return copyOf_[value.node].value_or(value); }
  bool isBackEdge(Output input) const { return startsBackEdges(graph_.nodes[input.node]); }

  Formula ofOutput(Output output) {
    const std::vector<Formula>* branches = branches_[output.node];
    if (!branches) return live_[output.node];
    const bool isKnown = output.index < std::ssize(*branches);
    return formulas_.both(live_[output.node],
                          isKnown ? (*branches)[output.index] : formulas_.symbol());
  }

  Formula allInputs(NodeId id) {
    Formula live = Formulas::kTrue;
    for (const Output input : graph_.nodes[id].inputs) {
      live = formulas_.both(live, isBackEdge(input) ? formulas_.symbol() : ofOutput(input));
    }
    for (const NodeId control : graph_.nodes[id].controls) {
      live = formulas_.both(live, isBackEdge({control}) ? formulas_.symbol() : live_[control]);
    }
    return live;
  }

  Formula anyInput(NodeId id, bool alongBackEdges) {
    Formula live = Formulas::kFalse;
    for (const Output input : graph_.nodes[id].inputs) {
      if (isBackEdge(input) == alongBackEdges) live = formulas_.either(live, ofOutput(input));
    }
    return live;
  }

  const Graph& graph_;
  const Frames& frames_;
  const NameSet& fed_;
  const std::vector<bool>& irregular_;

  Formulas formulas_;
  std::vector<Formula> live_;
  /// For a Switch: what each of its outputs needs besides its inputs.
  std::vector<const std::vector<Formula>*> branches_;
  /// By predicate and number of branches.
  std::map<std::pair<Output, int64_t>, std::vector<Formula>> choices_;
  const std::vector<Formula> unknownBranches_;
  /// For an Identity: the value that it repeats.
  std::vector<std::optional<Output>> copyOf_;
  Symbols running_, exited_;
  /// The assumptions: the regular loops' Merges, and the Switches before their Exits.
  std::map<NodeId, Formula> starts_;
  std::vector<NodeId> gates_;
};

}  // namespace

std::vector<Formula> livenessOf(const Graph& graph, const Frames& frames, const NameSet& fed) {
  constexpr int kHopefulRounds = 3;
  std::vector<bool> irregular(frames.frames.size());
  for (int round = 1;; ++round) {
    Propagation propagation(graph, frames, fed, irregular);
    const std::vector<int> refuted = propagation.refutedFrames();
    if (refuted.empty()) return propagation.take();
    for (const int frame : refuted) irregular[frame] = true;
    if (round == kHopefulRounds) irregular.assign(irregular.size(), true);
  }
}

}  // namespace meshwright::tf
