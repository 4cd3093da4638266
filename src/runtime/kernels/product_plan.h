// How one matrix product is computed: which inner loop, what is packed, and in what blocks.
// Planning is a few dozen arithmetic operations, so it is repeated on every call.
#pragma once

#include <cstdint>

#include "runtime/kernels/matmul.h"
#include "runtime/kernels/partition.h"
#include "runtime/kernels/tile.h"

namespace meshwright::kernels {

/// A `Matmul` without its batch.
struct Product {
  ElementType lhsType, rhsType, resultType;
  MatmulAxis m, n, k;

  Extents extents() const { return {m.size, n.size, k.size}; }
};

struct ProductPlan {
  enum class Method { Tiles, Dots };

  /// If `swapped`, this is the transposed product, whose left operand is the caller's right one.
  Product product;
  bool swapped = false;
  Method method = Method::Tiles;
  TileGeometry geometry;

  bool packLhs = false;
  bool packRhs = false;
  bool widenOnly = false;    ///< Whether the packed right operand keeps its rows whole.
  bool stageResult = false;  ///< Whether tiles are written to scratch memory, then scattered.

  /// Whether both operands are packed as `bf16_pairs.h` describes. That takes no more room.
  bool packsPairs = false;

  /// Whether `int8_stream.h` does the work, in place of the method and without scratch memory.
  bool streamsInt8 = false;

  bool prefetchRhs = false;
  /// Whether the right operand comes from memory and is read once, as a few long streams.
  bool streamRhs = false;
  Extents block;

  /// Whether the inner loop can be given the arrays as they are.
  bool isOneBlock() const {
    return !packLhs && !packRhs && !stageResult && block.columns == product.n.size &&
           block.depth == product.k.size;
  }

  /// The elements of scratch memory for each of the three arrays.
  int64_t lhsElements() const { return packLhs ? block.rows * packedRowStride() : 0; }
  int64_t rhsElements() const;
  int64_t resultElements() const { return stageResult ? block.rows * block.columns : 0; }
  int64_t scratchBytes() const;

  /// Of operands that are packed with their depth contiguous. An odd number of vectors keeps rows
  /// out of each other's cache sets.
  int64_t packedRowStride() const { return roundUp(block.depth, geometry.lanes) | geometry.lanes; }
  int64_t packedDepth(int64_t depth) const { return packsPairs ? ceilDiv(depth, 2) : depth; }
  int64_t panelWidth() const {
    return std::min(geometry.panelColumns, roundUp(product.n.size, geometry.lanes));
  }

  /// Estimates the time that one thread takes for a part of the product.
  double cycles(const Extents& part) const;
};

ProductPlan planProduct(const Product& product);

/// A plan that uses tiles and does not swap, for a caller that packs the whole right operand.
ProductPlan planPackedProduct(const Product& product);

}  // namespace meshwright::kernels
