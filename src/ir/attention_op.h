// The ops that `fuse-attention` makes. `attention_op.td` describes them.
#pragma once

#include "ir/ops.h"

namespace meshwright {

/// The loops of an attention: the dimensions of its result, then the keys, then the depth.
struct AttentionSpace {
  enum Array : uint8_t { kQuery, kKey, kValue, kMask, kBias, kResult };

  int64_t keys() const { return std::ssize(sizes) - 2; }
  int64_t depth() const { return std::ssize(sizes) - 1; }

  Dimensions sizes;
  /// For each array, how far a step along each loop moves in it.
  std::array<Dimensions, 6> steps;
  float scale, fill;
};

}  // namespace meshwright

#define GET_OP_CLASSES
#include "ir/attention_op.h.inc"
