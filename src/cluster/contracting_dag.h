#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "cluster/ordered_dag.h"
#include "cluster/ranked_list.h"

namespace meshwright {

/// A directed acyclic graph whose nodes can be contracted, for clusters that grow to any size.
/// Unlike `OrderedDag` it never gives up, and its order is of no use to others.
///
/// To find another path between two nodes it searches from both ends in turn, among the nodes that
/// lie between them in a topological order. Whichever search ends first has found all that must
/// move, so a contraction costs what its cheaper end does. If the searches meet, the nodes on the
/// path remember that landmark, and later searches stop at the first two that share it.
class ContractingDag {
 public:
  using Outcome = OrderedDag::Outcome;
  using Edge = std::pair<int, int>;

  /// Absent if the edges make a cycle.
  static std::optional<ContractingDag> of(int nodes, std::span<const Edge> edges);

  /// Makes one node of two, which need not be adjacent, unless a path through a third joins them.
  Outcome contract(int survivor, int absorbed);
  /// A third node on the path that stopped the last contraction.
  int detour() const { return detour_; }

  int size() const { return static_cast<int>(owners_.size()); }

 private:
  static constexpr int kNone = -1;

  /// What is known of a node when following edges in one direction.
  struct Node {
    /// May name absorbed nodes, and repeat.
    llvm::SmallVector<int, 2> neighbours;
    /// A node that this one leads to.
    int landmark = kNone;
    /// The last search that came here, and from where.
    int visitedIn = 0, parent = kNone;
    /// The last search that knew that it leads here, and the node that told it so.
    int reachedIn = 0, via = kNone;
  };

  /// One direction, with its breadth-first search.
  struct Side {
    std::vector<Node> nodes;
    /// Starts with the search's origin.
    std::vector<int> found;
    size_t nextNode = 0, nextEdge = 0;
  };

  enum class Step { Continues, Exhausted, Met };

  explicit ContractingDag(int nodes);

  int ownerOf(int node);
  void begin(Side& side, int origin);
  Step advance(Side& side, Side& opposite);
  /// Notes that `side` leads to `landmark` through `via`, and returns whether the searches met.
  bool reach(Side& side, Side& opposite, int landmark, int via);
  void remember(Side& side, int landmark, int via);
  void unite(int survivor, int absorbed, bool movingDescendants);

  Side forward_, backward_;
  std::vector<int> owners_;
  RankedList order_;
  int search_ = 0, detour_ = kNone;
};

}  // namespace meshwright
