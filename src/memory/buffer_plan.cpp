// 1. Tie the values that should be one buffer, innermost loops first: a loop's slots with what
//    enters and leaves them, an update with its table, a result with what is returned.
// 2. Pair donated arguments with results. Those that name their result were paired before step 1.
// 3. Let elementwise kernels and aliasing calls overwrite operands that die there.
// 4. Pack what is neither argument, result nor constant into the arena, or into the spill file.
// 5. List a copy for each tie of step 1 that could not be made.
#include "memory/buffer_plan.h"

#include <list>

#include "cluster/block_graph.h"
#include "fuse/fusion_anatomy.h"
#include "fuse/library_kernels.h"
#include "fuse/views.h"
#include "ir/external_call_op.h"
#include "ir/transfer_ops.h"
#include "memory/coalescing.h"
#include "memory/packing.h"
#include "memory/scratch_layout.h"

namespace meshwright {
namespace {

using Group = Coalescing::Group;

struct Tie {
  Operation* op;
  Value source;
  /// A value, or the number of one of the function's results.
  std::variant<Value, unsigned> destination;
};

class BufferPlanner {
 public:
  BufferPlanner(FuncOp function, PassContext& context)
      : function_(function), context_(context), liveness_(function), groups_(function, liveness_) {
    forEachControlBlock(function, [&](mlir::Block& block) {
      llvm::append_range(ops_, llvm::make_pointer_range(block));
    });
    plan_.resultDonors.resize(function.getNumResults());
  }

  BufferPlan run() && {
    for (mlir::BlockArgument argument : function_.getArguments()) {
      if (!isDonated(argument) || !joinNamedResult(argument))
        groups_.freeze(groups_.groupOf(argument));
    }
    for (Operation* op : ops_) {
      if (isa<ConstantOp>(op) || op->getDiscardableAttr(kViewAttribute))
        groups_.freeze(groups_.groupOf(op->getResult(0)));
      collectTies(op);
    }
    for (const Tie& tie : llvm::reverse(ties_))
      tryJoin(groups_.groupOf(tie.source), destinationOf(tie));
    pairDonations();
    overwriteOperands();
    recordDonors();
    assignAddresses();
    for (const Tie& tie : ties_) {
      addCopy(tie.op, {buffers_.at(groups_.groupOf(tie.source)), buffers_.at(destinationOf(tie))});
    }
    return std::move(plan_);
  }

 private:
  bool isDonated(mlir::BlockArgument argument) {
    return function_.getArgAttr(argument.getArgNumber(), kDonatedAttribute) != nullptr;
  }

  /// Returns false if the argument may go to only one result, which cannot take it.
  bool joinNamedResult(mlir::BlockArgument argument) {
    auto result =
        function_.getArgAttrOfType<mlir::IntegerAttr>(argument.getArgNumber(), kDonatedAttribute);
    return !result || tryJoin(groups_.groupOf(argument), groups_.groupOfResult(result.getInt()));
  }

  Group destinationOf(const Tie& tie) {
    const auto* value = std::get_if<Value>(&tie.destination);
    return value ? groups_.groupOf(*value)
                 : groups_.groupOfResult(std::get<unsigned>(tie.destination));
  }

  bool tryJoin(Group first, Group second) {
    return first == second ||
           (context_.fuel.remains() && groups_.join(first, second) && context_.fuel.spend());
  }

  void collectTies(Operation* op) {
    auto tie = [&](ValueRange sources, ValueRange destinations) {
      for (auto [source, destination] : llvm::zip(sources, destinations)) {
        ties_.push_back({op, source, Value(destination)});
      }
    };
    auto loop = dyn_cast<WhileOp>(op->getParentOp());
    if (auto fusion = dyn_cast<FusionOp>(op)) {
      tie(updatedInputs(fusion), op->getResults());
    } else if (auto store = dyn_cast<StoreOp>(op)) {
      tie(store.getTable(), op->getResults());
    } else if (isa<WhileOp>(op)) {
      tie(op->getOperands(), op->getResults());
    } else if (isa<YieldOp>(op) && !(loop && op->getParentRegion() == &loop.getCondition())) {
      tie(op->getOperands(), op->getParentOp()->getResults());
    } else if (isa<mlir::func::ReturnOp>(op)) {
      for (mlir::OpOperand& result : op->getOpOperands()) {
        ties_.push_back({op, result.get(), result.getOperandNumber()});
      }
    }
  }

  void recordDonors() {
    for (mlir::BlockArgument argument : function_.getArguments()) {
      if (std::optional<unsigned> result = groups_.resultOf(groups_.groupOf(argument))) {
        plan_.resultDonors[*result] = argument.getArgNumber();
      }
    }
  }

  void pairDonations() {
    constexpr int kMostAttempts = 32;
    recordDonors();
    // Results usually come in the order of the arguments that they replace.
    std::map<int64_t, std::list<unsigned>> openResults;
    for (auto [number, type] : llvm::enumerate(function_.getResultTypes())) {
      if (!plan_.resultDonors[number] && !isFiled(type))
        openResults[toShape(type).bytes()].push_back(number);
    }
    for (mlir::BlockArgument argument : function_.getArguments()) {
      Group group = groups_.groupOf(argument);
      if (!isDonated(argument) || groups_.resultOf(group)) continue;
      // Taking over a file would save no RAM.
      std::list<unsigned>& open =
          openResults[isFiled(Value(argument)) ? -1 : bytesOf(Value(argument))];
      auto last = std::next(open.begin(), std::min<int64_t>(kMostAttempts, open.size()));
      auto paired = std::find_if(open.begin(), last, [&](unsigned result) {
        return tryJoin(group, groups_.groupOfResult(result));
      });
      if (paired != last) {
        open.erase(paired);
      } else if (!groups_.isShared(group)) {
        groups_.freeze(group);
      }
    }
  }

