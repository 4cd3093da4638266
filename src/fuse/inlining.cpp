// Walks a block backwards, handing each operand the *readings* of its user: the distinct ways in
// which the nests downstream index it. A value with one reading costs nothing extra to inline. One
// with several, or read again and again through a broadcast, is stored unless repeating is cheap.
#include "fuse/inlining.h"

#include "fuse/fusion_anatomy.h"
#include "fuse/views.h"

namespace meshwright {
namespace {

/// How many instructions an element may spend on repeating work before a store is cheaper.
constexpr int64_t kRepeatBudget = 4;
/// The same for a value that is much larger than what it is computed from.
constexpr int64_t kThinRepeatBudget = 24;
/// The same again for one of at least `kOutsizedBytes`, as all pairs of many things are. No cache
/// holds it, and the machine may not.
constexpr int64_t kOutsizedRepeatBudget = 400;
constexpr int64_t kOutsizedBytes = 64 << 20;
/// Keeps each loop body within what LLVM compiles in linear time.
constexpr int64_t kMostOpsPerRoot = 400;
/// A value outside a loop at least this long is computed too rarely to matter.
constexpr int64_t kHoistedTrips = 16;
constexpr size_t kMostReadings = 16;
/// Reductions that are unrolled inside each other multiply the code.
constexpr int64_t kMostUnrolledCopies = 16;

struct Reading {
  Operation* root;
  /// Identifies the index maps between the root and here; equal paths share their work.
  size_t path = 0;
  /// Whether the value's last dimension is the nest's innermost loop.
  bool rowMajor = true;
};

struct Demand {
  SmallVector<Reading, 2> readings;
  /// How many times each reading evaluates an element, apart from broadcasts.
  int64_t evaluations = 1;
  bool broadcast = false;
  /// The instructions already repeated between here and the roots.
  int64_t repeated = 0;
  /// How many elements an unrolled reduction downstream takes at once.
  int64_t copies = 1;

  void add(const Demand& other) {
    for (const Reading& reading : other.readings) {
      bool known = llvm::any_of(readings, [&](const Reading& seen) {
        return seen.root == reading.root && seen.path == reading.path;
      });
      if (!known && readings.size() < kMostReadings) readings.push_back(reading);
    }
    evaluations = std::max(evaluations, other.evaluations);
    broadcast |= other.broadcast;
    copies = std::max(copies, other.copies);
    repeated = std::max(repeated, other.repeated);
  }
};

/// The demand on an operand, given that on its user.
Demand demandOn(mlir::OpOperand& operand, Demand demand) {
  Operation* op = operand.getOwner();
  if (isa<PointwiseOp, ReshapeOp>(op)) return demand;
  int64_t count = countOf(operand.get());
  if (count == 1) {  // It is computed once, before the loops.
    for (Reading& reading : demand.readings) reading = {reading.root};
    return {demand.readings};
  }
  int64_t growth = std::max<int64_t>(1, countOf(op->getResult(0)) / count);
  bool keepsOrder = false;
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    keepsOrder = broadcast.getDimensions().back() == rankOf(operand.get()) - 1;
    bool hoisted = growth >= kHoistedTrips &&
                   llvm::all_of(demand.readings, [](const Reading& r) { return r.rowMajor; });
    if (keepsOrder && hoisted) return {demand.readings};
    demand.broadcast |= !keepsOrder || growth > kUnrolledSize;
  } else if (auto window = dyn_cast<ReduceWindowOp>(op)) {
    demand.evaluations *=
        std::max<int64_t>(1, productOf(window.getWindow()) / productOf(window.getStrides()));
  } else if (auto gather = dyn_cast<GatherOp>(op)) {
    demand.broadcast |=
        operand.get() == gather.getTable() && 2 * countOf(gather.getResult()) > count;
  } else if (isa<PadOp, ConcatenateOp>(op) && countOf(op->getResult(0)) > kUnrolledSize) {
    demand.evaluations *= growth;
  } else if (auto reduce = dyn_cast<ReduceOp>(op)) {
    keepsOrder = reducesOnlyTrailing(reduce);
    if (isElemental(op)) demand.copies *= count / countOf(op->getResult(0));
  }
  demand.evaluations = std::min<int64_t>(demand.evaluations, kMostReadings);
  for (Reading& reading : demand.readings) {
    if (!isAnchor(op))
      reading.path = llvm::hash_combine(reading.path, op, operand.getOperandNumber());
    reading.rowMajor &= keepsOrder;
  }
  return demand;
}

class InliningAnalysis {
 public:
  InliningAnalysis(mlir::Block& block, Fuel& fuel) : block_(block), fuel_(fuel) {}

  Inlining run() && {
    for (Operation& op : block_) {
      if (isThin(&op)) thin_.insert(&op);
      updated_.insert_range(updatedOperands(&op));
    }
    if (isa<WhileOp>(block_.getParentOp())) findRewrittenSlots();
    for (Operation& op : llvm::reverse(block_)) visit(&op);
    return std::move(result_);
  }

 private:
  /// A pointwise op on a carried value, or on its update, is likely to be written over it.
  void findRewrittenSlots() {
    llvm::DenseSet<Value> carried(llvm::from_range, block_.getArguments());
    for (Operation& op : block_) {
      for (auto [table, result] : llvm::zip(updatedOperands(&op), op.getResults())) {
        if (carried.contains(table)) carried.insert(result);
      }
      if (!isa<PointwiseOp>(op) || countOf(op.getResult(0)) <= kTinyElements) continue;
      for (Value operand : op.getOperands()) {
        if (carried.contains(operand)) updated_.insert(operand);
      }
    }
  }

