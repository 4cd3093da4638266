// Walks up from the exponentials to the product. Transposes on the way only reorder the factors.
#include "fuse/attention_scores.h"

#include "simplify/matching.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// With fewer, packing the keys and values costs more than the products, as in decoding one token.
constexpr int64_t kFewestRows = 16, kFewestKeys = 16;
/// The kernel needs in memory a mask or bias that tiles would compute as they go. That may take
/// this many bytes, or a few times those of the keys.
constexpr int64_t kMostTableBytes = 16 << 20;

Factored inputOf(TransposeOp transpose, ArrayRef<int64_t> factors) {
  return {transpose.getInput(), pick(factors, sortingOrderOf(transpose.getPermutation()))};
}

/// What `spread` repeats along `factor` for one user, if it has the dimensions of `like`; or null.
Value spreadAlong(Value spread, const Factored& like, int64_t factor) {
  auto broadcast = spread.getDefiningOp<BroadcastOp>();
  const Dimensions others = complementOf(positionsIn(like.factors, {factor}), rankOf(like.value));
  return broadcast && spread.hasOneUse() && broadcast.getDimensions() == ArrayRef(others)
             ? broadcast.getInput()
             : nullptr;
}

/// Whether `value`, which may be null, is `input` reduced along `factor` for one user.
bool isReduction(Value value, const Factored& input, int64_t factor, PointwiseKind combiner) {
  auto reduce = value ? value.getDefiningOp<ReduceOp>() : nullptr;
  return reduce && reduce->hasOneUse() && reduce.getInputs()[0] == input.value &&
         combinerOf(reduce.getBody()) == combiner &&
         (combiner == Add ? isZero(reduce.getInits()[0])
                          : isIdentity(reduce.getInits()[0], combiner)) &&
         reduce.getDimensions() == ArrayRef(positionsIn(input.factors, {factor}));
}

class ScoreWalk {
 public:
  ScoreWalk(Factored exponentials, int64_t keys)
      : block_(exponentials.value.getParentBlock()), at_(std::move(exponentials)), found_{keys} {}

  std::optional<AttentionScores> match(const Factored& value) {
    if (!passExponential()) return std::nullopt;
    passMask();
    passBias();
    passScales();
    if (!passProduct(value) || !isAffordable(found_.mask) || !isAffordable(found_.bias))
      return std::nullopt;
    return found_;
  }

