// Frameworks spell the derivative of a softmax in many ways, so it is recognised by its algebra.
// Everything between the exponentials and the products that read them is expanded to a polynomial:
//
//   the weights are  e / s,               where s = sum(e) over the keys, and
//   the slopes are   g e / s - e r / s^2, where g = dot(incoming, value) and r = sum(g e).
#include "fuse/attention_gradient.h"

#include <map>

#include "fuse/attention_scores.h"
#include "ir/attention_op.h"
#include "simplify/matching.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// Bounds the work on a graph that is no attention.
constexpr int kMostSteps = 200;

/// The power of each symbol. A term that is `masked` is zero where the mask hides a key.
struct Term {
  auto operator<=>(const Term&) const = default;

  int e = 0, s = 0, g = 0, r = 0;
  bool masked = false;
};

/// Nothing stands for a value that has no such form.
using Polynomial = std::optional<std::map<Term, double>>;

Polynomial monomial(Term term, double coefficient = 1) { return {{{term, coefficient}}}; }

Polynomial plus(Polynomial a, const Polynomial& b) {
  if (!a || !b) return std::nullopt;
  for (auto [term, coefficient] : *b) (*a)[term] += coefficient;
  // Sums of gradients start from zero.
  if (auto constant = a->find({}); constant != a->end() && constant->second == 0)
    a->erase(constant);
  return a;
}

Polynomial times(const Polynomial& a, const Polynomial& b) {
  if (!a || !b || a->size() * b->size() > 4) return std::nullopt;
  Polynomial product(std::in_place);
  for (auto [x, left] : *a) {
    for (auto [y, right] : *b)
      (*product)[{x.e + y.e, x.s + y.s, x.g + y.g, x.r + y.r, x.masked || y.masked}] +=
          left * right;
  }
  return product;
}

/// Only `s` is known not to be zero.
Polynomial reciprocalOf(const Polynomial& a) {
  if (!a || a->size() != 1) return std::nullopt;
  const auto [term, coefficient] = *a->begin();
  return term == Term{.s = term.s} ? monomial({.s = -term.s}, 1 / coefficient) : std::nullopt;
}

Polynomial sumOverKeys(const Polynomial& a) {
  if (!a || a->size() != 1) return std::nullopt;
  const auto [term, coefficient] = *a->begin();
  if (term.e != 1 || term.g > 1 || term.masked) return std::nullopt;
  return monomial({.s = term.s + 1 - term.g, .r = term.r + term.g}, coefficient);
}

/// What is computed from the exponentials, up to the first products. Factors are the exponentials'
/// dimensions.
class Readers {
 public:
  /// Fails if anything else reads it, so that the exponentials would be stored all the same.
  bool collect(const Factored& at) {
    if (!values_.insert(at.value).second) return true;
    if (values_.size() > kMostSteps) return false;
    for (mlir::OpOperand& use : at.value.getUses()) {
      Operation* user = use.getOwner();
      if (user->getBlock() != at.value.getDefiningOp()->getBlock()) return false;
      if (isa<DotOp>(user)) {
        products.emplace_back(&use, at.factors);
        continue;
      }
      std::optional<Dimensions> factors = factorsOfResult(user, at);
      if (!factors || !collect({user->getResult(0), *factors})) return false;
    }
    return true;
  }

  /// The factor that sums run along.
  std::optional<int64_t> keys;
  SmallVector<std::pair<mlir::OpOperand*, Dimensions>> products;
  /// The first product that is combined with any of it.
  Factored weightGradient;

 private:
  std::optional<Dimensions> factorsOfResult(Operation* op, const Factored& input) {
    Dimensions factors = input.factors;
    if (auto transpose = dyn_cast<TransposeOp>(op))
      return pick(factors, transpose.getPermutation());
    if (auto reduce = dyn_cast<ReduceOp>(op)) {
      if (reduce.getDimensions().size() != 1 || reduce.getNumResults() != 1) return std::nullopt;
      keys = factors[reduce.getDimensions()[0]];
      llvm::erase(factors, *keys);
      return factors;
    }
    if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
      const Dimensions added = complementOf(broadcast.getDimensions(), rankOf(broadcast));
      if (added.size() != 1 || !keys || input.has(*keys)) return std::nullopt;
      factors.insert(factors.begin() + added[0], *keys);
      return factors;
    }
    if (!isa<PointwiseOp>(op)) return std::nullopt;
    for (Value operand : op->getOperands()) lookForProduct({operand, factors});
    return factors;
  }

  /// It may have been scaled, or divided by the sum, on its way here.
  void lookForProduct(const Factored& operand, int depth = 3) {
    const Factored at = operand.beforeTransposes();
    if (weightGradient.value || values_.contains(at.value)) return;
    if (at.value.getDefiningOp<DotOp>()) weightGradient = at;
    if (auto op = at.value.getDefiningOp<PointwiseOp>(); op && depth > 0) {
      for (Value input : op.getInputs()) lookForProduct({input, at.factors}, depth - 1);
    }
  }

  llvm::DenseSet<Value> values_;
};

