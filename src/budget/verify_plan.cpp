#include "budget/verify_plan.h"

#include <map>

#include "cluster/block_graph.h"
#include "fuse/fusion_anatomy.h"
#include "ir/external_call_op.h"
#include "ir/transfer_ops.h"
#include "support/rounding.h"

namespace meshwright {
namespace {

/// Which value each stretch of memory holds.
class SymbolicMemory {
 public:
  Value read(const PlannedBuffer& buffer) const {
    auto found = stretches_.find({buffer.address.base, buffer.address.offset});
    return found == stretches_.end() ? Value() : found->second.value;
  }

  void write(const PlannedBuffer& buffer, Value value) {
    auto [base, offset] = buffer.address;
    if (buffer.bytes == 0) return;
    auto next = stretches_.lower_bound({base, offset + buffer.bytes});
    while (next != stretches_.begin()) {
      auto last = std::prev(next);
      if (last->first.first != base || last->second.end <= offset) break;
      stretches_.erase(last);
    }
    if (value) stretches_[{base, offset}] = {offset + buffer.bytes, value};
  }

  void intersect(const SymbolicMemory& other) {
    std::erase_if(stretches_, [&](const auto& stretch) {
      auto same = other.stretches_.find(stretch.first);
      return same == other.stretches_.end() || same->second.value != stretch.second.value;
    });
  }

 private:
  struct Stretch {
    int64_t end;
    Value value;
  };
  std::map<std::pair<int, int64_t>, Stretch> stretches_;
};

class PlanVerifier {
 public:
  PlanVerifier(const BufferPlan& plan, int workers) : plan_(plan), workers_(workers) {}

  LogicalResult run(FuncOp function) {
    for (Value argument : function.getArguments()) memory_.write(bufferOf(argument), argument);
    runBlock(function.front());
    Operation* end = function.front().getTerminator();
    int base = Address::kFirstArgument + function.getNumArguments();
    for (Value result : end->getOperands()) expect(end, {{base++}, bytesOf(result)}, result);
    return success(ok_);
  }

 private:
  const PlannedBuffer& bufferOf(Value value) const { return plan_.buffers[plan_.bufferOf(value)]; }

  void require(bool holds, Operation* op, const llvm::Twine& fault) {
    if (!holds && std::exchange(ok_, false)) op->emitOpError() << "in the memory plan " << fault;
  }

  /// Constants lie in a pool that nothing may write.
  bool holds(const PlannedBuffer& buffer, Value value) const {
    return buffer.bytes == 0 || buffer.address.base == Address::kConstants ||
           memory_.read(buffer) == storageOf(value);
  }

  void expect(Operation* op, const PlannedBuffer& buffer, Value value) {
    require(holds(buffer, value), op, "reads memory that does not hold its operand");
  }

  void write(Operation* op, const PlannedBuffer& buffer, Value value) {
    require(!buffer.readOnly || buffer.bytes == 0, op, "writes to what is read-only");
    if (int base = buffer.address.base; base == Address::kArena || base == Address::kSpill) {
      int64_t size = base == Address::kArena ? plan_.arenaBytes : plan_.spillBytes;
      require(buffer.address.offset + buffer.bytes <= size, op, "writes outside its space");
      require(buffer.address.offset % kBufferAlignment == 0, op, "has a misaligned buffer");
      require(buffer.filed == (base == Address::kSpill), op, "has a buffer in the wrong space");
    }
    memory_.write(buffer, value);
  }

  void runBlock(mlir::Block& block) {
    llvm::DenseSet<Value> stored;
    for (Operation& op : block) {
      for (Copy copy : plan_.copies.lookup(&op)) {
        const PlannedBuffer& from = plan_.buffers[copy.from];
        write(&op, plan_.buffers[copy.to], sourceOf(&op, from));
      }
      if (auto store = dyn_cast<StoreOp>(op);
          store && isFiled(store.getTable()) && countOf(store.getWindow()) == countOf(store)) {
        require(stored.insert(storageOf(store.getWindow())).second, &op, "stores a value again");
      }
      if (auto prefetch = dyn_cast<PrefetchOp>(op)) {
        require(llvm::any_of(prefetch.getTable().getUsers(), llvm::IsaPred<LoadOp>), &op,
                "starts a read that no load finishes");
      }
      if (auto loop = dyn_cast<WhileOp>(op)) {
        runLoop(loop);
      } else if (auto branches = dyn_cast<CaseOp>(op)) {
        runCase(branches);
      } else if (!isa<ConstantOp, ReshapeOp>(op) && &op != block.getTerminator()) {
        runKernel(&op);
      }
    }
  }

