// The register tile that matrix products and convolutions share: up to six rows of up to four
// vectors, updated with one outer product for each step in depth.

#if defined(MESHWRIGHT_KERNELS_REGISTER_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MESHWRIGHT_KERNELS_REGISTER_TILE_INL_H
#undef MESHWRIGHT_KERNELS_REGISTER_TILE_INL_H
#else
#define MESHWRIGHT_KERNELS_REGISTER_TILE_INL_H
#endif

#include <utility>

#include "runtime/kernels/simd-inl.h"
#include "runtime/kernels/tile.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {

inline constexpr int kTileVectors = kVectorRegisters / 8;

/// Hides where `value` came from. The compiler would otherwise derive the addresses of a tile's
/// rows from each other, with additions in every step that compete with the arithmetic.
template <typename T>
HWY_INLINE T opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

template <typename T>
HWY_INLINE int64_t rowOffset(const TileProduct<T>& p, int64_t row) {
  return row * p.lhsRowStride;
}
template <typename T>
HWY_INLINE int64_t nextDepthOffset(const TileProduct<T>& p, int64_t /*k*/, int64_t& strided) {
  return std::exchange(strided, opaque(strided + p.lhsDepthStride));
}
template <typename T>
HWY_INLINE int64_t resultOffset(const TileProduct<T>& p, int64_t row) {
  return row * p.resultRowStride;
}
template <typename T>
HWY_INLINE Prefetcher* prefetcherOf(const TileProduct<T>& p) {
  return p.prefetcher;
}

template <typename T>
HWY_INLINE Prefetcher* prefetcherOf(const WindowProduct<T>& /*p*/) {
  return nullptr;
}
template <typename T>
HWY_INLINE int64_t rowOffset(const WindowProduct<T>& p, int64_t row) {
  return p.rowOffsets[row];
}
template <typename T>
HWY_INLINE int64_t nextDepthOffset(const WindowProduct<T>& p, int64_t k, int64_t& /*strided*/) {
  return p.depthOffsets[k];
}
template <typename T>
HWY_INLINE int64_t resultOffset(const WindowProduct<T>& p, int64_t row) {
  return p.resultOffsets[row];
}

template <typename Product>
struct Accumulation {
  template <typename V>
  static HWY_INLINE V add(V left, V right, V sum) {
    return hn::MulAdd(left, right, sum);
  }
};

template <typename Product, bool kMasked, typename T, int kRows, int kVectors>
HWY_INLINE void addOuterProduct(const T* const (&lhs)[kRows], int64_t offset, const T* rhs,
                                int64_t columns, Vector<T> (&sums)[kRows][kVectors]) {
  Vector<T> right[kVectors];
  MESHWRIGHT_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    right[v] = kMasked ? loadFirst(rhs, columns) : load(rhs + v * kLanes<T>);
  }
  MESHWRIGHT_UNROLL
  for (int r = 0; r < kRows; ++r) {
    const Vector<T> left = splat(lhs[r][offset]);
    MESHWRIGHT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      sums[r][v] = Accumulation<Product>::add(left, right[v], sums[r][v]);
  }
}

/// Updates the tile of the result that starts at `row` and `column`.
template <typename T, int kRows, int kVectors, typename Product>
HWY_INLINE void writeTile(const Product& p, int64_t row, int64_t column,
                          Vector<T> (&sums)[kRows][kVectors]) {
  constexpr int kLast = (kVectors - 1) * kLanes<T>;
  const int64_t lastCount = p.columns - column - kLast;
  T* targets[kRows];
  MESHWRIGHT_UNROLL
  for (int r = 0; r < kRows; ++r) targets[r] = p.result + resultOffset(p, row + r) + column;
  if (p.update != Update::Assign) {
    const Vector<T> sign = splat<T>(p.update == Update::Add ? 1 : -1);
    MESHWRIGHT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      MESHWRIGHT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const int64_t count = v + 1 < kVectors ? kLanes<T> : lastCount;
        sums[r][v] = hn::MulAdd(sums[r][v], sign, loadUpTo(targets[r] + v * kLanes<T>, count));
      }
    }
  }
  MESHWRIGHT_UNROLL
  for (int r = 0; r < kRows; ++r) {
    MESHWRIGHT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      storeUpTo(sums[r][v], targets[r] + v * kLanes<T>, v + 1 < kVectors ? kLanes<T> : lastCount);
    }
  }
}

