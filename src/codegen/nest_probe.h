#pragma once

#include "codegen/nest_plan.h"

namespace meshwright {

/// A nest lowered at one symbolic point, with a variable for each loop. Every choice of loops is
/// made by looking at this graph, so none depends on which ops the fusion holds.
class NestProbe {
 public:
  /// The point lies in the given piece of each loop, or else in the longest.
  NestProbe(const Nest& nest, ArrayRef<Loop> loops, ArrayRef<LoopPiece> pieces = {});

  /// The ends of the stretches of a loop, without lanes or cuts, in which some guard always holds.
  /// Guards that also vary with other loops count only with `edgesOfWindows`.
  Dimensions findCuts(size_t depth, bool edgesOfWindows) const;

  /// Whether every index steps through loop `outer` and the next as through one.
  bool canMerge(size_t outer);

  /// The width that vectors are sized for. Up to a quarter of the elements in the inner loops are
  /// wider, and take several registers each.
  int64_t prevailingElementBytes() const;

  /// A loop that walks contiguous memory where the lanes do not. Unrolling it turns gathers into
  /// whole loads and a transposition in registers.
  std::optional<size_t> findCrossingLoop() const;

  /// Rough counts of the instructions in one copy of the body, and of all that the nest executes.
  int64_t bodyCost() const;
  double totalCost();
  /// The same for the longest run of instructions in the body of which each needs the one before.
  int64_t longestChain() const;

 private:
  template <typename Visit>
  void forEachWrite(const Visit& visit) const;
  bool crosses(const Node& node, size_t depth) const;
  double costOf(const Node& node) const;
  int64_t combinerCost() const;

  Nest::Kind kind_;
  SmallVector<Loop> loops_;
  ElementGraph graph_;
  SmallVector<const Atom*> variables_;
  Effects effects_;
};

}  // namespace meshwright
