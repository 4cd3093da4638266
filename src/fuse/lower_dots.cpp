#include "cluster/block_graph.h"
#include "fuse/matmul_axes.h"
#include "fuse/passes.h"
#include "ir/builder.h"
#include "simplify/matching.h"

namespace meshwright {
namespace {

/// Below this many multiplications in one matrix product, packing costs more than it saves.
constexpr int64_t kSmallProduct = 2048;
/// A matrix-vector product up to this size gains more from fusing than from the tuned kernel.
constexpr int64_t kSmallMatrix = 32768;

struct Operand {
  Value value;
  Dimensions factors;

  bool has(int64_t factor) const { return llvm::is_contained(factors, factor); }
};

class DotLowering {
 public:
  DotLowering(DotOp dot, TensorBuilder& build)
      : dot_(dot),
        build_(build),
        rank_(rankOf(dot.getResult())),
        lhs_{dot.getLhs(), Dimensions(dot.getLhsFactors())},
        rhs_{dot.getRhs(), Dimensions(dot.getRhsFactors())} {
    for (const Factor& factor : dot.getIndexSpace().factors) sizes_.push_back(factor.size);
  }

  bool suitsGeneratedLoops() const {
    int64_t m = 1, n = 1, k = 1;
    for (int64_t factor = 0; factor < std::ssize(sizes_); ++factor) {
      if (factor >= rank_) k *= sizes_[factor];
      if (!rhs_.has(factor)) m *= sizes_[factor];
      if (!lhs_.has(factor)) n *= sizes_[factor];
    }
    if (!isFloat(elementOf(dot_->getResult(0))) || k <= 4 || m * n == 1) return true;
    return m * n <= (m == 1 || n == 1 ? kSmallMatrix : kSmallProduct) / k;
  }

  Value multiplyAndSum() {
    // Iterating in the order of a matrix's dimensions lets the sum be split and tiled with it.
    const Operand& larger = countOf(lhs_.value) >= countOf(rhs_.value) ? lhs_ : rhs_;
    Dimensions order = larger.factors;
    if (order.size() != sizes_.size())
      order = llvm::to_vector<6>(llvm::seq<int64_t>(sizes_.size()));

    Type element = elementOf(dot_.getResult());
    auto spread = [&](const Operand& operand) {
      return build_.broadcast(build_.convert(operand.value, element), pick(sizes_, order),
                              positionsIn(order, operand.factors));
    };
    Value lhs = spread(lhs_), rhs = spread(rhs_);
    Value product = build_.apply(PointwiseKind::Mul, lhs, rhs);
    Dimensions summed, kept;
    for (auto [d, factor] : llvm::enumerate(order)) {
      factor >= rank_ ? summed.push_back(d) : kept.push_back(factor);
    }
    Value zero = build_.splat(RankedTensorType::get({}, element), 0);
    return toResultOrder(build_.reduce(PointwiseKind::Add, product, summed, zero), kept);
  }

  Value matmul() {
    if (!toMatmul(dot_)) gatherSummedDimensions();

    auto order = llvm::to_vector<6>(llvm::seq(rank_));
    if (isWorthFollowing(rhs_) || (!isWorthFollowing(lhs_) && endsWithRowsOf(lhs_))) {
      std::swap(lhs_, rhs_);
    }
    if (isWorthFollowing(lhs_)) {
      order = keptFactorsOf(lhs_);
      for (int64_t factor = 0; factor < rank_; ++factor) {
        if (!lhs_.has(factor)) order.push_back(factor);
      }
    }
    Dimensions all = order;
    llvm::append_range(all, llvm::seq<int64_t>(rank_, sizes_.size()));
    Value product =
        build_.create<DotOp>(dot_.getType().clone(pick(sizes_, order)), lhs_.value, rhs_.value,
                             positionsIn(all, lhs_.factors), positionsIn(all, rhs_.factors));
    return toResultOrder(product, order);
  }

 private:
  Dimensions keptFactorsOf(const Operand& operand) const {
    Dimensions kept = operand.factors;
    llvm::erase_if(kept, [&](int64_t factor) { return factor >= rank_; });
    return kept;
  }

  Value toResultOrder(Value value, ArrayRef<int64_t> factors) {
    return build_.transpose(value, positionsIn(factors, llvm::to_vector(llvm::seq(rank_))));
  }

  /// Whether the result's last dimension comes from `operand` alone.
  bool endsWithRowsOf(const Operand& operand) const {
    const Operand& other = &operand == &lhs_ ? rhs_ : lhs_;
    return rank_ > 0 && operand.has(rank_ - 1) && !other.has(rank_ - 1);
  }

  /// Whether `operand` is computed row by row and dwarfs the result, as attention's probabilities
  /// do. The product then keeps its row order, so that the two tile together and it is never
  /// stored.
  bool isWorthFollowing(const Operand& operand) const {
    int64_t others =
        std::max(countOf(dot_->getResult(0)), countOf(&operand == &lhs_ ? rhs_.value : lhs_.value));
    return storageOf(operand.value).getDefiningOp<PointwiseOp>() &&
           operand.factors.back() >= rank_ && countOf(operand.value) >= 4 * others;
  }

  /// Transposes operands so that the summed dimensions are adjacent and in one order in both.
  void gatherSummedDimensions() {
    Dimensions summed = (countOf(lhs_.value) >= countOf(rhs_.value) ? lhs_ : rhs_).factors;
    llvm::erase_if(summed, [&](int64_t factor) { return factor < rank_; });
    for (Operand* operand : {&lhs_, &rhs_}) {
      if (!std::ranges::search(operand->factors, summed).empty()) continue;
      // Keeping the last dimension last makes the transposition a copy of whole rows.
      Dimensions order = keptFactorsOf(*operand);
      order.insert(order.end() - (operand->factors.back() < rank_), summed.begin(), summed.end());
      operand->value = build_.transpose(operand->value, positionsIn(operand->factors, order));
      operand->factors = order;
    }
  }

  DotOp dot_;
  TensorBuilder& build_;
  int64_t rank_;
  Operand lhs_, rhs_;
  Dimensions sizes_;
};

}  // namespace

LogicalResult lowerDots(FuncOp function, PassContext&) {
  forEachControlBlock(function, [](mlir::Block& block) {
    for (DotOp dot : llvm::make_early_inc_range(block.getOps<DotOp>())) {
      mlir::OpBuilder builder(dot);
      TensorBuilder build(builder, dot.getLoc());
      DotLowering lowering(dot, build);
      dot.replaceAllUsesWith(lowering.suitsGeneratedLoops() ? lowering.multiplyAndSum()
                                                            : lowering.matmul());
      dot.erase();
    }
  });
  return success();
}

}  // namespace meshwright