class GradientMatch {
 public:
  explicit GradientMatch(Value exponentials)
      : exponentials_{exponentials, llvm::to_vector<6>(llvm::seq(rankOf(exponentials)))} {}

  bool match() {
    Readers readers;
    if (!readers.collect(exponentials_) || !readers.keys || !readers.weightGradient.value ||
        !matchWeightGradient(readers.weightGradient, *readers.keys)) {
      return false;
    }
    std::optional<AttentionScores> scores = AttentionScores::match(exponentials_, value_, keys_);
    if (!scores || !suitsKernel(*scores)) return false;
    scores_ = *scores;
    for (const auto& [use, factors] : readers.products) {
      if (!classify(*use, pick(renumbered_, factors))) return false;
    }
    llvm::sort(gradients_, [](const Gradient& a, const Gradient& b) {
      return a.product->isBeforeInBlock(b.product);
    });
    if (gradients_.empty()) return false;
    // The value's gradient alone does not read the value, and so may come before it.
    Operation *first = gradients_.front().product, *maker = value_.value.getDefiningOp();
    return !maker || maker->getBlock() != first->getBlock() || maker->isBeforeInBlock(first);
  }

  void replace() {
    Operation* first = gradients_.front().product;
    mlir::OpBuilder builder(first);
    TensorBuilder build(builder, first->getLoc());
    const Factored* inputs[] = {&scores_.query, &scores_.key, &value_};
    const auto types =
        llvm::map_to_vector(inputs, [](auto* each) { return each->value.getType(); });
    auto fused = scores_.build<AttentionGradientOp>(build, types, value_, incoming_.value);
    for (const Gradient& gradient : gradients_) {
      Value result =
          build.transpose(fused.getResult(gradient.input),
                          positionsIn(inputs[gradient.input]->factors, gradient.factors));
      if (gradient.scale != 1)
        result = build.apply(Mul, result, build.splatLike(result, gradient.scale));
      gradient.product->getResult(0).replaceAllUsesWith(result);
    }
  }

 private:
  /// A product that is the gradient of an input, times `scale`.
  struct Gradient {
    Operation* product;
    Dimensions factors;
    AttentionSpace::Array input;
    float scale;
  };

  /// Also renumbers the factors after the dimensions of the incoming gradient.
  bool matchWeightGradient(const Factored& product, int64_t keys) {
    auto dot = product.value.getDefiningOp<DotOp>();
    const int64_t rank = rankOf(exponentials_.value);
    const IndexSpace space = dot.getIndexSpace();
    if (rankOf(dot) != rank || std::ssize(space.factors) != rank + 1 ||
        space.factors.back().size < kFewestAttentionFeatures) {
      return false;
    }
    Dimensions factors = product.factors;
    factors.push_back(rank);
    incoming_ = {dot.getLhs(), pick(factors, dot.getLhsFactors())};
    value_ = {dot.getRhs(), pick(factors, dot.getRhsFactors())};
    if (incoming_.has(keys)) std::swap(incoming_, value_);
    if (incoming_.has(keys) || rankOf(incoming_.value) != rank ||
        !elementOf(incoming_.value).isF32()) {
      return false;
    }
    Dimensions order = incoming_.factors;
    order.push_back(keys);
    renumbered_ = sortingOrderOf(order);
    keys_ = rank;
    weightGradient_ = product;
    for (Factored* each : {&exponentials_, &weightGradient_, &incoming_, &value_})
      each->factors = pick(renumbered_, each->factors);
    return true;
  }

  bool suitsKernel(const AttentionScores& scores) const {
    return scores.scale != 0 && llvm::all_of(exponentials_.factors, [&](int64_t factor) {
             return (factor == keys_ || scores.query.has(factor)) &&
                    scores.key.has(factor) == value_.has(factor);
           });
  }

