#include "memory/coalescing.h"

#include "cluster/block_graph.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/stage_rows.h"
#include "ir/external_call_op.h"
#include "ir/transfer_ops.h"

namespace meshwright {

Coalescing::Coalescing(FuncOp function, const Liveness& liveness) : liveness_(liveness) {
  for (Value value : liveness.storages()) {
    Group group = groups_[value] = newGroup();
    for (Interval interval : liveness.intervalsOf(value)) {
      members_[group].segments[interval.start] = {interval.end, value};
    }
  }
  forEachControlBlock(function, [&](mlir::Block& block) {
    Operation *parent = block.getParentOp(), *terminator = block.getTerminator();
    auto loop = dyn_cast<WhileOp>(parent);
    if (loop && block.getParent() == &loop.getCondition()) return;
    for (auto [slot, source] : llvm::enumerate(terminator->getOperands())) {
      if (parent == function) {
        Group group = resultGroups_.emplace_back(newGroup());
        members_[group].result = slot;
        addHandover(group, terminator, source, std::numeric_limits<int>::max());
        continue;
      }
      Group group = groupOf(parent->getResult(slot));
      addHandover(group, terminator, source, liveness.timeOf(terminator));
      if (!loop) continue;
      Group entering = groupOf(loop.getCondition().getArgument(slot));
      members_[entering].segments.begin()->second.source = storageOf(loop.getInits()[slot]);
      unite(group, entering);
      unite(group, groupOf(block.getArgument(slot)));
    }
  });
}

Coalescing::Group Coalescing::newGroup() {
  auto group = static_cast<Group>(members_.size());
  members_.push_back({.parent = group});
  return group;
}

Coalescing::Group Coalescing::find(Group group) {
  while (members_[group].parent != group) {
    group = members_[group].parent = members_[members_[group].parent].parent;
  }
  return group;
}

void Coalescing::addHandover(Group group, Operation* terminator, Value source, int end) {
  members_[group].segments[liveness_.timeOf(terminator)] = {end, nullptr, storageOf(source)};
}

void Coalescing::unite(Group into, Group from) {
  members_[into].segments.merge(members_[from].segments);
  if (members_[from].result) members_[into].result = members_[from].result;
  members_[into].shared = true;
  members_[from].parent = into;
}

bool Coalescing::mayPrecede(const Placed& earlier, const Placed& later) {
  if (earlier.first == later.first || earlier.second.end > later.first) return false;
  if (earlier.second.end < later.first) return true;
  Value dying = earlier.second.value, born = later.second.value;
  if (!dying) return false;
  if (dying == later.second.source) return true;
  auto result = llvm::dyn_cast_if_present<mlir::OpResult>(born);
  if (!result) return false;
  if (auto store = dyn_cast<StoreOp>(result.getOwner()))
    return dying == storageOf(store.getTable()) && dying != storageOf(store.getWindow());
  if (auto call = dyn_cast<ExternalCallOp>(result.getOwner())) {
    Value aliased = call.getAliasedInput(result.getResultNumber());
    return aliased && storageOf(aliased) == dying &&
           llvm::count(llvm::map_range(call.getInputs(), storageOf), dying) == 1;
  }
  if (auto tiled = dyn_cast<TiledOp>(result.getOwner())) return mayOverwrite(tiled, dying, result);
  auto fusion = dyn_cast<FusionOp>(result.getOwner());
  return fusion && mayOverwrite(fusion, dying, result);
}

bool Coalescing::join(Group first, Group second) {
  if (first == second) return true;
  if (members_[first].segments.size() < members_[second].segments.size()) std::swap(first, second);
  const Members &larger = members_[first], &smaller = members_[second];
  if (larger.frozen || smaller.frozen || (larger.result && smaller.result)) return false;
  for (const Placed& segment : smaller.segments) {
    auto next = larger.segments.lower_bound(segment.first);
    if (next != larger.segments.end() && !mayPrecede(segment, *next)) return false;
    if (next != larger.segments.begin() && !mayPrecede(*std::prev(next), segment)) return false;
  }
  unite(first, second);
  return true;
}

Interval Coalescing::spanOf(Group group) const {
  const std::map<int, Segment>& segments = members_[group].segments;
  return {segments.begin()->first, segments.rbegin()->second.end};
}

}  // namespace meshwright
