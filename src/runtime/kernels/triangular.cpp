// Both algorithms halve their matrix recursively, so that nearly all the work of a large one is in
// matrix products, and a small one is three plain loops.
#include "runtime/kernels/triangular.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <type_traits>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/matmul.h"
#include "runtime/kernels/substitution.h"
#include "runtime/kernels/system_lanes.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

template <typename T>
using Real = decltype(std::real(T()));
template <typename T>
constexpr bool kIsComplex = !std::is_same_v<T, Real<T>>;

template <typename T>
T conjugateIf(bool conjugate, T value) {
  if constexpr (kIsComplex<T>) return conjugate ? std::conj(value) : value;
  return value;
}

template <typename T>
struct Matrix {
  T* data;
  int64_t rowStride, columnStride;
  bool conjugate = false;  ///< Only for matrices that are read.

  T& operator()(int64_t row, int64_t column) const {
    return data[row * rowStride + column * columnStride];
  }
  T read(int64_t row, int64_t column) const { return conjugateIf(conjugate, (*this)(row, column)); }
  /// A matrix without data stays without.
  Matrix from(int64_t row, int64_t column) const {
    return {data ? &(*this)(row, column) : nullptr, rowStride, columnStride, conjugate};
  }
  Matrix transposed() const { return {data, columnStride, rowStride, conjugate}; }
  Matrix conjugated() const { return {data, rowStride, columnStride, !conjugate}; }
};

int64_t firstHalf(int64_t order) { return roundUp(order / 2, kMaxSubstitutionOrder); }

/// Without `workers`, only measures the workspace, by taking the same steps on no data.
template <typename T>
class Solver {
 public:
  Solver(Workers& workers, std::byte* workspace)
      : workers_(&workers), workerCount_(workers.count()), workspace_(workspace) {}
  explicit Solver(int workerCount) : workerCount_(workerCount) {}

  int64_t measuredBytes() const { return measuredBytes_; }

  /// Overwrites `x` with the solution of `a` times it equals `x`.
  void solve(Matrix<T> a, bool lower, bool unitDiagonal, Matrix<T> x, int64_t order,
             int64_t columns) {
    if (order <= kMaxSubstitutionOrder) {
      if (workers_ != nullptr) solveSmall(a, lower, unitDiagonal, x, order, columns);
      return;
    }
    const int64_t half = firstHalf(order);
    const int64_t first = lower ? 0 : half, second = lower ? half : 0;
    const int64_t firstOrder = lower ? half : order - half;
    solve(a.from(first, first), lower, unitDiagonal, x.from(first, 0), firstOrder, columns);
    subtractProduct(a.from(second, first), x.from(first, 0), x.from(second, 0), order - firstOrder,
                    columns, firstOrder);
    solve(a.from(second, second), lower, unitDiagonal, x.from(second, 0), order - firstOrder,
          columns);
  }

  /// Factors the lower triangle in place, and may scribble on the upper one.
  bool factor(Matrix<T> a, int64_t order) {
    if (order <= kMaxSubstitutionOrder) return workers_ == nullptr || factorSmall(a, order);
    const int64_t half = firstHalf(order);
    if (!factor(a, half)) return false;
    const Matrix<T> below = a.from(half, 0);
    solveColumns(a.conjugated(), true, false, below.transposed(), half, order - half);
    subtractGram(below, a.from(half, half), order - half, half);
    return factor(a.from(half, half), order - half);
  }

  /// As `solve`, but if there are enough columns, each worker takes some from start to finish.
  void solveColumns(Matrix<T> a, bool lower, bool unitDiagonal, Matrix<T> x, int64_t order,
                    int64_t columns) {
    const int64_t width = roundUp(ceilDiv(columns, workerCount_), 16);
    const double cycles =
        static_cast<double>(order * columns) * static_cast<double>(order + 32) / 32;
    if (width >= columns || usefulWorkers(cycles, workerCount_) == 1)
      return solve(a, lower, unitDiagonal, x, order, columns);
    Solver measure(1);
    const Matrix<T> noA{nullptr, a.rowStride, a.columnStride},
        noX{nullptr, x.rowStride, x.columnStride};
    measure.solve(noA, lower, unitDiagonal, noX, order, width);
    if (columns % width != 0) measure.solve(noA, lower, unitDiagonal, noX, order, columns % width);
    measuredBytes_ = std::max(measuredBytes_, workerCount_ * measure.measuredBytes());
    if (workers_ == nullptr) return;
    workers_->forEach(ceilDiv(columns, width), [&](int64_t task, int worker) {
      CallingThread caller;
      Solver(caller, workspace_ + worker * measure.measuredBytes())
          .solve(a, lower, unitDiagonal, x.from(0, task * width), order,
                 std::min(width, columns - task * width));
    });
  }

