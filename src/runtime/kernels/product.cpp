#include "runtime/kernels/product.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/bf16_pairs.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/int8_stream.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

constexpr int64_t kLargestUntransposed = 32 << 10;

template <typename T>
void multiplyByDots(const ProductPlan& plan, const Extents& part, const void* lhs, const void* rhs,
                    T* result, Update update, std::byte* scratch) {
  const auto& [lhsType, rhsType, resultType, m, n, k] = plan.product;
  T* packedLhs = takeArray<T>(scratch, plan.lhsElements());
  T* packedRhs = takeArray<T>(scratch, plan.rhsElements());
  const int64_t packedStride = plan.packedRowStride();
  for (int64_t start = 0; start < part.depth;
       start += plan.block.depth, update = continued(update)) {
    const int64_t depth = std::min(plan.block.depth, part.depth - start);
    const void* left = advance(lhs, lhsType, start * k.lhs);
    if (plan.packLhs)
      copyMatrix({part.rows, m.lhs, packedStride}, {depth, k.lhs, 1}, lhsType, left, packedLhs);
    for (int64_t column = 0; column < part.columns; column += plan.block.columns) {
      const int64_t columns = std::min(plan.block.columns, part.columns - column);
      const void* right = advance(rhs, rhsType, start + column * n.rhs);
      if (plan.packRhs)
        copyMatrix({columns, n.rhs, packedStride}, {depth, 1, 1}, rhsType, right, packedRhs);
      multiply(DotProduct<T>{
          .rows = part.rows,
          .columns = columns,
          .depth = depth,
          .lhs = plan.packLhs ? packedLhs : static_cast<const T*>(left),
          .lhsRowStride = plan.packLhs ? packedStride : m.lhs,
          .rhs = plan.packRhs ? packedRhs : static_cast<const T*>(right),
          .rhsColumnStride = plan.packRhs ? packedStride : n.rhs,
          .prefetchRhs = plan.prefetchRhs && !plan.packRhs,
          .result = result + column * n.result,
          .resultRowStride = m.result,
          .resultColumnStride = n.result,
          .update = update,
      });
    }
  }
}

/// The hardware prefetches best a few streams that never jump. So the rows of the right operand are
/// cut into that many runs, and each call takes the next row of every run.
template <typename T>
void multiplyByStreams(const ProductPlan& plan, const Extents& part, const T* lhs, const T* rhs,
                       T* result, Update update) {
  constexpr int64_t kStreams = 8;
  const auto& [lhsType, rhsType, resultType, m, n, k] = plan.product;
  if (plan.method == ProductPlan::Method::Dots) {
    const int64_t run = ceilDiv(part.columns, kStreams);
    for (int64_t column = 0; column < run; ++column) {
      multiply(DotProduct<T>{part.rows, ceilDiv(part.columns - column, run), part.depth, lhs, m.lhs,
                             rhs + column * n.rhs, run * n.rhs, false, result + column * n.result,
                             m.result, run * n.result, update});
    }
    return;
  }
  for (int64_t column = 0; column < part.columns; column += plan.block.columns) {
    const int64_t run = ceilDiv(part.depth, kStreams);
    for (int64_t row = 0; row < run; ++row) {
      multiply(TileProduct<T>{part.rows, std::min(plan.block.columns, part.columns - column),
                              ceilDiv(part.depth - row, run), lhs + row * k.lhs, m.lhs, run * k.lhs,
                              rhs + row * k.rhs + column, run * k.rhs, plan.geometry.panelColumns,
                              false, result + column, m.result,
                              row == 0 ? update : continued(update)});
    }
  }
}

/// Does nothing for a block that is contiguous along neither axis.
Prefetcher prefetcherFor(const void* block, ElementType type, CopyAxis outer, CopyAxis inner,
                         int64_t steps) {
  if (inner.from != 1) std::swap(outer, inner);
  if (inner.from != 1) return {};
  const int64_t bytes = operandBytes(type);
  return {block, outer.size, outer.from * bytes, inner.size * bytes, steps};
}

/// Converts a block of an operand to what the plan's tile reads.
template <typename T>
void packBlock(const ProductPlan& plan, CopyAxis lines, CopyAxis depth, ElementType type,
               const void* from, T* to) {
  if constexpr (std::is_same_v<T, float>) {
    if (plan.packsPairs) return packPairs(lines, depth, from, to);
  }
  if (lines.to == 1) std::swap(lines, depth);
  copyMatrix(lines, depth, type, from, to);
}

