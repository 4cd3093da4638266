#include "runtime/kernels/system_lanes.h"

#include <limits>

#include "runtime/kernels/copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/system_lanes.cpp"
#include <hwy/foreach_target.h>

#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {
namespace {

/// The same matrix of several problems, with a vector for each entry.
template <typename T>
class MatrixLanes {
 public:
  /// Entry (row, column) is that of the transpose if `transposed`.
  MatrixLanes(int64_t rows, int64_t columns, bool transposed)
      : entries_(rows * columns),
        rowStride_(transposed ? kLanes<T> : columns * kLanes<T>),
        columnStride_(transposed ? columns * kLanes<T> : kLanes<T>) {}

  void read(const T* batch, int64_t first, int64_t count) {
    if (count < kLanes<T>) std::fill_n(data_, entries_ * kLanes<T>, T{1});
    copyMatrix({entries_, 1, kLanes<T>}, {count, entries_, 1}, kTypeOf<T>, batch + first * entries_,
               data_);
  }
  void write(T* batch, int64_t first, int64_t count) const {
    copyMatrix({count, 1, entries_}, {entries_, kLanes<T>, 1}, kTypeOf<T>, data_,
               batch + first * entries_);
  }

  Vector<T> operator()(int64_t row, int64_t column) const {
    return load(data_ + row * rowStride_ + column * columnStride_);
  }
  void set(int64_t row, int64_t column, Vector<T> value) {
    store(value, data_ + row * rowStride_ + column * columnStride_);
  }

 private:
  HWY_ALIGN T data_[kMostLaneEntries * kLanes<T>];
  int64_t entries_, rowStride_, columnStride_;
};

template <typename T>
void factor(MatrixLanes<T>& a, int64_t order) {
  Vector<T> pivot = splat<T>(1);
  for (int64_t column = 0; column < order; ++column) {
    for (int64_t row = column; row < order; ++row) {
      Vector<T> rest = a(row, column);
      for (int64_t k = 0; k < column; ++k) rest = hn::NegMulAdd(a(row, k), a(column, k), rest);
      if (row == column) pivot = rest;
      a.set(row, column, row == column ? hn::Sqrt(rest) : hn::Div(rest, a(column, column)));
    }
  }
  // A pivot that is not positive makes each later one NaN or -infinity.
  const auto exists = hn::Gt(pivot, splat<T>(0));
  const Vector<T> nan = splat(std::numeric_limits<T>::quiet_NaN());
  for (int64_t i = 0; i < order; ++i) {
    for (int64_t j = 0; j < i; ++j) a.set(j, i, splat<T>(0));
    for (int64_t j = 0; j <= i; ++j) a.set(i, j, hn::IfThenElse(exists, a(i, j), nan));
  }
}

template <typename T>
void factorAll(const Cholesky& cholesky, const void* input, void* result, int64_t begin,
               int64_t end) {
  // The transpose of an upper factor is the lower factor of the transpose.
  MatrixLanes<T> a(cholesky.order, cholesky.order, !cholesky.lower);
  for (int64_t first = begin; first < end; first += kLanes<T>) {
    const int64_t count = std::min<int64_t>(kLanes<T>, end - first);
    a.read(static_cast<const T*>(input), first, count);
    factor(a, cholesky.order);
    a.write(static_cast<T*>(result), first, count);
  }
}

template <typename T>
void solveAll(const TriangularSolve& solve, const void* triangles, const void* b, void* result,
              int64_t begin, int64_t end) {
  const int64_t order = solve.leftSide ? solve.rows : solve.columns;
  const int64_t columns = solve.leftSide ? solve.columns : solve.rows;
  // Transposing both sides turns a solve from the right into one from the left.
  const bool transposed = solve.transpose == solve.leftSide, lower = solve.lower != transposed;
  MatrixLanes<T> a(order, order, transposed), x(solve.rows, solve.columns, !solve.leftSide);
  for (int64_t first = begin; first < end; first += kLanes<T>) {
    const int64_t count = std::min<int64_t>(kLanes<T>, end - first);
    a.read(static_cast<const T*>(triangles), first, count);
    x.read(static_cast<const T*>(b), first, count);
    for (int64_t step = 0; step < order; ++step) {
      const int64_t row = lower ? step : order - 1 - step, firstKnown = lower ? 0 : row + 1;
      for (int64_t column = 0; column < columns; ++column) {
        Vector<T> rest = x(row, column);
        for (int64_t k = firstKnown; k < firstKnown + step; ++k)
          rest = hn::NegMulAdd(a(row, k), x(k, column), rest);
        x.set(row, column, solve.unitDiagonal ? rest : hn::Div(rest, a(row, row)));
      }
    }
    x.write(static_cast<T*>(result), first, count);
  }
}

}  // namespace

void factorInLanes(const Cholesky& cholesky, const void* input, void* result, int64_t begin,
                   int64_t end) {
  const auto run = cholesky.type == ElementType::F32 ? factorAll<float> : factorAll<double>;
  run(cholesky, input, result, begin, end);
}

void solveInLanes(const TriangularSolve& solve, const void* a, const void* b, void* x,
                  int64_t begin, int64_t end) {
  const auto run = solve.type == ElementType::F32 ? solveAll<float> : solveAll<double>;
  run(solve, a, b, x, begin, end);
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshwright::kernels {
namespace {

bool suitsLanes(ElementType type, int64_t batch, int64_t entries) {
  return (type == ElementType::F32 || type == ElementType::F64) && batch >= kFewestLaneProblems &&
         entries <= kMostLaneEntries;
}

}  // namespace

HWY_EXPORT(factorInLanes);
HWY_EXPORT(solveInLanes);

bool suitsLanes(const Cholesky& cholesky) {
  return suitsLanes(cholesky.type, cholesky.batch, cholesky.order * cholesky.order);
}

bool suitsLanes(const TriangularSolve& solve) {
  const int64_t order = solve.leftSide ? solve.rows : solve.columns;
  return suitsLanes(solve.type, solve.batch, std::max(order * order, solve.rows * solve.columns));
}

void runInLanes(const Cholesky& cholesky, const void* input, void* result, int64_t begin,
                int64_t end) {
  HWY_DYNAMIC_DISPATCH(factorInLanes)(cholesky, input, result, begin, end);
}

void runInLanes(const TriangularSolve& solve, const void* a, const void* b, void* x, int64_t begin,
                int64_t end) {
  HWY_DYNAMIC_DISPATCH(solveInLanes)(solve, a, b, x, begin, end);
}

}  // namespace meshwright::kernels
#endif
