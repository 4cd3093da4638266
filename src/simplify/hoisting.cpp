// Moves loop-invariant ops out of a loop, except those that are cheaper to repeat than to store and
// read back. Those stay, and are copied out when a hoisted op needs them.

#include <mlir/IR/IRMapping.h>

#include "ir/device_ops.h"
#include "ir/external_call_op.h"
#include "simplify/matching.h"
#include "simplify/rules.h"

namespace meshwright::rules {
namespace {

/// A result up to this size stays in cache at no cost, however it was made.
constexpr int64_t kNegligibleBytes = 256;
/// The memory that the all-gathers hoisted from one loop may share. Weights are sharded to save
/// memory, which gathering them all ahead of the loop would undo.
constexpr int64_t kGatheredBytes = 64 << 20;

class Hoister {
 public:
  Hoister(WhileOp loop, mlir::Block& block) : loop_(loop), block_(block) {}

  bool run(Fuel& fuel) {
    bool changed = false;
    const auto exchanges = std::max<int64_t>(llvm::range_size(block_.getOps<ExchangeOp>()), 1);
    for (Operation& op : llvm::make_early_inc_range(block_.without_terminator())) {
      // Moving a loop might run one that never ends, and a barrier pins recomputation in place.
      // A call may fail, which it must not do if the loop makes no trips.
      if (isa<WhileOp, CaseOp, BarrierOp, ExternalCallOp>(op)) continue;
      std::optional<int64_t> sourceBytes = sourceBytesOf(op);
      if (!sourceBytes || !mlir::isMemoryEffectFree(&op)) continue;
      if (isa<ExchangeOp>(op) && growthOf(op) > kGatheredBytes / exchanges) continue;
      if (isBetterRepeated(op, *sourceBytes)) {
        repeated_[&op] = std::min(*sourceBytes, bytesOf(op.getResult(0)));
      } else if (fuel.spend()) {
        hoist(op);
        changed = true;
      }
    }
    return changed;
  }

 private:
  /// The memory that an invariant op is computed from; empty if it is not invariant.
  std::optional<int64_t> sourceBytesOf(Operation& op) const {
    int64_t total = 0;
    for (Value operand : op.getOperands()) {
      int64_t bytes = bytesOf(operand);
      if (operand.getParentBlock() == &block_) {
        auto known = repeated_.find(operand.getDefiningOp());
        if (known == repeated_.end()) return std::nullopt;
        bytes = known->second;
      }
      total = isa<ConcatenateOp>(op) ? total + bytes : std::max(total, bytes);
    }
    return total;
  }

  static int64_t growthOf(Operation& op) {
    int64_t growth = 0;
    for (auto [input, result] : llvm::zip(op.getOperands(), op.getResults()))
      growth += bytesOf(result) - bytesOf(input);
    return growth;
  }

  static bool isBetterRepeated(Operation& op, int64_t sourceBytes) {
    if (isa<BroadcastOp, IotaOp>(op)) return true;
    Value result = op.getResult(0);
    if (isa<ConstantOp>(op)) return bool(uniformConstantOf(result));
    if (bytesOf(result) <= kNegligibleBytes) return false;
    if (isa<SliceOp, DynamicSliceOp>(op)) return true;
    return isa<PointwiseOp, ReshapeOp, TransposeOp, ReverseOp, PadOp, ConcatenateOp>(op) &&
           bytesOf(result) > sourceBytes;
  }

  void hoist(Operation& op) {
    llvm::SetVector<Operation*> needed;
    auto require = [&](Operation* user) {
      for (Value operand : user->getOperands()) {
        if (operand.getParentBlock() == &block_ && !copies_.contains(operand)) {
          needed.insert(operand.getDefiningOp());
        }
      }
    };
    require(&op);
    for (size_t next = 0; next < needed.size(); ++next) require(needed[next]);
    SmallVector<Operation*> ordered(needed.getArrayRef());
    llvm::sort(ordered, [](Operation* a, Operation* b) { return a->isBeforeInBlock(b); });

    mlir::OpBuilder builder(loop_);
    for (Operation* source : ordered) builder.clone(*source, copies_);
    for (mlir::OpOperand& operand : op.getOpOperands())
      operand.set(copies_.lookupOrDefault(operand.get()));
    op.moveBefore(loop_);
  }

  WhileOp loop_;
  mlir::Block& block_;
  /// The invariant ops that stay, with the memory that each reads.
  llvm::DenseMap<Operation*, int64_t> repeated_;
  mlir::IRMapping copies_;
};

}  // namespace

bool hoistInvariants(WhileOp op, Fuel& fuel) {
  if (op.getNumResults() == 0) return false;
  bool changed = false;
  for (mlir::Region& region : op->getRegions()) {
    if (!Hoister(op, region.front()).run(fuel)) continue;
    eraseDeadOps(region.front());
    changed = true;
  }
  return changed;
}

}  // namespace meshwright::rules