  /// What a copy for `op` finds in `from`.
  Value sourceOf(Operation* op, const PlannedBuffer& from) const {
    for (Value operand : op->getOperands()) {
      Value storage = storageOf(operand);
      if (storage.getDefiningOp<ConstantOp>() && &bufferOf(storage) == &from) return storage;
    }
    return memory_.read(from);
  }

  void runKernel(Operation* op) {
    SmallVector<Value> operands = valuesUsedBy(op), tables;
    for (Value value : llvm::concat<Value>(operands, llvm::to_vector_of<Value>(op->getResults()))) {
      require(isFiled(value) == bufferOf(value).filed, op, "has a buffer in the wrong space");
      require(!isFiled(value) || isTransfer(op), op, "uses a value that is not in RAM");
    }
    if (auto fusion = dyn_cast<FusionOp>(op)) tables = updatedInputs(fusion);
    if (auto store = dyn_cast<StoreOp>(op)) tables = {store.getTable()};
    for (auto [table, result] : llvm::zip(tables, op->getResults()))
      expect(op, bufferOf(result), table);
    for (Value operand : operands) expect(op, bufferOf(operand), operand);

    // An operand may give way to a result that lies exactly on it, in an op that works in place.
    llvm::erase_if(operands, [&](Value operand) {
      return isa<FusionOp, TiledOp, StoreOp, ExternalCallOp>(op) &&
             llvm::any_of(op->getResults(), [&](Value result) {
               return plan_.bufferOf(result) == plan_.bufferOf(operand);
             });
    });
    for (Value result : op->getResults()) write(op, bufferOf(result), result);
    if (auto workspace = plan_.workspaces.find(op); workspace != plan_.workspaces.end())
      write(op, {workspace->second, workspaceBytesOf(op, workers_)}, {});
    llvm::append_range(operands, op->getResults());
    for (Value value : operands)
      require(holds(bufferOf(value), value), op, "overwrites what it is using");
  }

  /// `sources` are already where `targets` lie, and take their names.
  void handOver(Operation* op, ValueRange sources, ValueRange targets) {
    for (auto [source, target] : llvm::zip(sources, targets)) expect(op, bufferOf(target), source);
    for (Value target : targets) write(op, bufferOf(target), target);
  }

  void runLoop(WhileOp loop) {
    mlir::Block &condition = loop.getCondition().front(), &body = loop.getBody().front();
    handOver(loop, loop.getInits(), condition.getArguments());
    SmallVector<Value> intact = valuesUsedBy(loop);
    llvm::erase_if(intact, [&](Value value) { return !holds(bufferOf(value), value); });
    runBlock(condition);
    Value continues = yieldedBy(loop.getCondition())[0];
    expect(loop, bufferOf(continues), continues);
    handOver(loop, condition.getArguments(), body.getArguments());
    runBlock(body);
    handOver(loop, yieldedBy(loop.getBody()), loop.getResults());
    // If one iteration spares all that it reads from outside, every iteration does.
    for (Value value : intact) {
      bool read = llvm::any_of(value.getUsers(),
                               [&](Operation* user) { return loop->isProperAncestor(user); });
      require(!read || holds(bufferOf(value), value), loop, "overwrites what it reads again");
    }
  }

  void runCase(CaseOp op) {
    expect(op, bufferOf(op.getIndex()), op.getIndex());
    SymbolicMemory before = memory_;
    std::optional<SymbolicMemory> after;
    for (mlir::Region& branch : op.getBranches()) {
      memory_ = before;
      runBlock(branch.front());
      handOver(op, yieldedBy(branch), op.getResults());
      if (after) memory_.intersect(*after);
      after = std::move(memory_);
    }
    memory_ = *std::move(after);
  }

  const BufferPlan& plan_;
  int workers_;
  SymbolicMemory memory_;
  bool ok_ = true;
};

}  // namespace

int64_t footprintOf(FuncOp function, const BufferPlan& plan) {
  int64_t bytes = plan.arenaBytes + plan.constantBytes;
  for (Value argument : function.getArguments()) bytes += isFiled(argument) ? 0 : bytesOf(argument);
  for (auto [type, donor] : llvm::zip(function.getResultTypes(), plan.resultDonors))
    bytes += isFiled(type) || donor ? 0 : toShape(type).bytes();
  return bytes;
}

LogicalResult verifyPlan(FuncOp function, const BufferPlan& plan, int workers) {
  return PlanVerifier(plan, workers).run(function);
}

}  // namespace meshwright
