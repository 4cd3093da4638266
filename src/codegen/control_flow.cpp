#include "codegen/control_flow.h"

#include "cluster/block_graph.h"
#include "codegen/loop_emission.h"
#include "codegen/nest_emitter.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/views.h"
#include "ir/device_ops.h"
#include "ir/external_call_op.h"
#include "ir/transfer_ops.h"

namespace meshwright {
namespace {

constexpr int64_t kLargestLocalBytes = 64;
/// Larger copies are worth sharing among workers.
constexpr int64_t kLargestInlineCopyBytes = 128 << 10;
/// LLVM takes more than linear time on a function with more instructions than this.
constexpr int64_t kInliningBudget = 6000;

/// The fields of `NativeFrame`, which are all pointers.
enum FrameField { kBases, kCancelled, kRunStep };

class ControlFlowEmitter {
 public:
  ControlFlowEmitter(llvm::IRBuilderBase& builder, llvm::Value* frame, const BufferPlan& plan,
                     ScheduleBuilder& steps, VectorFeatures features, int workers)
      : builder_(builder),
        frame_(frame),
        plan_(plan),
        steps_(steps),
        features_(features),
        workers_(workers) {}

  void emitFunction(Operation* op) {
    bases_ = loadPointer(frame_, kBases);
    cancelled_ = loadPointer(frame_, kCancelled);
    entry_ = builder_.GetInsertBlock();
    llvm::BasicBlock* start = appendBlock(builder_, "start");
    builder_.CreateBr(start);
    builder_.SetInsertPoint(start);
    abandon_ = appendBlock(builder_, "cancelled");
    llvm::ReturnInst::Create(builder_.getContext(), abandon_);

    // The runtime has already copied a loop's initial values into its slots.
    for (Value value : valuesUsedBy(op)) fetch(value);
    if (isa<WhileOp>(op)) llvm::for_each(op->getResults(), [&](Value slot) { fetch(slot); });
    emit(op);
    for (Value result : op->getResults()) flush(result);
    builder_.CreateRetVoid();
  }

 private:
  llvm::Value* loadPointer(llvm::Value* table, int64_t number) {
    return builder_.CreateLoad(builder_.getPtrTy(),
                               builder_.CreateConstGEP1_64(builder_.getPtrTy(), table, number));
  }

  bool isLocal(BufferId buffer) const { return plan_.buffers[buffer].bytes <= kLargestLocalBytes; }

  /// The buffer's place in the plan.
  llvm::Value* homeOf(BufferId buffer) {
    Address address = plan_.buffers[buffer].address;
    llvm::Value*& base = loadedBases_[address.base];
    if (!base) {
      llvm::IRBuilderBase::InsertPointGuard guard(builder_);
      builder_.SetInsertPoint(entry_->getTerminator());
      base = loadPointer(bases_, address.base);
    }
    return builder_.CreatePtrAdd(base, builder_.getInt64(address.offset));
  }

  llvm::Value* pointerTo(BufferId buffer) {
    if (!isLocal(buffer)) return homeOf(buffer);
    llvm::AllocaInst*& local = locals_[buffer];
    if (!local) {
      local = emitVariable(builder_,
                           llvm::ArrayType::get(builder_.getInt8Ty(), plan_.buffers[buffer].bytes));
      local->setAlignment(llvm::Align(16));
    }
    return local;
  }

  void copy(llvm::Value* to, llvm::Value* from, BufferId buffer) {
    builder_.CreateMemCpy(to, llvm::Align(1), from, llvm::Align(1), plan_.buffers[buffer].bytes);
  }

  void fetch(Value value) {
    BufferId buffer = plan_.bufferOf(value);
    if (!isLocal(buffer)) return;
    // With the values in plain sight, LLVM folds them into the arithmetic.
    if (auto constant = storageOf(value).getDefiningOp<ConstantOp>())
      return writeConstant(constant);
    copy(pointerTo(buffer), homeOf(buffer), buffer);
  }

  void flush(Value value) {
    BufferId buffer = plan_.bufferOf(value);
    if (isLocal(buffer) && !plan_.buffers[buffer].readOnly)
      copy(homeOf(buffer), pointerTo(buffer), buffer);
  }

  void writeConstant(ConstantOp constant) {
    BufferId buffer = plan_.bufferOf(constant);
    if (!isLocal(buffer)) return;
    std::vector<std::byte> bytes = toBytes(constant.getElements());
    size_t width = bytesOf(realTypeOf(elementOf(constant)));
    for (size_t at = 0; at < bytes.size(); at += width) {
      uint64_t bits = 0;
      std::memcpy(&bits, &bytes[at], width);
      builder_.CreateAlignedStore(builder_.getIntN(8 * width, bits),
                                  builder_.CreatePtrAdd(pointerTo(buffer), builder_.getInt64(at)),
                                  llvm::Align(width));
    }
  }

  llvm::Value* loadScalar(Value value, llvm::Type* type) {
    return builder_.CreateLoad(type, pointerTo(plan_.bufferOf(value)));
  }

  llvm::Value* callStep(int step) {
    auto* type = llvm::FunctionType::get(builder_.getInt8Ty(),
                                         {builder_.getPtrTy(), builder_.getInt64Ty()}, false);
    return builder_.CreateCall(type, loadPointer(frame_, kRunStep),
                               {frame_, builder_.getInt64(step)});
  }

