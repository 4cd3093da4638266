#include "runtime/kernels/triangular.h"

#include <cmath>
#include <complex>
#include <limits>

#include "tests/kernels/harness.h"

namespace meshwright::kernels {
namespace {

using Wide = std::complex<double>;

template <typename T>
constexpr double kTolerance = 32 * std::numeric_limits<decltype(std::real(T()))>::epsilon();

class TriangularTest : public KernelTest {
 protected:
  template <typename Check>
  void repeatForEveryType(int trials, const Check& check) {
    for (int trial = 0; trial < trials && !HasFailure(); ++trial) {
      SCOPED_TRACE(trial);
      check(ElementType::F32, float{});
      check(ElementType::F64, double{});
      check(ElementType::C64, std::complex<float>{});
      check(ElementType::C128, std::complex<double>{});
    }
  }

  template <typename T>
  T number(double scale) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(scale * uniform());
    } else {
      return static_cast<T>(Wide{scale * uniform(), scale * uniform()});
    }
  }

  /// Fills one triangle so that it is well conditioned. What must not be read stays NaN.
  template <typename T>
  void fillTriangle(T* a, int64_t order, bool lower, bool withDiagonal) {
    for (int64_t i = 0; i < order; ++i) {
      if (withDiagonal) a[i * order + i] = static_cast<T>(2.5 + uniform() / 2);
      for (int64_t j = 0; j < i; ++j)
        a[lower ? i * order + j : j * order + i] = number<T>(1.0 / order);
    }
  }

  template <typename T>
  void checkCholesky(const Cholesky& c, int64_t indefiniteItem) {
    const int64_t n = c.order;
    const auto input = array<T>(c.batch * n * n), result = array<T>(c.batch * n * n);
    for (int64_t item = 0; item < c.batch; ++item)
      fillTriangle(&input[item * n * n], n, c.lower, true);
    if (indefiniteItem >= 0) input[indefiniteItem * n * n + between(0, n - 1) * (n + 1)] = -1;
    ShuffledWorkers workers(someWorkerCount());
    run(c, input.data(), result.data(), workspaceFor(c, workers).data(), workers);

    for (int64_t item = 0; item < c.batch; ++item) {
      const auto at = [&](const GuardedArray<T>& matrix, int64_t i, int64_t j) {
        return Wide(matrix[item * n * n + (c.lower ? i * n + j : j * n + i)]);
      };
      for (int64_t i = 0; i < n; ++i) {
        for (int64_t j = i + 1; j < n; ++j) ASSERT_EQ(at(result, i, j), Wide(0));
        ASSERT_TRUE(item == indefiniteItem || at(result, i, i).real() > 0);
        for (int64_t j = 0; j <= i; ++j) {
          if (item == indefiniteItem) {
            ASSERT_TRUE(std::isnan(at(result, i, j).real()));
            continue;
          }
          Wide product = 0;
          for (int64_t k = 0; k <= j; ++k)
            product += at(result, i, k) * std::conj(at(result, j, k));
          ASSERT_LE(std::abs(product - at(input, i, j)), kTolerance<T>)
              << "order " << n << " at " << i << "," << j;
        }
      }
    }
  }

  template <typename T>
  void checkSolve(const TriangularSolve& s) {
    const int64_t n = s.leftSide ? s.rows : s.columns, size = s.rows * s.columns;
    const auto a = array<T>(s.batch * n * n), b = array<T>(s.batch * size),
               x = array<T>(s.batch * size);
    for (int64_t item = 0; item < s.batch; ++item)
      fillTriangle(&a[item * n * n], n, s.lower, !s.unitDiagonal);
    for (int64_t i = 0; !s.unitDiagonal && i < n; ++i) a[i * n + i] += number<T>(0.5);
    for (T& value : b) value = number<T>(1);
    ShuffledWorkers workers(someWorkerCount());
    run(s, a.data(), b.data(), x.data(), workspaceFor(s, workers).data(), workers);

    for (int64_t element = 0; element < b.size(); ++element) {
      const int64_t item = element / size, row = element % size / s.columns,
                    column = element % s.columns;
      const auto op = [&](int64_t i, int64_t j) -> Wide {
        if (s.transpose) std::swap(i, j);
        if (i == j && s.unitDiagonal) return 1;
        if (s.lower ? j > i : j < i) return 0;
        const Wide value = a[item * n * n + i * n + j];
        return s.conjugate ? std::conj(value) : value;
      };
      Wide product = 0;
      for (int64_t k = 0; k < n; ++k) {
        product += s.leftSide ? op(row, k) * Wide(x[item * size + k * s.columns + column])
                              : Wide(x[item * size + row * s.columns + k]) * op(k, column);
      }
      ASSERT_LE(std::abs(product - Wide(b[element])), kTolerance<T>)
          << s.rows << "x" << s.columns << " at " << element;
    }
  }
};

TEST_P(TriangularTest, FactorTimesItsAdjointIsTheInput) {
  repeatForEveryType(16, [&]<typename T>(ElementType type, T) {
    const int64_t batch = oneOf({1, 1, 2, 7});
    checkCholesky<T>({type, batch, between(1, oneOf({4, 20, 70})), oneIn(2)},
                     oneIn(3) ? between(0, batch - 1) : -1);
  });
  repeatForEveryType(
      1, [&]<typename T>(ElementType type, T) { checkCholesky<T>({type, 1, 301, oneIn(2)}, -1); });
}

TEST_P(TriangularTest, SmallProblemsKeepToTheirLanes) {
  repeatForEveryType(24, [&]<typename T>(ElementType type, T) {
    const int64_t batch = between(4, 70);
    const auto size = [&] { return between(1, oneOf({4, 17})); };
    checkCholesky<T>({type, batch, size(), oneIn(2)}, between(-1, batch - 1));
    checkSolve<T>({type, batch, size(), size(), oneIn(2), oneIn(2), oneIn(3), oneIn(2), oneIn(2)});
  });
}

TEST_P(TriangularTest, SolutionSatisfiesTheEquations) {
  repeatForEveryType(50, [&]<typename T>(ElementType type, T) {
    const auto size = [&] { return between(1, oneOf({1, 4, 20, 110})); };
    checkSolve<T>({type, oneOf({1, 1, 2, 5}), size(), size(), oneIn(2), oneIn(2), oneIn(3),
                   oneIn(2), oneIn(2)});
  });
}

MESHWRIGHT_KERNEL_SUITE(TriangularTest);

}  // namespace
}  // namespace meshwright::kernels
