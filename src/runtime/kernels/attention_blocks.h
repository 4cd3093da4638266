// What attention and its gradient share: both take a block of rows against packed keys and values.
#pragma once

#include <span>

#include "runtime/kernels/attention.h"
#include "runtime/kernels/product_plan.h"
#include "runtime/kernels/softmax_block.h"

namespace meshwright::kernels {

/// A multiple of the register tile on every instruction set.
inline constexpr int64_t kAttentionRows = 48;

/// The indices from `begin` up to `end`.
struct IndexRange {
  int64_t size() const { return end - begin; }

  int64_t begin, end;
};

/// Moves the offsets in `at` to the `item`th position of `axes`, which are major first.
void moveAlong(std::span<const AttentionAxis> axes, int64_t item, AttentionAxis& at);

int64_t positionCount(std::span<const AttentionAxis> axes);

/// One block's rows of each input.
class RowBlock {
 public:
  /// `origin` has the offsets of row 0.
  RowBlock(const Attention& a, std::span<const void* const> inputs, AttentionAxis origin,
           int64_t block);
  RowBlock(const RowBlock&) = delete;
  RowBlock& operator=(const RowBlock&) = delete;

  /// Covers all that the mask shows to any row, and starts at a multiple of `panel`.
  IndexRange visibleKeys(int64_t panel) const;
  /// Sets `softmax` to weigh `keys`.
  void aimAt(IndexRange keys);
  /// Forgets the keys that have been weighed.
  void restart();
  /// Whether a hidden key would have a weight of exactly zero in every row.
  bool outweighsHiddenKeys() const;

  /// The offsets of the first row.
  AttentionAxis at;
  const float* query;
  /// The caller supplies the memory for its scores and totals.
  SoftmaxBlock softmax;

 private:
  const Attention& a_;
  const uint8_t* mask_;
  const float* bias_;
  float greatest_[kAttentionRows], sums_[kAttentionRows];
};

/// The right operand of many products, laid out once for the register tile.
class PackedMatrix {
 public:
  struct Axis {
    int64_t size, stride;
  };
  /// A few rows of a left operand.
  struct Rows {
    const float* first;
    int64_t count, rowStride, depthStride;
  };

  PackedMatrix(Axis depth, Axis columns);

  int64_t panelWidth() const { return plan_.panelWidth(); }
  /// The columns, padded to whole panels.
  int64_t width() const { return roundUp(plan_.product.n.size, panelWidth()); }
  int64_t bytes() const;

  /// Takes its memory off the front of `scratch`.
  void place(std::byte*& scratch);
  void pack(const float* matrix);
  bool isFinite() const;

  /// Multiplies by a part of the matrix, whose `columns` start at a panel. `lhs` and `result`
  /// start at that part too.
  void multiply(Rows lhs, IndexRange depth, IndexRange columns, float* result, int64_t resultStride,
                Update update) const;

 private:
  int64_t elements() const { return plan_.product.k.size * width(); }

  ProductPlan plan_;
  float* panels_ = nullptr;
};

}  // namespace meshwright::kernels
