// softmax(mask ? scale * query key + bias : fill) value and its gradient, in F32, without ever
// storing the scores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "support/workers.h"

namespace meshwright::kernels {

/// One loop, with the stride of each array in elements (0 where it does not vary).
struct AttentionAxis {
  int64_t size = 1;
  int64_t query = 0, key = 0, value = 0, mask = 0, bias = 0, result = 0;
};

/// No size is zero.
struct Attention {
  /// Major first.
  std::vector<AttentionAxis> batch;
  /// Along `keys`, the mask and the bias have the stride 1, or else 0 and are not read.
  AttentionAxis rows, keys, depth, features;
  /// The bits of floats, since a schedule holds only integers.
  uint32_t scaleBits = 0, fillBits = 0;
};

int64_t workspaceBytes(const Attention& attention, int workers);

/// `inputs` are the query, the key, the value, the mask and the bias.
void run(const Attention& attention, std::span<const void* const> inputs, void* result,
         std::byte* workspace, Workers& workers);

/// The query varies along every batch axis. The key and the value vary along the same ones, which
/// come first.
struct AttentionGradient {
  Attention attention;
};

int64_t workspaceBytes(const AttentionGradient& gradient, int workers);

/// `inputs` are those of the attention, and then the gradient of its result. `results` are the
/// gradients of the query, the key and the value, each laid out as that is.
void run(const AttentionGradient& gradient, std::span<const void* const> inputs,
         std::span<void* const> results, std::byte* workspace, Workers& workers);

}  // namespace meshwright::kernels
