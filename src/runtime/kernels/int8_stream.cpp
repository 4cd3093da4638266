#include "runtime/kernels/int8_stream.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/int8_stream.cpp"
#include <hwy/foreach_target.h>

#include "runtime/kernels/int8-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {
namespace {

constexpr int kWidth = kLanes<float>;
/// The hardware prefetches best a few streams that never jump. So the matrix is cut into this many
/// runs of its rows, and each step takes the next row of every run.
constexpr int64_t kStreams = 8;
constexpr int kMostTileRows = 4;
/// Enough independent sums to hide the latency of an addition.
constexpr int kSums = 8;

struct Operands {
  MatmulAxis m, n, k;
  const float* lhs;
  const int8_t* rhs;
  float* result;
  Update update;
};

/// For a matrix whose columns are contiguous. Only a tile of one vector may be cut short by
/// `count`.
template <int kRows, int kVectors>
HWY_INLINE void sumRowsTile(const Operands& p, int64_t row, int64_t column, int64_t count) {
  Vector<float> sums[kRows][kVectors];
  MESHWRIGHT_UNROLL
  for (int i = 0; i < kRows * kVectors; ++i) sums[i / kVectors][i % kVectors] = splat(0.0F);
  const float* lhs = p.lhs + row * p.m.lhs;
  const int8_t* rhs = p.rhs + column;
  for (int64_t k = 0; k < p.k.size; ++k, lhs += p.k.lhs, rhs += p.k.rhs) {
    MESHWRIGHT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Vector<float> weights = loadInt8UpTo(rhs + v * kWidth, count);
      MESHWRIGHT_UNROLL
      for (int r = 0; r < kRows; ++r)
        sums[r][v] = hn::MulAdd(splat(lhs[r * p.m.lhs]), weights, sums[r][v]);
    }
  }
  MESHWRIGHT_UNROLL
  for (int i = 0; i < kRows * kVectors; ++i) {
    const int r = i / kVectors, v = i % kVectors;
    updateUpTo(p.update, sums[r][v], p.result + (row + r) * p.m.result + column + v * kWidth,
               count);
  }
}

template <int kRows>
HWY_INLINE void sumRows(const Operands& p, int64_t row) {
  constexpr int kVectors = kSums / kRows;
  for (; row + kRows <= p.m.size; row += kRows) {
    int64_t column = 0;
    for (; column + kVectors * kWidth <= p.n.size; column += kVectors * kWidth)
      sumRowsTile<kRows, kVectors>(p, row, column, kWidth);
    for (; column < p.n.size; column += kWidth)
      sumRowsTile<kRows, 1>(p, row, column, p.n.size - column);
  }
  if constexpr (kRows > 1) sumRows<kRows - 1>(p, row);
}

void multiplyByRows(const Operands& whole) {
  // The sums of this many columns stay in cache.
  constexpr int64_t kBlockColumns = 4096;
  const int64_t run = ceilDiv(whole.k.size, kStreams);
  for (int64_t column = 0; column < whole.n.size; column += kBlockColumns) {
    Operands step = whole;
    step.n.size = std::min(kBlockColumns, whole.n.size - column);
    step.result += column;
    for (int64_t k = 0; k < run; ++k) {
      step.k = {ceilDiv(whole.k.size - k, run), run * whole.k.lhs, run * whole.k.rhs};
      step.lhs = whole.lhs + k * whole.k.lhs;
      step.rhs = whole.rhs + k * whole.k.rhs + column;
      sumRows<kMostTileRows>(step, 0);
      step.update = continued(whole.update);
    }
  }
}

/// For operands that are both contiguous in depth.
template <int kRows, int kColumns>
HWY_INLINE void dotTile(const Operands& p, int64_t row, int64_t column) {
  const float* lhs = p.lhs + row * p.m.lhs;
  const int8_t* rhs = p.rhs + column * p.n.rhs;
  Vector<float> sums[kRows * kColumns];
  MESHWRIGHT_UNROLL
  for (int i = 0; i < kRows * kColumns; ++i) sums[i] = splat(0.0F);
  const auto addProducts = [&](int64_t k, int64_t count) HWY_ATTR {
    MESHWRIGHT_UNROLL
    for (int c = 0; c < kColumns; ++c) {
      const Vector<float> weights = loadInt8UpTo(rhs + c * p.n.rhs + k, count);
      MESHWRIGHT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        Vector<float>& sum = sums[r * kColumns + c];
        sum = hn::MulAdd(loadUpTo(lhs + r * p.m.lhs + k, count), weights, sum);
      }
    }
  };
  int64_t k = 0;
  for (; k + kWidth <= p.k.size; k += kWidth) addProducts(k, kWidth);
  if (k < p.k.size) addProducts(k, p.k.size - k);

  float totals[kRows * kColumns + kWidth];
  sumEach<float>(sums, totals);
  for (int i = 0; i < kRows * kColumns; ++i) {
    applyUpdate(p.update, totals[i],
                p.result[(row + i / kColumns) * p.m.result + (column + i % kColumns) * p.n.result]);
  }
}

template <int kRows>
HWY_INLINE void dotRows(const Operands& p, int64_t row) {
  constexpr int kColumns = kSums / kRows;
  for (; row + kRows <= p.m.size; row += kRows) {
    int64_t column = 0;
    for (; column + kColumns <= p.n.size; column += kColumns)
      dotTile<kRows, kColumns>(p, row, column);
    for (; column < p.n.size; ++column) dotTile<kRows, 1>(p, row, column);
  }
  if constexpr (kRows > 1) dotRows<kRows - 1>(p, row);
}

void multiplyByDots(const Operands& whole) {
  const int64_t run = ceilDiv(whole.n.size, kStreams);
  Operands step = whole;
  for (int64_t column = 0; column < run; ++column) {
    step.n = {ceilDiv(whole.n.size - column, run), 0, run * whole.n.rhs, run * whole.n.result};
    step.rhs = whole.rhs + column * whole.n.rhs;
    step.result = whole.result + column * whole.n.result;
    dotRows<kMostTileRows>(step, 0);
  }
}

}  // namespace

void streamPart(const Product& product, const Extents& part, const float* lhs, const int8_t* rhs,
                float* result, Update update, bool byDots) {
  Operands p{product.m, product.n, product.k, lhs, rhs, result, update};
  p.m.size = part.rows;
  p.n.size = part.columns;
  p.k.size = part.depth;
  byDots ? multiplyByDots(p) : multiplyByRows(p);
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshwright::kernels {
namespace {

/// With more rows, widening the matrix once for all of them is faster.
constexpr int64_t kMostStreamedRows = 16;
/// Along a shorter axis most lanes would be empty.
constexpr int64_t kShortestAxis = 16;

bool suitsRows(const Product& p) {
  return p.n.rhs == 1 && p.n.result == 1 && p.n.size >= kShortestAxis;
}

bool suitsDots(const Product& p) {
  return p.k.rhs == 1 && p.k.lhs == 1 && p.k.size >= kShortestAxis;
}

}  // namespace

HWY_EXPORT(streamPart);

bool canStreamInt8(const Product& product) {
  return product.lhsType == ElementType::F32 && product.rhsType == ElementType::I8 &&
         product.m.size <= kMostStreamedRows && (suitsRows(product) || suitsDots(product));
}

void streamInt8(const Product& product, const Extents& part, const float* lhs, const int8_t* rhs,
                float* result, Update update) {
  HWY_DYNAMIC_DISPATCH(streamPart)(product, part, lhs, rhs, result, update, suitsDots(product));
}

}  // namespace meshwright::kernels
#endif
