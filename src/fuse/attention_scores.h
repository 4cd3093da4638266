// Recognises how attention arrives at the exponentials of its scores.
#pragma once

#include "ir/builder.h"

namespace meshwright {

/// A value, with the loop of the attention that each of its dimensions runs along.
struct Factored {
  bool has(int64_t factor) const { return llvm::is_contained(factors, factor); }
  bool operator==(const Factored&) const = default;

  Factored beforeBroadcasts() const;
  Factored beforeTransposes() const;

  Value value;
  Dimensions factors;
};

/// With fewer, packing the values costs more than the products.
inline constexpr int64_t kFewestAttentionFeatures = 8;

/// The exponentials, if `weights` are those divided by their sum along `keys` and nothing else
/// reads either.
std::optional<Factored> exponentialsOf(const Factored& weights, int64_t keys);

/// `exp(scores - max(scores))`, where the scores are `mask ? scale * dot(query, key) + bias : fill`
/// and nothing else reads them. Factors are numbered as for `mw.attention`.
struct AttentionScores {
  /// Fails too if the kernel would not pay.
  static std::optional<AttentionScores> match(const Factored& exponentials, const Factored& value,
                                              int64_t keys);

  /// Builds `mw.attention` or `mw.attention_gradient`.
  template <typename Op, typename... MoreInputs>
  Op build(TensorBuilder& builder, mlir::TypeRange results, const Factored& value,
           MoreInputs... more) const {
    const auto [shown, added] = buildMaskAndBias(builder);
    return builder.create<Op>(results, query.value, key.value, value.value, shown.value,
                              added.value, more..., query.factors, key.factors, value.factors,
                              shown.factors, added.factors, llvm::APFloat(scale),
                              llvm::APFloat(fill));
  }

  std::pair<Factored, Factored> buildMaskAndBias(TensorBuilder& builder) const;

  int64_t keys = 0;
  /// The last two may have no value.
  Factored query, key, mask, bias;
  bool isMaskInverted = false;
  float scale = 1, fill = 0;
};

}  // namespace meshwright