 private:
  static void solveSmall(Matrix<T> a, bool lower, bool unitDiagonal, Matrix<T> x, int64_t order,
                         int64_t columns) {
    if (!lower) {
      a = {&a(order - 1, order - 1), -a.rowStride, -a.columnStride, a.conjugate};
    }
    if constexpr (!kIsComplex<T>) {
      if (columns >= 4 && order * columns >= 32) {
        return substitute(Substitution<T>{order, columns, a.data, a.rowStride, a.columnStride,
                                          unitDiagonal, !lower, x.data, x.rowStride,
                                          x.columnStride});
      }
    }
    if (!lower) x = {&x(order - 1, 0), -x.rowStride, x.columnStride};
    for (int64_t row = 0; row < order; ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        T value = x(row, column);
        for (int64_t k = 0; k < row; ++k) value -= a.read(row, k) * x(k, column);
        x(row, column) = unitDiagonal ? value : value / a.read(row, row);
      }
    }
  }

  static bool factorSmall(Matrix<T> a, int64_t order) {
    for (int64_t column = 0; column < order; ++column) {
      Real<T> pivot = std::real(a(column, column));
      for (int64_t k = 0; k < column; ++k)
        pivot -= std::real(a(column, k) * conjugateIf(true, a(column, k)));
      if (!(pivot > 0)) return false;
      pivot = std::sqrt(pivot);
      a(column, column) = pivot;
      for (int64_t row = column + 1; row < order; ++row) {
        T value = a(row, column);
        for (int64_t k = 0; k < column; ++k) value -= a(row, k) * conjugateIf(true, a(column, k));
        a(row, column) = value / pivot;
      }
    }
    return true;
  }

  /// Subtracts `a` times its adjoint from the lower triangle of `result`.
  void subtractGram(Matrix<T> a, Matrix<T> result, int64_t order, int64_t depth) {
    if (order <= 128)
      return subtractProduct(a, a.transposed().conjugated(), result, order, order, depth);
    const int64_t half = roundUp(order / 2, 64);
    subtractGram(a, result, half, depth);
    subtractProduct(a.from(half, 0), a.transposed().conjugated(), result.from(half, 0),
                    order - half, half, depth);
    subtractGram(a.from(half, 0), result.from(half, half), order - half, depth);
  }

  /// A complex product is four real ones, each over every other number.
  void subtractProduct(Matrix<T> lhs, Matrix<T> rhs, Matrix<T> result, int64_t rows,
                       int64_t columns, int64_t depth) {
    constexpr int64_t kParts = kIsComplex<T> ? 2 : 1;
    constexpr ElementType kType = kTypeOf<Real<T>>;
    const Matmul matmul{kType,
                        kType,
                        kType,
                        {},
                        {rows, kParts * lhs.rowStride, 0, kParts * result.rowStride},
                        {columns, 0, kParts * rhs.columnStride, kParts * result.columnStride},
                        {depth, kParts * lhs.columnStride, kParts * rhs.rowStride, 0}};
    if (workers_ == nullptr) {
      measuredBytes_ = std::max(measuredBytes_, exactWorkspaceBytes(matmul, workerCount_));
      return;
    }
    const auto part = [](Matrix<T> matrix, int index) {
      return reinterpret_cast<Real<T>*>(matrix.data) + index;
    };
    for (int left = 0; left < kParts; ++left) {
      for (int right = 0; right < kParts; ++right) {
        const int negations = (left & right) + (left & lhs.conjugate) + (right & rhs.conjugate);
        run(matmul, part(lhs, left), part(rhs, right), part(result, left ^ right),
            negations % 2 == 0 ? Update::Subtract : Update::Add, workspace_, *workers_);
      }
    }
  }

  Workers* workers_ = nullptr;
  int workerCount_;
  std::byte* workspace_ = nullptr;
  int64_t measuredBytes_ = 0;
};

template <typename T>
void runItem(const Cholesky& cholesky, Solver<T>& solver, const T* input, const T* /*unused*/,
             T* result, int64_t item) {
  const int64_t order = cholesky.order;
  // The transpose of an upper factor is the lower factor of the transpose.
  const auto view = [&](T* data) {
    return cholesky.lower ? Matrix<T>{data, order, 1} : Matrix<T>{data, 1, order};
  };
  if (result == nullptr) return static_cast<void>(solver.factor(view(nullptr), order));
  result += item * order * order;
  std::copy_n(input + item * order * order, order * order, result);
  const bool definite = solver.factor(view(result), order);
  T nan = std::numeric_limits<Real<T>>::quiet_NaN();
  if constexpr (kIsComplex<T>) nan.imag(nan.real());
  for (int64_t row = 0; row < order; ++row, result += order) {
    T* const split = result + row + (cholesky.lower ? 1 : 0);
    if (!definite) std::fill_n(result, order, nan);
    std::fill(cholesky.lower ? split : result, cholesky.lower ? result + order : split, T{0});
  }
}