  void continueIf(llvm::Value* goesOn) {
    llvm::BasicBlock* next = appendBlock(builder_, "next");
    builder_.CreateCondBr(builder_.CreateIsNotNull(goesOn), next, abandon_);
    builder_.SetInsertPoint(next);
  }

  void emitBlock(mlir::Block& block) {
    for (Operation& op : block) {
      for (Copy each : plan_.copies.lookup(&op)) {
        if (plan_.buffers[each.to].filed) {
          continueIf(callStep(steps_.addCopy(each, &op)));
        } else if (plan_.buffers[each.to].bytes > kLargestInlineCopyBytes) {
          callStep(steps_.addCopy(each, &op));
        } else {
          copy(pointerTo(each.to), pointerTo(each.from), each.to);
        }
      }
      emit(&op);
    }
  }

  void emit(Operation* op) {
    if (auto loop = dyn_cast<WhileOp>(op)) return emitWhile(loop);
    if (auto branches = dyn_cast<CaseOp>(op)) return emitCase(branches);
    if (auto constant = dyn_cast<ConstantOp>(op)) return writeConstant(constant);
    if (!steps_.isKernel(op)) return;
    auto fusion = dyn_cast<FusionOp>(op);
    if (fusion && tryInline(fusion)) return;

    for (Value value : valuesUsedBy(op)) {
      std::optional<SliceView> view = viewOf(value);
      flush(view && view->start ? view->start : value);
    }
    // An update in place reads its result, which a copy may just have filled.
    if (isa<StoreOp>(op) || (fusion && !updatedInputs(fusion).empty()))
      llvm::for_each(op->getResults(), [&](Value result) { flush(result); });
    llvm::Value* goesOn = callStep(steps_.addKernel(op));
    if (involvesDevices(op) || isTransfer(op) || isa<ExternalCallOp>(op)) continueIf(goesOn);
    for (Value result : op->getResults()) fetch(result);
  }

  bool tryInline(FusionOp fusion) {
    Nest nest(fusion);
    NestPlan plan = planAlone(nest, features_, workers_);
    if (plan.tiling.divides() || inlined_ + plan.codeSize > kInliningBudget) return false;
    inlined_ += plan.codeSize;
    SmallVector<llvm::Value*> arrays;
    for (Value operand : fusion.getOperands()) arrays.push_back(pointerTo(plan_.bufferOf(operand)));
    for (Value result : fusion.getResults()) arrays.push_back(pointerTo(plan_.bufferOf(result)));
    emitNest(builder_, features_, nest, plan, arrays);
    return true;
  }

  void emitWhile(WhileOp loop) {
    llvm::BasicBlock *test = appendBlock(builder_, "test"), *body = appendBlock(builder_, "body"),
                     *done = appendBlock(builder_, "done");
    builder_.CreateBr(test);
    builder_.SetInsertPoint(test);
    emitBlock(loop.getCondition().front());
    llvm::Value* continues = loadScalar(yieldedBy(loop.getCondition())[0], builder_.getInt8Ty());
    builder_.CreateCondBr(builder_.CreateIsNotNull(continues), body, done);

    builder_.SetInsertPoint(body);
    emitBlock(loop.getBody().front());
    llvm::LoadInst* cancelled = builder_.CreateLoad(builder_.getInt8Ty(), cancelled_);
    cancelled->setAtomic(llvm::AtomicOrdering::Monotonic);
    builder_.CreateCondBr(builder_.CreateIsNull(cancelled), test, abandon_);
    builder_.SetInsertPoint(done);
  }

  void emitCase(CaseOp op) {
    llvm::BasicBlock* done = appendBlock(builder_, "done");
    llvm::SwitchInst* choice =
        builder_.CreateSwitch(loadScalar(op.getIndex(), builder_.getInt32Ty()), done);
    for (auto [number, branch] : llvm::enumerate(op.getBranches())) {
      llvm::BasicBlock* block = appendBlock(builder_, "branch");
      number + 1 == op.getNumRegions() ? choice->setDefaultDest(block)
                                       : choice->addCase(builder_.getInt32(number), block);
      builder_.SetInsertPoint(block);
      emitBlock(branch.front());
      builder_.CreateBr(done);
    }
    builder_.SetInsertPoint(done);
  }

  llvm::IRBuilderBase& builder_;
  llvm::Value* frame_;
  const BufferPlan& plan_;
  ScheduleBuilder& steps_;
  VectorFeatures features_;
  int workers_;
  llvm::Value *bases_ = nullptr, *cancelled_ = nullptr;
  llvm::BasicBlock *entry_ = nullptr, *abandon_ = nullptr;
  llvm::DenseMap<int, llvm::Value*> loadedBases_;
  llvm::DenseMap<BufferId, llvm::AllocaInst*> locals_;
  int64_t inlined_ = 0;
};

}  // namespace

FunctionId defineControlFlow(Operation* op, const BufferPlan& plan, ScheduleBuilder& steps,
                             Jit& jit, int workers) {
  return jit.define(Jit::Scalar::Void, {Jit::Scalar::Pointer},
                    [&](llvm::IRBuilderBase& builder, ArrayRef<llvm::Value*> arguments) {
                      ControlFlowEmitter(builder, arguments[0], plan, steps, jit.target().features,
                                         workers)
                          .emitFunction(op);
                    });
}

}  // namespace meshwright
