#include "memory/liveness.h"

#include "cluster/block_graph.h"
#include "fuse/views.h"

namespace meshwright {

Liveness::Liveness(FuncOp function) {
  number(function.front());
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (Operation& op : block) {
      if (isa<ReshapeOp>(op)) continue;
      if (isa<TiledOp>(op)) {
        for (Value value : valuesUsedBy(&op)) use(storageOf(value), &op);
      }
      for (Value operand : op.getOperands()) {
        use(storageOf(operand), &op);
        if (std::optional<SliceView> view = viewOf(operand); view && view->start)
          use(storageOf(view->start), &op);
      }
    }
    // Peers may write the results of a collective from its start on.
    for (auto [start, collective] : startedCollectives(block)) {
      for (Value result : collective->getResults()) intervals_[result][0].start = timeOf(start);
    }
    // A loop's slots pass through its condition to its body or its results.
    if (auto loop = dyn_cast<WhileOp>(block.getParentOp());
        loop && &block == &loop.getCondition().front()) {
      for (Value slot : block.getArguments()) use(slot, block.getTerminator());
    }
  });
}

void Liveness::number(mlir::Block& block) {
  blockStarts_[&block] = now_;
  define(block.getArguments());
  for (Operation& op : block) {
    starts_[&op] = ++now_;
    if (auto loop = dyn_cast<WhileOp>(op)) {
      number(loop.getCondition().front());  // Its arguments take over from the initial values.
      ++now_;
      number(loop.getBody().front());
      ++now_;
    } else if (isa<CaseOp>(op)) {
      for (mlir::Region& branch : op.getRegions()) {
        ++now_;
        number(branch.front());
      }
      ++now_;
    }
    if (!isa<ReshapeOp>(op)) define(op.getResults());
  }
}

void Liveness::define(ValueRange values) {
  for (Value value : values) {
    storages_.push_back(value);
    intervals_[value].push_back({now_, now_});
  }
}

void Liveness::use(Value storage, Operation* user) {
  SmallVector<Interval> inBranches;
  int time = timeOf(user);
  for (; user->getBlock() != storage.getParentBlock(); user = user->getParentOp()) {
    if (auto loop = dyn_cast<WhileOp>(user->getParentOp())) {
      inBranches.clear();
      time = timeOf(loop.getBody().front().getTerminator());
    } else {
      inBranches.push_back({blockStarts_.lookup(user->getBlock()), time});
      time = timeOf(user->getParentOp());
    }
  }
  SmallVector<Interval, 1>& intervals = intervals_[storage];
  intervals[0].end = std::max(intervals[0].end, time);
  intervals.append(inBranches);
}

SmallVector<Interval, 1> Liveness::intervalsOf(Value storage) const {
  SmallVector<Interval, 1> all = intervals_.lookup(storage), disjoint;
  llvm::sort(all, [](Interval a, Interval b) { return a.start < b.start; });
  for (Interval interval : all) {
    if (disjoint.empty() || interval.start > disjoint.back().end) disjoint.push_back(interval);
    disjoint.back().end = std::max(disjoint.back().end, interval.end);
  }
  return disjoint;
}

}  // namespace meshwright