 private:
  /// The op that computes the current value, past any transposes, unless that has other uses.
  template <typename Op>
  Op maker() {
    while (at_.value.hasNUses(uses_) && at_.value.getParentBlock() == block_) {
      auto transpose = at_.value.getDefiningOp<TransposeOp>();
      if (!transpose) return at_.value.getDefiningOp<Op>();
      at_ = inputOf(transpose, at_.factors);
      uses_ = 1;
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

  bool passExponential() {
    PointwiseOp exponential = pointwiseOf(at_.value, Exp);
    if (!exponential) return false;
    advance(exponential.getOperand(0));
    PointwiseOp shifted = makerOfKind(Sub);
    if (!shifted) return false;
    advance(shifted.getOperand(0), 2);
    return isReduction(spreadAlong(shifted.getOperand(1), at_, found_.keys), at_, found_.keys, Max);
  }

  void passMask() {
    PointwiseOp select = makerOfKind(Select);
    if (!select) return;
    const bool isInverted = !uniformFloatOf(select.getOperand(2));
    const std::optional<double> fill = uniformFloatOf(select.getOperand(isInverted ? 1 : 2));
    if (!fill) return;
    found_.isMaskInverted = isInverted;
    found_.fill = static_cast<float>(*fill);
    found_.mask = Factored{select.getOperand(0), at_.factors}.beforeBroadcasts();
    advance(select.getOperand(isInverted ? 2 : 1));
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
    found_.bias = Factored{sum.getOperand(1 - scores), at_.factors}.beforeBroadcasts();
    advance(sum.getOperand(scores));
  }

  void passScales() {
    PointwiseOp product = makerOfKind(Mul);
    const std::optional<double> scale =
        product ? uniformFloatOf(product.getOperand(1)) : std::nullopt;
    if (!scale) return;
    found_.scale = static_cast<float>(*scale);
    advance(product.getOperand(0));
  }

  bool passProduct(const Factored& value) {
    auto dot = maker<DotOp>();
    if (!dot || dot.getIndexSpace().factors.size() != at_.factors.size() + 1) return false;
    const int64_t keys = found_.keys;
    Dimensions factors = at_.factors;
    factors.push_back(keys + 1);
    Factored& query = found_.query = {dot.getLhs(), pick(factors, dot.getLhsFactors())};
    Factored& key = found_.key = {dot.getRhs(), pick(factors, dot.getRhsFactors())};
    if (query.has(keys)) std::swap(query, key);
    int64_t rows = 0;
    for (auto [factor, size] : llvm::zip(query.factors, shapeOf(query.value))) {
      if (!key.has(factor) && !value.has(factor)) rows = std::max(rows, size);
    }
    return !query.has(keys) && rows >= kFewestRows &&
           shapeOf(dot.getResult())[positionsIn(at_.factors, {keys})[0]] >= kFewestKeys &&
           llvm::all_of(std::array{query.value, key.value, value.value},
                        [](Value operand) { return elementOf(operand).isF32(); });
  }

  bool isAffordable(const Factored& table) const {
    if (!table.value) return true;
    return table.has(found_.keys) &&
           (!storageOf(table.value).getDefiningOp() ||
            bytesOf(table.value) <= std::max(kMostTableBytes, 4 * bytesOf(found_.key.value)));
  }

  mlir::Block* block_;
  Factored at_;
  /// How many uses of the current value the pattern has.
  unsigned uses_ = 1;
  AttentionScores found_;
};

}  // namespace

Factored Factored::beforeBroadcasts() const {
  auto broadcast = value.getDefiningOp<BroadcastOp>();
  if (!broadcast) return *this;
  return Factored{broadcast.getInput(), pick(factors, broadcast.getDimensions())}
      .beforeBroadcasts();
}

Factored Factored::beforeTransposes() const {
  auto transpose = value.getDefiningOp<TransposeOp>();
  return transpose ? inputOf(transpose, factors).beforeTransposes() : *this;
}

std::optional<Factored> exponentialsOf(const Factored& weights, int64_t keys) {
  Value value = weights.value;
  while (value.hasOneUse() && value.getDefiningOp<TransposeOp>())
    value = value.getDefiningOp()->getOperand(0);
  auto op = value.getDefiningOp<PointwiseOp>();
  if (!op || !value.hasOneUse() || !llvm::is_contained({Div, Mul}, op.getKind()))
    return std::nullopt;
  Factored exponentials = {op.getOperand(0), weights.beforeTransposes().factors};
  Value sums = spreadAlong(op.getOperand(1), exponentials, keys);
  if (sums && op.getKind() == Mul) {
    PointwiseOp reciprocal = pointwiseOf(sums, Div);
    const bool isOne = reciprocal && uniformFloatOf(reciprocal.getOperand(0)) == 1.0;
    sums = isOne && sums.hasOneUse() ? reciprocal.getOperand(1) : nullptr;
  }
  if (!exponentials.value.hasNUses(2) || !isReduction(sums, exponentials, keys, Add))
    return std::nullopt;
  return exponentials;
}

std::optional<AttentionScores> AttentionScores::match(const Factored& exponentials,
                                                      const Factored& value, int64_t keys) {
  return ScoreWalk(exponentials, keys).match(value);
}

std::pair<Factored, Factored> AttentionScores::buildMaskAndBias(TensorBuilder& builder) const {
  auto withKeysLast = [&](const Factored& table, Type element) -> Factored {
    if (!table.value) return {builder.splat(RankedTensorType::get({}, element), 0)};
    Dimensions order = table.factors;
    llvm::erase(order, keys);
    order.push_back(keys);
    return {builder.transpose(table.value, positionsIn(table.factors, order)), order};
  };
  Factored shown = withKeysLast(mask, builder.ops().getI1Type());
  if (isMaskInverted) shown.value = builder.apply(Not, shown.value);
  return {shown, withKeysLast(bias, builder.ops().getF32Type())};
}

}  // namespace meshwright
