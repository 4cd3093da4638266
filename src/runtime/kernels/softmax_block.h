// The inner loops of a softmax whose rows arrive a block at a time.
#pragma once

#include <cstdint>

namespace meshwright::kernels {

struct SoftmaxBlock {
  int64_t rows = 0, keys = 0;
  /// Its rows have room for whole vectors.
  float* scores = nullptr;
  int64_t scoreStride = 0;
  float scale = 1, fill = 0;
  /// Either may be null.
  const uint8_t* mask = nullptr;
  const float* bias = nullptr;
  int64_t maskStride = 0, biasStride = 0;

  /// For each row, over all blocks so far: the greatest score, the sum of the weights, and a
  /// weighted sum of whole vectors.
  float *greatest = nullptr, *sums = nullptr, *totals = nullptr;
  int64_t totalWidth = 0;
};

/// Turns the scores into weights relative to each row's greatest, and rescales the sums to match.
void weigh(const SoftmaxBlock& block);

/// For a block that has weighed all its keys at once. Makes each row of weights sum to 1, and turns
/// `slopes`, which lie as they do, from their gradient into that of the unscaled scores.
void differentiate(const SoftmaxBlock& block, float* slopes);

/// `count` is of whole vectors.
bool isAllFinite(const float* numbers, int64_t count);

}  // namespace meshwright::kernels