template <typename T>
void multiplyBlock(const ProductPlan& plan, const TileProduct<T>& tiles) {
  if constexpr (std::is_same_v<T, float>) {
    if (plan.packsPairs) return multiplyPairs(tiles);
  }
  multiply(tiles);
}

template <typename T>
class TiledPart {
 public:
  TiledPart(const ProductPlan& plan, const Extents& part, std::byte* scratch)
      : plan_(plan),
        part_(part),
        packedRhs_(takeArray<T>(scratch, plan.rhsElements())),
        packedLhs_(takeArray<T>(scratch, plan.lhsElements())),
        stagedResult_(takeArray<T>(scratch, plan.resultElements())) {}

  void run(const void* lhs, const void* rhs, T* result, Update update, const T* panels) {
    const auto& [lhsType, rhsType, resultType, m, n, k] = plan_.product;
    tiles_.rhsPadded = plan_.packRhs || panels != nullptr;
    tiles_.rhsDepthStride = tiles_.rhsPadded ? plan_.panelWidth() : k.rhs;
    for (int64_t column = 0; column < part_.columns; column += plan_.block.columns) {
      tiles_.columns = std::min(plan_.block.columns, part_.columns - column);
      for (int64_t start = 0; start < part_.depth; start += plan_.block.depth) {
        depth_ = std::min(plan_.block.depth, part_.depth - start);
        tiles_.depth = plan_.packedDepth(depth_);
        const void* right = advance(rhs, rhsType, start * k.rhs + column * n.rhs);
        if (panels != nullptr) {
          tiles_.rhs = panels + column * plan_.packedDepth(k.size) +
                       plan_.packedDepth(start) * tiles_.rhsDepthStride;
          tiles_.rhsPanelStride = plan_.packedDepth(k.size) * tiles_.rhsDepthStride;
        } else if (plan_.widenOnly) {
          const int64_t width = roundUp(tiles_.columns, plan_.geometry.lanes);
          copyMatrix({tiles_.depth, k.rhs, width}, {tiles_.columns, 1, 1}, rhsType, right,
                     packedRhs_);
          tiles_.rhs = packedRhs_;
          tiles_.rhsPadded = false;
          tiles_.rhsDepthStride = width;
          tiles_.rhsPanelStride = plan_.geometry.panelColumns;
        } else if (plan_.packRhs) {
          packPanels(plan_, depth_, tiles_.columns, right, packedRhs_);
          tiles_.rhs = packedRhs_;
          tiles_.rhsPanelStride = tiles_.depth * tiles_.rhsDepthStride;
        } else {
          tiles_.rhs = static_cast<const T*>(right);
          tiles_.rhsPanelStride = plan_.geometry.panelColumns;
        }
        if (plan_.prefetchRhs) prefetchBlockAfter(rhs, column, start);
        multiplyRows(advance(lhs, lhsType, start * k.lhs), result + column * n.result,
                     start == 0 ? update : continued(update));
      }
    }
  }

 private:
  int64_t prefetchSteps() const {
    return ceilDiv(part_.rows, kTileRows) * ceilDiv(tiles_.columns, plan_.geometry.panelColumns) *
           ceilDiv(tiles_.depth, kPrefetchInterval);
  }

  void prefetchBlockAfter(const void* rhs, int64_t column, int64_t start) {
    const auto& [lhsType, rhsType, resultType, m, n, k] = plan_.product;
    start += plan_.block.depth;
    if (start >= part_.depth) {
      start = 0;
      column += plan_.block.columns;
    }
    if (column >= part_.columns) return;
    tiles_.prefetcher = &prefetcher_;
    prefetcher_ = prefetcherFor(advance(rhs, rhsType, start * k.rhs + column * n.rhs), rhsType,
                                {std::min(plan_.block.depth, part_.depth - start), k.rhs},
                                {std::min(plan_.block.columns, part_.columns - column), n.rhs},
                                prefetchSteps());
  }

