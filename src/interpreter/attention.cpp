// Attention and its gradient, straight from their definitions, in wide numbers.
#include <numeric>

#include "interpreter/evaluate.h"

namespace meshwright::interpreter {
namespace {

using enum AttentionSpace::Array;

/// What concerns one element of an attention's result.
class ResultElement {
 public:
  ResultElement(const AttentionSpace& space, Operands in, Index index)
      : space_(space), in_(in), index_(index), weights_(space.sizes[space.keys()]) {
    for (int64_t key = 0; key < keys(); ++key) {
      Wide& score = weights_[key];
      for (int64_t term = 0; term < depth(); ++term)
        score += at(kQuery, key, term) * at(kKey, key, term);
      score *= space.scale;
      if (in[kBias].rank() > 0) score += at(kBias, key);
      if (isHidden(key)) score = space.fill;
    }
    const Wide greatest = std::ranges::max(weights_);
    Wide sum = 0;
    for (Wide& weight : weights_) sum += weight = std::exp(weight - greatest);
    for (int64_t key = 0; key < keys(); ++key) value_ += (weights_[key] /= sum) * at(kValue, key);
  }

  Wide value() const { return value_; }

  /// Adds its share to the gradients of the query, the key and the value.
  void propagate(std::span<std::vector<Wide>> gradients) const {
    const Wide incoming = at(kResult, 0);
    for (int64_t key = 0; key < keys(); ++key) {
      gradients[kValue][offset(kValue, key)] += weights_[key] * incoming;
      const Wide slope =
          isHidden(key) ? 0 : space_.scale * weights_[key] * incoming * (at(kValue, key) - value_);
      for (int64_t term = 0; term < depth(); ++term) {
        gradients[kQuery][offset(kQuery, key, term)] += slope * at(kKey, key, term);
        gradients[kKey][offset(kKey, key, term)] += slope * at(kQuery, key, term);
      }
    }
  }

 private:
  int64_t keys() const { return std::ssize(weights_); }
  int64_t depth() const { return space_.sizes[space_.depth()]; }
  bool isHidden(int64_t key) const { return in_[kMask].rank() > 0 && at(kMask, key) == 0; }

  int64_t offset(AttentionSpace::Array array, int64_t key, int64_t term = 0) const {
    const Dimensions& steps = space_.steps[array];
    return std::inner_product(index_.begin(), index_.end(), steps.begin(),
                              key * steps[space_.keys()] + term * steps[space_.depth()]);
  }

  Wide at(AttentionSpace::Array array, int64_t key, int64_t term = 0) const {
    const Format& format = in_[kQuery].format();
    return format.toReal(
        format.convert(in_[array].get(offset(array, key, term)), in_[array].format()));
  }

  const AttentionSpace& space_;
  Operands in_;
  Index index_;
  std::vector<Wide> weights_;
  Wide value_ = 0;
};

}  // namespace

Array evaluate(AttentionOp op, Operands in) {
  const AttentionSpace space = op.getSpace();
  return tabulate(op.getType(), [&](Index index) {
    return in[kQuery].format().fromComplex(ResultElement(space, in, index).value());
  });
}

Arrays evaluate(AttentionGradientOp op, Operands in) {
  const AttentionSpace space = op.getSpace();
  SmallVector<std::vector<Wide>> gradients;
  for (const Array& each : in.take_front(3)) gradients.emplace_back(each.count());
  forEachIndex(in[kResult].shape(),
               [&](Index index, int64_t) { ResultElement(space, in, index).propagate(gradients); });
  Arrays results;
  for (auto [type, numbers] : llvm::zip(op.getResultTypes(), gradients)) {
    Array& result = results.emplace_back(type);
    for (int64_t i = 0; i < result.count(); ++i)
      result.set(i, result.format().fromComplex(numbers[i]));
  }
  return results;
}

}  // namespace meshwright::interpreter