template <typename T>
void runItem(const TriangularSolve& solve, Solver<T>& solver, const T* a, const T* b, T* x,
             int64_t item) {
  const int64_t order = solve.leftSide ? solve.rows : solve.columns;
  if (x != nullptr) {
    a += item * order * order;
    x += item * solve.rows * solve.columns;
    std::copy_n(b + item * solve.rows * solve.columns, solve.rows * solve.columns, x);
  }
  // Transposing both sides turns a solve from the right into one from the left.
  const bool transposed = solve.transpose == solve.leftSide;
  const Matrix<T> triangle{const_cast<T*>(a), order, 1, solve.conjugate};
  const Matrix<T> unknowns{x, solve.columns, 1};
  solver.solveColumns(transposed ? triangle.transposed() : triangle, solve.lower != transposed,
                      solve.unitDiagonal, solve.leftSide ? unknowns : unknowns.transposed(), order,
                      solve.leftSide ? solve.columns : solve.rows);
}

double itemCycles(const Cholesky& cholesky) {
  return 50 + 4 * std::pow(static_cast<double>(cholesky.order), 2);
}
double itemCycles(const TriangularSolve& solve) {
  return 30 + static_cast<double>(solve.rows * solve.columns) *
                  (2 + static_cast<double>(solve.leftSide ? solve.rows : solve.columns) / 16);
}

/// How many workers take whole matrices of the batch. If 1, they share the work of each matrix.
template <typename Problem>
int batchWorkers(const Problem& problem, int workers) {
  if (problem.batch == 1 || 2 * problem.batch <= workers) return 1;
  return usefulWorkers(itemCycles(problem) * static_cast<double>(problem.batch), workers);
}

template <typename T, typename Problem>
int64_t itemWorkspaceBytes(const Problem& problem, int workers) {
  Solver<T> measure(workers);
  runItem<T>(problem, measure, nullptr, nullptr, nullptr, 0);
  return measure.measuredBytes();
}

template <typename Visitor>
auto withElementType(ElementType type, const Visitor& visit) {
  switch (type) {
    case ElementType::F32:
      return visit(float{});
    case ElementType::F64:
      return visit(double{});
    case ElementType::C64:
      return visit(std::complex<float>{});
    default:
      return visit(std::complex<double>{});
  }
}

template <typename Problem>
int64_t batchWorkspaceBytes(const Problem& problem, int workers) {
  return workspaceForUpTo(workers, [&](int count) -> int64_t {
    return withElementType(problem.type, [&]<typename T>(T) {
      const int sharers = batchWorkers(problem, count);
      return sharers * itemWorkspaceBytes<T>(problem, sharers == 1 ? count : 1);
    });
  });
}

template <typename Problem>
void runBatch(const Problem& problem, const void* first, const void* second, void* result,
              std::byte* workspace, Workers& workers) {
  withElementType(problem.type, [&]<typename T>(T) {
    const int sharers = batchWorkers(problem, workers.count());
    const int64_t scratchBytes = sharers == 1 ? 0 : itemWorkspaceBytes<T>(problem, 1);
    forEachRange(workers, sharers, problem.batch, [&](int64_t begin, int64_t end, int worker) {
      CallingThread caller;
      Solver<T> solver(sharers == 1 ? workers : caller, workspace + worker * scratchBytes);
      for (int64_t item = begin; item < end; ++item) {
        runItem(problem, solver, static_cast<const T*>(first), static_cast<const T*>(second),
                static_cast<T*>(result), item);
      }
    });
  });
}

/// Shares out the batch in whole vectors.
template <typename Problem, typename... Arrays>
void runBatchInLanes(const Problem& problem, Workers& workers, Arrays... arrays) {
  constexpr int64_t kGroup = 16, kSpeedUp = 4;
  const double cycles = itemCycles(problem) * static_cast<double>(problem.batch) / kSpeedUp;
  forEachRange(workers, usefulWorkers(cycles, workers.count()), ceilDiv(problem.batch, kGroup),
               [&](int64_t begin, int64_t end, int /*worker*/) {
                 runInLanes(problem, arrays..., begin * kGroup,
                            std::min(end * kGroup, problem.batch));
               });
}

}  // namespace

int64_t workspaceBytes(const Cholesky& cholesky, int workers) {
  return batchWorkspaceBytes(cholesky, workers);
}

void run(const Cholesky& cholesky, const void* input, void* result, std::byte* workspace,
         Workers& workers) {
  if (suitsLanes(cholesky)) return runBatchInLanes(cholesky, workers, input, result);
  runBatch(cholesky, input, nullptr, result, workspace, workers);
}

int64_t workspaceBytes(const TriangularSolve& solve, int workers) {
  return batchWorkspaceBytes(solve, workers);
}

void run(const TriangularSolve& solve, const void* a, const void* b, void* x, std::byte* workspace,
         Workers& workers) {
  if (suitsLanes(solve)) return runBatchInLanes(solve, workers, a, b, x);
  runBatch(solve, a, b, x, workspace, workers);
}

}  // namespace meshwright::kernels