  /// Multiplies every row of the left operand by the current block of the right one.
  void multiplyRows(const void* lhs, T* result, Update update) {
    const auto& [lhsType, rhsType, resultType, m, n, k] = plan_.product;
    tiles_.lhsRowStride = m.lhs;
    tiles_.lhsDepthStride = k.lhs;
    if (plan_.packLhs) {
      // The tile reads a transposed operand a little faster, which only a large block repays.
      const bool keepsOrder =
          m.lhs == 1 && (plan_.packsPairs || tiles_.columns * depth_ <= kLargestUntransposed);
      tiles_.lhsRowStride = keepsOrder ? 1 : plan_.packedRowStride();
      tiles_.lhsDepthStride = keepsOrder ? plan_.block.rows : 1;
    }
    tiles_.resultRowStride = plan_.stageResult ? tiles_.columns : m.result;
    tiles_.update = plan_.stageResult ? Update::Assign : update;

    for (int64_t row = 0; row < part_.rows; row += plan_.block.rows) {
      tiles_.rows = std::min(plan_.block.rows, part_.rows - row);
      const void* left = advance(lhs, lhsType, row * m.lhs);
      if (plan_.packLhs) {
        packBlock(plan_, {tiles_.rows, m.lhs, tiles_.lhsRowStride},
                  {depth_, k.lhs, tiles_.lhsDepthStride}, lhsType, left, packedLhs_);
      }
      tiles_.lhs = plan_.packLhs ? packedLhs_ : static_cast<const T*>(left);
      tiles_.result = plan_.stageResult ? stagedResult_ : result + row * m.result;
      multiplyBlock(plan_, tiles_);
      if (plan_.stageResult) {
        copyMatrix({tiles_.rows, tiles_.columns, m.result}, {tiles_.columns, 1, n.result},
                   resultType, stagedResult_, result + row * m.result, update);
      }
    }
  }

  const ProductPlan& plan_;
  const Extents& part_;
  T* const packedRhs_;
  T* const packedLhs_;
  T* const stagedResult_;
  /// Of the current block, before it is packed.
  int64_t depth_ = 0;
  TileProduct<T> tiles_;
  Prefetcher prefetcher_;
};

}  // namespace

template <typename T>
void packPanels(const ProductPlan& plan, int64_t depth, int64_t columns, const void* rhs,
                T* panels) {
  const auto& [lhsType, rhsType, resultType, m, n, k] = plan.product;
  const int64_t width = plan.panelWidth(), packedDepth = plan.packedDepth(depth);
  // Whatever the padding holds is multiplied too, and subnormal numbers would make that slow.
  if ((columns & (plan.geometry.lanes - 1)) != 0) {
    std::fill_n(panels + columns / width * width * packedDepth, packedDepth * width, T{0});
  }
  // Rows that are contiguous are read a few at a time, from end to end.
  const int64_t step = n.rhs == 1 && columns > width ? 16 : depth;
  for (int64_t start = 0; start < depth; start += step) {
    for (int64_t column = 0; column < columns; column += width) {
      packBlock(plan, {std::min(width, columns - column), n.rhs, 1},
                {std::min(step, depth - start), k.rhs, width}, rhsType,
                advance(rhs, rhsType, start * k.rhs + column * n.rhs),
                panels + column * packedDepth + plan.packedDepth(start) * width);
    }
  }
}

template <typename T>
void multiplyPart(const ProductPlan& plan, const Extents& part, const void* lhs, const void* rhs,
                  T* result, Update update, std::byte* scratch, const T* panels) {
  if constexpr (std::is_same_v<T, float>) {
    if (plan.streamsInt8) {
      return streamInt8(plan.product, part, static_cast<const float*>(lhs),
                        static_cast<const int8_t*>(rhs), result, update);
    }
  }
  if (plan.streamRhs) {
    multiplyByStreams(plan, part, static_cast<const T*>(lhs), static_cast<const T*>(rhs), result,
                      update);
  } else if (plan.method == ProductPlan::Method::Dots) {
    multiplyByDots(plan, part, lhs, rhs, result, update, scratch);
  } else if (plan.isOneBlock() && panels == nullptr) {
    const auto& [lhsType, rhsType, resultType, m, n, k] = plan.product;
    multiply(TileProduct<T>{part.rows, part.columns, part.depth, static_cast<const T*>(lhs), m.lhs,
                            k.lhs, static_cast<const T*>(rhs), k.rhs, plan.geometry.panelColumns,
                            false, result, m.result, update});
  } else {
    TiledPart<T>(plan, part, scratch).run(lhs, rhs, result, update, panels);
  }
}

template void packPanels(const ProductPlan&, int64_t, int64_t, const void*, float*);
template void packPanels(const ProductPlan&, int64_t, int64_t, const void*, double*);
template void multiplyPart(const ProductPlan&, const Extents&, const void*, const void*, float*,
                           Update, std::byte*, const float*);
template void multiplyPart(const ProductPlan&, const Extents&, const void*, const void*, double*,
                           Update, std::byte*, const double*);

}  // namespace meshwright::kernels
