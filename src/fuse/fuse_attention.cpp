// Walks up from the second product, through the softmax, to the first. Each value on the way has a
// factor of the second product for each of its dimensions, so transposes only reorder those.
#include "cluster/block_graph.h"
#include "fuse/passes.h"
#include "ir/attention_op.h"
#include "ir/builder.h"
#include "simplify/matching.h"
#include "simplify/sweep.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// With fewer, packing the keys and values costs more than the products, as in decoding one token.
constexpr int64_t kFewestRows = 16, kFewestKeys = 16, kFewestFeatures = 8;
/// The kernel needs in memory a mask or bias that tiles would compute as they go. That may take
/// this many bytes, or a few times those of the keys.
constexpr int64_t kMostTableBytes = 16 << 20;

struct Factored {
  Value value;
  Dimensions factors;

  bool has(int64_t factor) const { return llvm::is_contained(factors, factor); }
};

class AttentionMatch {
 public:
  explicit AttentionMatch(DotOp mixing) : mixing_(mixing), keys_(rankOf(mixing.getResult())) {}

  bool match(Factored weights, Factored value) {
    at_ = std::move(weights);
    value_ = std::move(value);
    const Dimensions features = complementOf(at_.factors, keys_ + 1);
    if (mixing_.getIndexSpace().factors.size() != static_cast<size_t>(keys_ + 1) ||
        features.size() != 1 || features[0] == keys_ ||
        shapeOf(mixing_.getResult())[features[0]] < kFewestFeatures) {
      return false;
    }
    if (!passSoftmax()) return false;
    passMask();
    passBias();
    passScales();
    return passScores() && isAffordable(mask_) && isAffordable(bias_);
  }

  Value build(TensorBuilder& build) {
    auto place = [&](Factored& table, Type element) {
      if (!table.value)
        return void(table.value = build.splat(RankedTensorType::get({}, element), 0));
      Dimensions order = table.factors;
      llvm::erase(order, keys_);
      order.push_back(keys_);
      table = {build.transpose(table.value, positionsIn(table.factors, order)), order};
    };
    if (mask_.value && isMaskInverted_) mask_.value = build.apply(Not, mask_.value);
    place(mask_, build.ops().getI1Type());
    place(bias_, build.ops().getF32Type());
    return build.create<AttentionOp>(mixing_.getType(), query_.value, key_.value, value_.value,
                                     mask_.value, bias_.value, query_.factors, key_.factors,
                                     value_.factors, mask_.factors, bias_.factors,
                                     llvm::APFloat(scale_), llvm::APFloat(fill_));
  }

 private:
  /// The op that computes the current value, past any transposes, unless that has other uses.
  template <typename Op>
  Op maker() {
    while (at_.value.hasNUses(uses_) && at_.value.getParentBlock() == mixing_->getBlock()) {
      auto transpose = at_.value.getDefiningOp<TransposeOp>();
      if (!transpose) return at_.value.getDefiningOp<Op>();
      at_.factors = pick(at_.factors, sortingOrderOf(transpose.getPermutation()));
      advance(transpose.getInput());
    }
    return nullptr;
  }

  PointwiseOp makerOfKind(PointwiseKind kind) {
    auto op = maker<PointwiseOp>();
    return op && op.getKind() == kind && elementOf(op).isF32() ? op : nullptr;
  }

  void advance(Value value, unsigned uses = 1) {
    at_.value = value;
    uses_ = uses;
  }

  /// Whether `spread` is `input` reduced over the keys, and broadcast back.
  bool isOverKeys(Value spread, Value input, PointwiseKind combiner) const {
    auto broadcast = spread.getDefiningOp<BroadcastOp>();
    auto reduce = broadcast ? broadcast.getInput().getDefiningOp<ReduceOp>() : nullptr;
    const Dimensions along = positionsIn(at_.factors, {keys_});
    return reduce && spread.hasOneUse() && reduce->hasOneUse() && reduce.getInputs()[0] == input &&
           combinerOf(reduce.getBody()) == combiner &&
           (combiner == Add ? isZero(reduce.getInits()[0])
                            : isIdentity(reduce.getInits()[0], combiner)) &&
           reduce.getDimensions() == ArrayRef(along) &&
           broadcast.getDimensions() == ArrayRef(complementOf(along, rankOf(input)));
  }

  bool passSoftmax() {
    PointwiseOp quotient = makerOfKind(Div);
    if (!quotient || !isOverKeys(quotient.getOperand(1), quotient.getOperand(0), Add)) return false;
    advance(quotient.getOperand(0), 2);
    PointwiseOp exponential = makerOfKind(Exp);
    if (!exponential) return false;
    advance(exponential.getOperand(0));
    PointwiseOp shifted = makerOfKind(Sub);
    if (!shifted || !isOverKeys(shifted.getOperand(1), shifted.getOperand(0), Max)) return false;
    advance(shifted.getOperand(0), 2);
    return true;
  }

