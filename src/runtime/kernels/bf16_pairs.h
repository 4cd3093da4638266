// Products of BF16 operands, by the instruction that multiplies two pairs and adds both to an F32.
// Packed operands keep each two steps of depth in the bits of one `float`, so all else is as for
// F32.
#pragma once

#include "runtime/kernels/copy.h"
#include "runtime/kernels/tile.h"

namespace meshwright::kernels {

/// Whether the instruction is there and pays. It flushes denormals, so the caller must do so too.
bool canMultiplyPairs();

/// Strides are in BF16 elements in `from`, and in pairs in `to`. An odd depth ends with a zero.
void packPairs(CopyAxis lines, CopyAxis depth, const void* from, float* to);

/// `product` counts its depth in pairs, and its right operand is padded.
void multiplyPairs(const TileProduct<float>& product);

}  // namespace meshwright::kernels