  /// Whether the result is computed from far fewer elements than it has.
  bool isThin(Operation* op) const {
    if (!isElemental(op)) return false;
    if (isa<BroadcastOp>(op) &&
        countOf(op->getResult(0)) > kUnrolledSize * countOf(op->getOperand(0))) {
      return true;
    }
    return wideOperands(op) == 0;
  }

  int64_t wideOperands(Operation* op) const {
    llvm::SmallDenseSet<Value, 4> wide;
    for (Value operand : op->getOperands()) {
      if (countOf(operand) > 1 && !thin_.contains(operand.getDefiningOp())) wide.insert(operand);
    }
    return wide.size();
  }

  /// Decides on an elemental op, and charges `demand` for what inlining it repeats.
  bool isWorthInlining(Operation* op, Demand& demand) {
    // A late read of a small part would force a copy of the whole before it is updated.
    if (readsSmallWindow(op) && updated_.contains(op->getOperand(0))) return false;
    if (isa<ReduceOp>(op) && demand.copies * elementCost(op) > kMostUnrolledCopies) return false;
    for (const Reading& reading : demand.readings) {
      if (++sizes_[reading.root] > kMostOpsPerRoot) return false;
    }
    int64_t repeats = std::ssize(demand.readings) * demand.evaluations - 1 + demand.broadcast;
    int64_t cost = elementCost(op);
    if (repeats <= 0 || (cost == 0 && !isa<PointwiseOp>(op))) return true;

    bool thin = thin_.contains(op) && countOf(op->getResult(0)) > kTinyElements;
    if (!thin && (demand.broadcast || wideOperands(op) > 1)) return false;
    demand.repeated += std::max<int64_t>(cost, 1) * repeats;
    if (!thin || demand.broadcast) return demand.repeated <= kRepeatBudget;
    bool outsized = bytesOf(op->getResult(0)) >= kOutsizedBytes;
    return demand.repeated <= (outsized ? kOutsizedRepeatBudget : kThinRepeatBudget);
  }

  /// Whether the elements that `op` writes in place might also be read while it runs.
  static bool mightReadWhatItUpdates(Operation* op) {
    return llvm::any_of(updatedOperands(op),
                        [](Value table) { return llvm::any_of(table.getUsers(), isElemental); });
  }

  bool isUsedInRegions(Operation* op) const {
    return llvm::any_of(op->getUsers(),
                        [&](Operation* user) { return user->getBlock() != &block_; });
  }

  void demandMemory(Value value) {
    if (Operation* op = value.getDefiningOp()) result_.demanded.insert(op);
  }

  void demandArithmeticInMemory(Value value) {
    Operation* op = value.getDefiningOp();
    if (!op || !isAlwaysInlined(op)) return demandMemory(value);
    for (Value operand : op->getOperands()) demandArithmeticInMemory(operand);
  }

  void visit(Operation* op) {
    if (isUsedInRegions(op)) result_.demanded.insert(op);
    bool elemental = isElemental(op);
    if (!elemental && !isAnchor(op)) {
      for (Value operand : op->getOperands()) demandMemory(operand);
      return;
    }

    Demand demand = demands_.lookup(op);
    demands_.erase(op);
    bool stored = result_.demanded.contains(op);
    bool inlined = isAlwaysInlined(op) ||
                   (elemental && !stored && isWorthInlining(op, demand) && fuel_.spend());
    if (inlined) {
      result_.inlined.insert(op);
    } else {
      demand = {};
      stored = true;
    }

    if (stored && isa<ReshapeOp>(op)) {
      demandMemory(op->getOperand(0));
    } else if (stored && !(isa<ConstantOp>(op) && countOf(op->getResult(0)) <= kTinyElements)) {
      result_.roots.insert(op);
      demand.add({{Reading{op}}});
    }

    for (mlir::OpOperand& operand : op->getOpOperands()) {
      Operation* producer = operand.get().getDefiningOp();
      if (operand.getOperandNumber() < updatedOperands(op).size()) {
        demandMemory(operand.get());
      } else if (operand.getOperandNumber() > 0 && couldBeView(op)) {
        demandArithmeticInMemory(operand.get());  // A view finds its start there.
      } else if (mightReadWhatItUpdates(op)) {
        demandArithmeticInMemory(operand.get());
      } else if (producer && producer->getBlock() == &block_) {
        demands_[producer].add(demandOn(operand, demand));
      }
    }
  }

  mlir::Block& block_;
  Fuel& fuel_;
  Inlining result_;
  llvm::DenseSet<Operation*> thin_;
  llvm::DenseSet<Value> updated_;
  llvm::DenseMap<Operation*, Demand> demands_;
  llvm::DenseMap<Operation*, int64_t> sizes_;
};

}  // namespace

bool isAlwaysInlined(Operation* op) {
  return isa<ConstantOp, IotaOp, BroadcastOp, ReshapeOp>(op) && isElemental(op);
}

bool readsSmallWindow(Operation* op) {
  return isa<SliceOp, DynamicSliceOp, GatherOp>(op) &&
         4 * countOf(op->getResult(0)) <= countOf(op->getOperand(0));
}

Inlining decideInlining(mlir::Block& block, Fuel& fuel) {
  return InliningAnalysis(block, fuel).run();
}

}  // namespace meshwright