/// `rhs` points at `column`. A masked tile is one partial vector wide, and reads no further.
template <typename T, int kRows, int kVectors, bool kMasked, typename Product>
HWY_NOINLINE void multiplyTile(const Product& p, int64_t row, int64_t column, const T* rhs) {
  // A small tile has too few sums to hide the latency of an addition, so it keeps several sets.
  constexpr int kSets = kRows * kVectors <= 2 ? 4 : kRows * kVectors <= 6 ? 2 : 1;
  const T* lhs[kRows];
  Vector<T> sums[kSets][kRows][kVectors];
  MESHWRIGHT_UNROLL
  for (int r = 0; r < kRows; ++r) {
    lhs[r] = opaque(p.lhs + rowOffset(p, row + r));
    MESHWRIGHT_UNROLL
    for (int i = 0; i < kSets * kVectors; ++i) sums[i / kVectors][r][i % kVectors] = splat<T>(0);
  }

  if (kRows == kTileRows && p.depth >= 64) {
    MESHWRIGHT_UNROLL
    for (int i = 0; i < kRows * kVectors; ++i) {
      prefetchAhead(p.result + resultOffset(p, row + i / kVectors),
                    column + i % kVectors * kLanes<T>);
    }
  }

  const int64_t columns = p.columns - column;
  const int64_t rhsStride = p.rhsDepthStride;
  int64_t k = 0;
  Prefetcher* const prefetcher = prefetcherOf(p);
  const int64_t stretch = prefetcher != nullptr ? kPrefetchInterval : p.depth;
  constexpr int kSteps = kRows == kTileRows ? 4 : kSets;
  int64_t strided = 0;
  while (k + kSteps <= p.depth) {
    if (prefetcher != nullptr) prefetcher->step();
    for (const int64_t last = std::min(k + stretch, p.depth) - kSteps; k <= last; k += kSteps) {
      MESHWRIGHT_UNROLL
      for (int i = 0; i < kSteps; ++i, rhs = opaque(rhs + rhsStride)) {
        addOuterProduct<Product, kMasked>(lhs, nextDepthOffset(p, k + i, strided), rhs, columns,
                                          sums[i % kSets]);
      }
    }
  }
  if constexpr (kSteps > 1) {
    for (; k < p.depth; ++k, rhs += rhsStride) {
      addOuterProduct<Product, kMasked>(lhs, nextDepthOffset(p, k, strided), rhs, columns, sums[0]);
    }
    MESHWRIGHT_UNROLL
    for (int i = kRows * kVectors; i < kSets * kRows * kVectors; ++i) {
      Vector<T>& total = sums[0][i / kVectors % kRows][i % kVectors];
      total = hn::Add(total, sums[i / (kRows * kVectors)][i / kVectors % kRows][i % kVectors]);
    }
  }
  writeTile<T>(p, row, column, sums[0]);
}

/// Calls the largest tile that has at most `rows` and `vectors`.
template <typename T, bool kMasked, int kRows, int kVectors, typename Product>
HWY_INLINE void multiplyFittingTile(const Product& p, int64_t rows, int64_t vectors, int64_t row,
                                    int64_t column, const T* rhs) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) {
      return multiplyFittingTile<T, kMasked, kRows, kVectors - 1>(p, rows, vectors, row, column,
                                                                  rhs);
    }
  }
  if constexpr (kRows > 1) {
    if (rows < kRows) {
      return multiplyFittingTile<T, kMasked, kRows - 1, kVectors>(p, rows, kVectors, row, column,
                                                                  rhs);
    }
  }
  multiplyTile<T, kRows, kVectors, kMasked>(p, row, column, rhs);
}

/// Covers the first `columns` of the result with tiles, reading whole vectors of `rhs`.
template <typename T, typename Product>
HWY_INLINE void multiplyTiles(const Product& p, int64_t columns) {
  constexpr int64_t kPanelColumns = kTileVectors * kLanes<T>;
  // A panel that fits the level 1 cache is used for several tiles before the next is fetched.
  constexpr int64_t kSmallPanelBytes = 32 << 10;
  const bool smallPanel = p.depth * kPanelColumns * int64_t{sizeof(T)} <= kSmallPanelBytes;
  const int64_t bandRows = smallPanel && p.rows <= 11 * kTileRows ? p.rows : kTileRows;
  for (int64_t band = 0; band < p.rows; band += bandRows) {
    const int64_t bandEnd = std::min(band + bandRows, p.rows);
    const T* panel = p.rhs;
    for (int64_t column = 0; column < columns; column += kPanelColumns, panel += p.rhsPanelStride) {
      const int64_t vectors = (columns - column + kLanes<T> - 1) / kLanes<T>;
      for (int64_t row = band; row < bandEnd; row += kTileRows) {
        multiplyFittingTile<T, false, kTileRows, kTileVectors>(p, bandEnd - row, vectors, row,
                                                               column, panel);
      }
    }
  }
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
