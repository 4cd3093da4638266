#include "tensorflow/lowering/schedule.h"

#include "support/binary.h"
#include "tensorflow/lowering/rules.h"

namespace meshwright::tf {
namespace {

using Predecessors = SmallVector<NodeId, 4>;

Predecessors predecessorsOf(const Node& node) {
  const Rule* rule = findRule(node.op);
  const std::optional<std::string> letters =
      rule ? rule->lettersFor(node.inputs.size()) : std::nullopt;
  Predecessors found(node.controls.begin(), node.controls.end());
  for (auto [index, input] : llvm::enumerate(node.inputs)) {
    if (!letters || (*letters)[index] != '-') found.push_back(input.node);
  }
  return found;
}

}  // namespace

Result<std::vector<NodeId>> scheduleOf(const Function& function) {
  enum class State : uint8_t { Unneeded, Needed, Open, Done };
  const std::vector<Node>& nodes = function.body.nodes;
  std::vector<State> states(nodes.size(), State::Unneeded);
  std::vector<Predecessors> waitsFor(nodes.size());
  std::vector<bool> isBoundary(nodes.size());
  for (NodeId id : llvm::concat<const NodeId>(function.arguments, function.results)) {
    isBoundary[id] = true;
  }

  std::vector<NodeId> pending = function.results;
  llvm::append_range(pending, function.controlResults);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (std::exchange(states[id], State::Needed) == State::Needed) continue;
    waitsFor[id] = predecessorsOf(nodes[id]);
    llvm::append_range(pending, waitsFor[id]);
  }

  std::vector<NodeId> order;
  for (NodeId root = 0; root < std::ssize(nodes); ++root) {
    if (states[root] == State::Needed) pending.push_back(root);
    while (!pending.empty()) {
      const NodeId id = pending.back();
      states[id] = State::Open;
      if (waitsFor[id].empty()) {
        states[id] = State::Done;
        if (!isBoundary[id]) order.push_back(id);
        pending.pop_back();
      } else if (const NodeId next = waitsFor[id].pop_back_val(); states[next] == State::Needed) {
        pending.push_back(next);
      } else if (states[next] == State::Open) {
        return Status(StatusCode::InvalidArgument,
                      "node " + quote(nodes[next].name) + " depends on itself");
      }
    }
  }
  return order;
}

}  // namespace meshwright::tf
