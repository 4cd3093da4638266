#include "cluster/contracting_dag.h"

#include <algorithm>
#include <numeric>

namespace meshwright {

ContractingDag::ContractingDag(int nodes) : owners_(nodes), order_(nodes) {
  forward_.nodes.resize(nodes);
  backward_.nodes.resize(nodes);
  std::iota(owners_.begin(), owners_.end(), 0);
}

std::optional<ContractingDag> ContractingDag::of(int nodes, std::span<const Edge> edges) {
  ContractingDag graph(nodes);
  std::vector<int> waiting(nodes), order;
  for (const auto [from, to] : edges) {
    graph.forward_.nodes[from].neighbours.push_back(to);
    graph.backward_.nodes[to].neighbours.push_back(from);
    ++waiting[to];
  }
  for (int node = 0; node < nodes; ++node) {
    if (waiting[node] == 0) order.push_back(node);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const int successor : graph.forward_.nodes[order[next]].neighbours) {
      if (--waiting[successor] == 0) order.push_back(successor);
    }
  }
  if (std::ssize(order) < nodes) return std::nullopt;
  graph.order_.insertAfter(graph.order_.head(), order);
  return graph;
}

int ContractingDag::ownerOf(int node) {
  while (owners_[node] != node) node = owners_[node] = owners_[owners_[node]];
  return node;
}

ContractingDag::Outcome ContractingDag::contract(int survivor, int absorbed) {
  const bool survivorIsEarly = order_.rank(survivor) < order_.rank(absorbed);
  ++search_;
  begin(forward_, survivorIsEarly ? survivor : absorbed);
  begin(backward_, survivorIsEarly ? absorbed : survivor);
  for (bool isForward = true;; isForward = !isForward) {
    const Step step = isForward ? advance(forward_, backward_) : advance(backward_, forward_);
    if (step == Step::Met) return Outcome::Cycle;
    if (step == Step::Exhausted) {
      unite(survivor, absorbed, isForward);
      return Outcome::Done;
    }
  }
}

void ContractingDag::begin(Side& side, int origin) {
  side.found.assign(1, origin);
  side.nextNode = side.nextEdge = 0;
  side.nodes[origin].parent = kNone;
  if (const int landmark = side.nodes[origin].landmark; landmark != kNone) {
    side.nodes[landmark].reachedIn = search_;
    side.nodes[landmark].via = origin;
  }
}

ContractingDag::Step ContractingDag::advance(Side& side, Side& opposite) {
  const int origin = side.found.front(), goal = opposite.found.front();
  const int node = side.found[side.nextNode];
  llvm::SmallVector<int, 2>& neighbours = side.nodes[node].neighbours;
  while (side.nextEdge < neighbours.size() && ownerOf(neighbours[side.nextEdge]) == node) {
    neighbours[side.nextEdge] = neighbours.back();
    neighbours.pop_back();
  }
  if (side.nextEdge == neighbours.size()) {
    side.nextEdge = 0;
    return ++side.nextNode == side.found.size() ? Step::Exhausted : Step::Continues;
  }

  const int next = ownerOf(neighbours[side.nextEdge++]);
  if (next == goal) {
    if (node == origin) return Step::Continues;
    detour_ = node;
    remember(side, node, node);
    remember(opposite, node, goal);
    return Step::Met;
  }
  const bool liesBetween =
      (order_.rank(next) < order_.rank(goal)) == (order_.rank(origin) < order_.rank(goal));
  Node& visited = side.nodes[next];
  if (!liesBetween || visited.visitedIn == search_) return Step::Continues;
  visited.visitedIn = search_;
  visited.parent = node;
  side.found.push_back(next);
  const bool met = (visited.landmark != kNone && reach(side, opposite, visited.landmark, next)) ||
                   reach(side, opposite, next, next);
  return met ? Step::Met : Step::Continues;
}

bool ContractingDag::reach(Side& side, Side& opposite, int landmark, int via) {
  side.nodes[landmark].reachedIn = search_;
  side.nodes[landmark].via = via;
  if (opposite.nodes[landmark].reachedIn != search_) return false;
  detour_ = via;
  remember(side, landmark, via);
  remember(opposite, landmark, opposite.nodes[landmark].via);
  return true;
}

void ContractingDag::remember(Side& side, int landmark, int via) {
  for (int node = via; node != kNone; node = side.nodes[node].parent) {
    side.nodes[node].landmark = landmark;
  }
}

void ContractingDag::unite(int survivor, int absorbed, bool movingDescendants) {
  // The union takes the place of the end that stays, and what the other end leads to moves past it.
  std::vector<int>& moved = (movingDescendants ? forward_ : backward_).found;
  const int staying = (movingDescendants ? backward_ : forward_).found.front();
  std::ranges::sort(moved, {}, [&](int node) { return order_.rank(node); });
  for (const int node : moved) order_.remove(node);
  (movingDescendants ? moved.front() : moved.back()) = survivor;
  const int place = order_.previous(staying);
  order_.remove(staying);
  order_.insertAfter(place, moved);

  owners_[absorbed] = survivor;
  for (Side* side : {&forward_, &backward_}) {
    Node &kept = side->nodes[survivor], &gone = side->nodes[absorbed];
    if (kept.neighbours.size() < gone.neighbours.size()) kept.neighbours.swap(gone.neighbours);
    kept.neighbours.append(std::exchange(gone.neighbours, {}));
  }
}

}  // namespace meshwright