  Factored beforeBroadcasts(Value value) const {
    Factored table = {value, at_.factors};
    while (auto broadcast = table.value.getDefiningOp<BroadcastOp>())
      table = {broadcast.getInput(), pick(table.factors, broadcast.getDimensions())};
    return table;
  }

  void passMask() {
    PointwiseOp select = makerOfKind(Select);
    if (!select) return;
    isMaskInverted_ = !uniformFloatOf(select.getOperand(2));
    const std::optional<double> fill = uniformFloatOf(select.getOperand(isMaskInverted_ ? 1 : 2));
    if (!fill) return;
    fill_ = static_cast<float>(*fill);
    mask_ = beforeBroadcasts(select.getOperand(0));
    advance(select.getOperand(isMaskInverted_ ? 2 : 1));
  }

  static bool isScaledDot(Value value) {
    Operation* op = value.getDefiningOp();
    while (op && (isa<TransposeOp>(op) || pointwiseOf(op->getResult(0), Mul)))
      op = op->getOperand(0).getDefiningOp();
    return llvm::isa_and_present<DotOp>(op);
  }

  void passBias() {
    PointwiseOp sum = makerOfKind(Add);
    if (!sum) return;
    const unsigned scores = isScaledDot(sum.getOperand(0)) ? 0 : 1;
    bias_ = beforeBroadcasts(sum.getOperand(1 - scores));
    advance(sum.getOperand(scores));
  }

  void passScales() {
    PointwiseOp product = makerOfKind(Mul);
    const std::optional<double> scale =
        product ? uniformFloatOf(product.getOperand(1)) : std::nullopt;
    if (!scale) return;
    scale_ = static_cast<float>(*scale);
    advance(product.getOperand(0));
  }

  bool passScores() {
    auto dot = maker<DotOp>();
    if (!dot || dot.getIndexSpace().factors.size() != at_.factors.size() + 1) return false;
    Dimensions factors = at_.factors;
    factors.push_back(keys_ + 1);
    query_ = {dot.getLhs(), pick(factors, dot.getLhsFactors())};
    key_ = {dot.getRhs(), pick(factors, dot.getRhsFactors())};
    if (query_.has(keys_)) std::swap(query_, key_);
    int64_t rows = 0;
    for (auto [factor, size] : llvm::zip(query_.factors, shapeOf(query_.value))) {
      if (!key_.has(factor) && !value_.has(factor)) rows = std::max(rows, size);
    }
    auto isF32 = [](const Factored* operand) { return elementOf(operand->value).isF32(); };
    return !query_.has(keys_) && rows >= kFewestRows &&
           shapeOf(dot.getResult())[positionsIn(at_.factors, {keys_})[0]] >= kFewestKeys &&
           llvm::all_of(std::array{&query_, &key_, &value_}, isF32);
  }

  bool isAffordable(const Factored& table) const {
    if (!table.value) return true;
    return table.has(keys_) &&
           (!storageOf(table.value).getDefiningOp() ||
            bytesOf(table.value) <= std::max(kMostTableBytes, 4 * bytesOf(key_.value)));
  }

  DotOp mixing_;
  int64_t keys_;
  Factored at_;
  /// How many uses of the current value the pattern has.
  unsigned uses_ = 1;
  Factored query_, key_, value_, mask_, bias_;
  bool isMaskInverted_ = false;
  float scale_ = 1, fill_ = 0;
};

}  // namespace

LogicalResult fuseAttention(FuncOp function, PassContext& context) {
  // The kernel cannot be cut into pieces that fit a budget, as tiles can.
  if (context.memoryBudget) return success();
  bool changed = false;
  forEachControlBlock(function, [&](mlir::Block& block) {
    for (DotOp dot : block.getOps<DotOp>()) {
      const Factored operands[] = {{dot.getLhs(), Dimensions(dot.getLhsFactors())},
                                   {dot.getRhs(), Dimensions(dot.getRhsFactors())}};
      for (int weights : {0, 1}) {
        AttentionMatch attention(dot);
        if (!elementOf(dot).isF32() || !attention.match(operands[weights], operands[1 - weights]))
          continue;
        if (!context.fuel.spend()) return;
        mlir::OpBuilder builder(dot);
        TensorBuilder build(builder, dot.getLoc());
        dot.replaceAllUsesWith(attention.build(build));
        changed = true;
        break;
      }
    }
  });
  if (changed) eraseDeadOps(function.front());
  return success();
}

}  // namespace meshwright
