#include "fuse/passes.h"
#include "ir/builder.h"
#include "simplify/matching.h"
#include "simplify/ranges.h"
#include "simplify/sweep.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// What the stacks of one loop may take.
constexpr int64_t kMostStackBytes = 32 << 20;
/// A smaller sum stays in the first cache, where updating it costs little.
constexpr int64_t kFewestSumElements = 1 << 13;

class LoopProducts {
 public:
  LoopProducts(WhileOp loop, int64_t trips, TensorBuilder& build)
      : loop_(loop),
        trips_(trips),
        yield_(loop.getBody().front().getTerminator()),
        build_(build),
        inside_(yield_),
        body_(inside_, loop.getLoc()),
        inits_(loop.getInits()) {}

  Values run(Fuel& fuel) {
    SmallVector<std::pair<unsigned, DotOp>> products;
    for (unsigned slot : llvm::seq(loop_.getNumResults())) {
      DotOp dot = productAddedTo(slot);
      if (!dot || !fuel.spend()) continue;
      products.emplace_back(slot, dot);
      for (Value operand : dot->getOperands()) stack(operand);
    }
    if (products.empty()) return {};

    auto loop = build_.create<WhileOp>(ValueRange(inits_).getTypes(), inits_);
    loop.getCondition().takeBody(loop_.getCondition());
    loop.getBody().takeBody(loop_.getBody());
    Values results(loop.getResults().take_front(loop_.getNumResults()));
    for (auto [slot, dot] : products) {
      yield_->setOperand(slot, loop.getBody().getArgument(slot));
      TensorBuilder after(build_.ops(), dot.getLoc());
      auto withTrips = [&,
                        trip = std::ssize(dot.getIndexSpace().factors)](ArrayRef<int64_t> factors) {
        Dimensions all = {trip};
        llvm::append_range(all, factors);
        return all;
      };
      Value whole =
          after.create<DotOp>(dot.getType(), loop.getResult(stacks_[dot.getLhs()]),
                              loop.getResult(stacks_[dot.getRhs()]), withTrips(dot.getLhsFactors()),
                              withTrips(dot.getRhsFactors()));
      results[slot] = after.apply(Add, inits_[slot], whole);
    }
    eraseDeadOps(loop.getBody().front());
    return results;
  }

 private:
  /// Null unless the loop does nothing else with `slot`, and stacking the operands is cheaper.
  DotOp productAddedTo(unsigned slot) const {
    Value sum = loop_->getRegion(1).getArgument(slot);
    PointwiseOp add = pointwiseOf(yield_->getOperand(slot), Add);
    if (!add || !add->hasOneUse() || !sum.hasOneUse() ||
        !llvm::is_contained(add.getInputs(), sum) ||
        !loop_->getRegion(0).getArgument(slot).use_empty()) {
      return {};
    }
    auto dot = add.getOperand(add.getOperand(0) == sum ? 1 : 0).getDefiningOp<DotOp>();
    if (!dot || !dot->hasOneUse() || dot->getBlock() != yield_->getBlock()) return {};
    // Narrow floats round after each trip.
    if (!elementOf(sum).isF32() && !elementOf(sum).isF64()) return {};
    const int64_t bytes = bytesOf(dot.getLhs()) + bytesOf(dot.getRhs());
    const bool pays = countOf(sum) >= kFewestSumElements && 2 * bytes <= bytesOf(sum);
    return pays && bytes <= (kMostStackBytes - stackBytes_) / trips_ ? dot : nullptr;
  }

  Value addSlot(Value init) {
    inits_.push_back(init);
    loop_.getCondition().addArgument(init.getType(), init.getLoc());
    return loop_.getBody().addArgument(init.getType(), init.getLoc());
  }

  void stack(Value operand) {
    if (stacks_.contains(operand)) return;
    const auto index = RankedTensorType::get({}, inside_.getI64Type());
    if (!trip_) {
      trip_ = addSlot(build_.splatBits(index, 0));
      yield_->insertOperands(yield_->getNumOperands(),
                             body_.apply(Add, trip_, body_.splatBits(index, 1)));
    }
    Dimensions shape = {1};
    llvm::append_range(shape, shapeOf(operand));
    Value row = body_.reshape(operand, shape);
    shape[0] = trips_;
    stacks_[operand] = inits_.size();
    Value table = addSlot(build_.splat(typeOf(operand).clone(shape), 0));
    Values starts(shape.size(), body_.splatBits(index, 0));
    starts[0] = trip_;
    Value updated = body_.create<DynamicUpdateSliceOp>(table.getType(), table, row, starts);
    yield_->insertOperands(yield_->getNumOperands(), updated);
    stackBytes_ += bytesOf(table);
  }

  WhileOp loop_;
  int64_t trips_, stackBytes_ = 0;
  Operation* yield_;
  TensorBuilder& build_;
  mlir::OpBuilder inside_;
  TensorBuilder body_;
  SmallVector<Value> inits_;
  Value trip_;
  /// The slot that collects each operand.
  llvm::DenseMap<Value, unsigned> stacks_;
};

class ProductSweep : public Sweep {
 public:
  explicit ProductSweep(Fuel& fuel) : fuel_(fuel) {}

 private:
  Values rewrite(Operation* op, TensorBuilder& build) override {
    auto loop = dyn_cast<WhileOp>(op);
    const std::optional<int64_t> trips = loop ? tripCountOf(loop) : std::nullopt;
    return trips > 1 ? LoopProducts(loop, *trips, build).run(fuel_) : Values();
  }

  Fuel& fuel_;
};

}  // namespace

LogicalResult stackLoopProducts(FuncOp function, PassContext& context) {
  if (!context.memoryBudget) ProductSweep(context.fuel).run(function.getBody());
  return success();
}

}  // namespace meshwright