  Polynomial expand(const Factored& operand) {
    const Factored at = operand.beforeTransposes();
    if (++steps_ > kMostSteps || !elementOf(at.value).isF32()) return std::nullopt;
    if (at == exponentials_) return monomial({.e = 1});
    if (at == weightGradient_) return monomial({.g = 1});
    if (std::optional<double> number = uniformFloatOf(at.value)) return monomial({}, *number);
    if (at.value.getDefiningOp<BroadcastOp>()) return expand(at.beforeBroadcasts());
    if (auto pointwise = at.value.getDefiningOp<PointwiseOp>())
      return expand(pointwise, at.factors);
    auto reduce = at.value.getDefiningOp<ReduceOp>();
    if (!reduce || reduce.getDimensions().size() != 1 || combinerOf(reduce.getBody()) != Add ||
        !isZero(reduce.getInits()[0]) || at.has(keys_)) {
      return std::nullopt;
    }
    Dimensions factors = at.factors;
    factors.insert(factors.begin() + reduce.getDimensions()[0], keys_);
    return sumOverKeys(expand({reduce.getInputs()[0], factors}));
  }

  Polynomial expand(PointwiseOp op, const Dimensions& factors) {
    auto input = [&](unsigned number) { return expand({op.getOperand(number), factors}); };
    switch (op.getKind()) {
      case Add:
        return plus(input(0), input(1));
      case Sub:
        return plus(input(0), times(input(1), monomial({}, -1)));
      case Neg:
        return times(input(0), monomial({}, -1));
      case Mul:
        return times(input(0), input(1));
      case Div:
        return times(input(0), reciprocalOf(input(1)));
      case Select: {
        const unsigned shown = scores_.isMaskInverted ? 2 : 1;
        if (Factored{op.getOperand(0), factors}.beforeBroadcasts() != scores_.mask ||
            !isZero(op.getOperand(3 - shown))) {
          return std::nullopt;
        }
        return times(input(shown), monomial({.masked = true}));
      }
      default:
        return std::nullopt;
    }
  }

  /// If the other operand of the product at `use` is `other`, and its result runs along the same
  /// loops as `like`, their order.
  static std::optional<Dimensions> factorsOfProduct(mlir::OpOperand& use, const Dimensions& own,
                                                    const Factored& other, const Factored& like) {
    auto dot = cast<DotOp>(use.getOwner());
    const unsigned side = use.getOperandNumber();
    if (dot.getOperand(1 - side) != other.value || !elementOf(dot).isF32()) return std::nullopt;
    const ArrayRef<int64_t> labels[] = {dot.getLhsFactors(), dot.getRhsFactors()};
    Dimensions factors(dot.getIndexSpace().factors.size(), -1);
    for (auto [label, factor] : llvm::zip(labels[side], own)) factors[label] = factor;
    for (auto [label, factor] : llvm::zip(labels[1 - side], other.factors)) {
      if (factors[label] < 0 && !llvm::is_contained(own, factor)) factors[label] = factor;
      if (factors[label] != factor) return std::nullopt;
    }
    factors.resize(rankOf(dot));
    return std::ranges::is_permutation(factors, like.factors) ? std::optional(factors)
                                                              : std::nullopt;
  }

  /// Whether the product at `use` is the attention itself or one of its gradients.
  bool classify(mlir::OpOperand& use, const Dimensions& factors) {
    steps_ = 0;
    const Polynomial operand = expand({use.get(), factors});
    if (!operand || operand->empty()) return false;
    auto record = [&](const Factored& other, const Factored& like, AttentionSpace::Array input,
                      double scale) {
      std::optional<Dimensions> order = factorsOfProduct(use, factors, other, like);
      if (order) gradients_.push_back({use.getOwner(), *order, input, static_cast<float>(scale)});
      return order.has_value();
    };
    if (operand == monomial({.e = 1, .s = -1})) {
      return factorsOfProduct(use, factors, value_, incoming_) ||
             record(incoming_, value_, AttentionSpace::kValue, 1);
    }
    const bool masked = scores_.mask.value != nullptr;
    const double scale = operand->rbegin()->second;
    return operand == plus(monomial({.e = 1, .s = -1, .g = 1, .masked = masked}, scale),
                           monomial({.e = 1, .s = -2, .r = 1, .masked = masked}, -scale)) &&
           (record(scores_.key, scores_.query, AttentionSpace::kQuery, scale / scores_.scale) ||
            record(scores_.query, scores_.key, AttentionSpace::kKey, scale / scores_.scale));
  }

  Factored exponentials_, weightGradient_, incoming_, value_;
  /// The factor of each of the exponentials' dimensions, and then that of the value's features.
  Dimensions renumbered_;
  int64_t keys_ = 0;
  AttentionScores scores_;
  SmallVector<Gradient> gradients_;
  int steps_ = 0;
};

}  // namespace

bool fuseAttentionGradient(PointwiseOp exponentials, Fuel& fuel) {
  GradientMatch gradient(exponentials);
  if (!gradient.match() || !fuel.spend()) return false;
  gradient.replace();
  return true;
}

}  // namespace meshwright