  /// Where this fails, the call itself copies the input.
  void joinAliases(ExternalCallOp call) {
    for (mlir::OpResult result : call.getResults()) {
      if (Value input = call.getAliasedInput(result.getResultNumber()))
        tryJoin(groups_.groupOf(input), groups_.groupOf(result));
    }
  }

  void overwriteOperands() {
    for (Operation* op : ops_) {
      if (auto call = dyn_cast<ExternalCallOp>(op)) joinAliases(call);
      if (!isa<FusionOp, TiledOp>(op)) continue;
      SmallVector<Value> operands = valuesUsedBy(op);
      for (Value result : op->getResults()) {
        if (countOf(result) <= kTinyElements) continue;
        for (Value operand : operands) {
          if (bytesOf(operand) != bytesOf(result)) continue;
          if (tryJoin(groups_.groupOf(operand), groups_.groupOf(result))) break;
        }
      }
    }
  }

  BufferId addBuffer(Address address, Type type) {
    plan_.buffers.push_back({address, toShape(type).bytes(), /*readOnly=*/false, isFiled(type)});
    return static_cast<BufferId>(plan_.buffers.size()) - 1;
  }

  void addCopy(Operation* op, Copy copy) {
    if (copy.from != copy.to && plan_.buffers[copy.to].bytes > 0) plan_.copies[op].push_back(copy);
  }

  void assignAddresses() {
    int firstResult = Address::kFirstArgument + function_.getNumArguments();
    for (auto [number, type] : llvm::enumerate(function_.getResultTypes())) {
      buffers_[groups_.groupOfResult(number)] =
          addBuffer({firstResult + static_cast<int>(number)}, type);
    }

    std::vector<Request> requests, spillRequests;
    std::vector<BufferId> temporaries, spilled;
    for (Value value : liveness_.storages()) {
      Group group = groups_.groupOf(value);
      auto [buffer, isNew] = buffers_.try_emplace(group);
      if (isNew) buffer->second = addBuffer({}, value.getType());
      plan_.storages[value] = buffer->second;
      if (!isNew) continue;

      if (viewOf(value)) {
        plan_.buffers.back() = {{Address::kConstants}, /*bytes=*/0, /*readOnly=*/true};
        continue;
      }
      if (auto constant = value.getDefiningOp<ConstantOp>()) {
        plan_.buffers.back() = {
            {Address::kConstants, plan_.constantBytes}, bytesOf(value), /*readOnly=*/true};
        plan_.constantBytes += paddedBytes(bytesOf(value));
        plan_.constants.push_back(constant);
        continue;
      }
      if (auto argument = dyn_cast<mlir::BlockArgument>(value);
          argument && argument.getOwner() == &function_.front()) {
        Address incoming = {Address::kFirstArgument + static_cast<int>(argument.getArgNumber())};
        if (!groups_.isShared(group)) {
          plan_.buffers.back() = {incoming, bytesOf(value), /*readOnly=*/true, isFiled(value)};
          continue;
        }
        // It is overwritten, but no result took its memory, so it moves to the arena.
        addCopy(function_, {addBuffer(incoming, value.getType()), plan_.storages[value]});
      }
      Interval span = groups_.spanOf(group);
      (isFiled(value) ? spillRequests : requests)
          .push_back({span.start, span.end, paddedBytes(bytesOf(value))});
      (isFiled(value) ? spilled : temporaries).push_back(plan_.storages[value]);
    }

    std::vector<Operation*> workspaceUsers;
    for (Operation* op : ops_) {
      if (int64_t bytes = workspaceBytesOf(op, context_.workers); bytes > 0) {
        requests.push_back({liveness_.timeOf(op), liveness_.timeOf(op), paddedBytes(bytes)});
        workspaceUsers.push_back(op);
      }
    }

    Packing packing = packBestFit(requests);
    plan_.arenaBytes = packing.bytes;
    auto offset = packing.offsets.begin();
    for (BufferId buffer : temporaries)
      plan_.buffers[buffer].address = {Address::kArena, *offset++};
    for (Operation* op : workspaceUsers) plan_.workspaces[op] = {Address::kArena, *offset++};

    Packing spill = packBestFit(spillRequests);
    plan_.spillBytes = spill.bytes;
    for (auto [buffer, start] : llvm::zip(spilled, spill.offsets))
      plan_.buffers[buffer].address = {Address::kSpill, start};
  }

  FuncOp function_;
  PassContext& context_;
  Liveness liveness_;
  Coalescing groups_;
  std::vector<Operation*> ops_;  ///< Outer blocks first.
  std::vector<Tie> ties_;
  llvm::DenseMap<Group, BufferId> buffers_;
  BufferPlan plan_;
};

}  // namespace

int64_t workspaceBytesOf(Operation* op, int workers) {
  if (auto tiled = dyn_cast<TiledOp>(op)) return layOutScratch(tiled).bytes * workers;
  std::optional<LibraryKernel> kernel = libraryKernelOf(op);
  return kernel ? workspaceBytes(*kernel, workers) : 0;
}

BufferPlan planBuffers(FuncOp function, PassContext& context) {
  return BufferPlanner(function, context).run();
}

}  // namespace meshwright
