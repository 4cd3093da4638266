#include "runtime/kernels/matmul.h"

#include <bit>
#include <cmath>
#include <limits>

#include "runtime/kernels/bf16_pairs.h"
#include "runtime/kernels/product_plan.h"
#include "support/denormals.h"
#include "tests/kernels/harness.h"

namespace meshwright::kernels {
namespace {

using enum ElementType;

/// Operands are small integers, so that every sum is exact in any order.
void writeInteger(ElementType type, std::byte* array, int64_t index, int value) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  if (type == F64) {
    reinterpret_cast<double*>(array)[index] = value;
  } else if (type == I8) {
    reinterpret_cast<int8_t*>(array)[index] = static_cast<int8_t>(value);
  } else if (type == F32) {
    reinterpret_cast<float*>(array)[index] = static_cast<float>(value);
  } else if (type == BF16 || value == 0) {
    reinterpret_cast<uint16_t*>(array)[index] = bits >> 16;
  } else {
    reinterpret_cast<uint16_t*>(array)[index] =
        (bits >> 31 << 15) | (((bits << 1 >> 1) - (112 << 23)) >> 13);
  }
}

Matmul rowMajor(int64_t m, int64_t n, int64_t k) {
  return {.m = {m, k, 0, n}, .n = {n, 0, 1, 1}, .k = {k, 1, n, 0}};
}

class MatmulTest : public KernelTest {
 protected:
  enum class Call { Whole, Subtract, Rows };

  /// Checks a product of the given sizes, with random types and layouts.
  void check(Call call, const std::vector<int64_t>& batch, int64_t m, int64_t n, int64_t k) {
    Matmul p{.m = {m}, .n = {n}, .k = {k}};
    if (int8Operand) {
      p.*int8Operand = I8;
    } else if (areBothBf16) {
      p.lhsType = p.rhsType = BF16;
    } else if (oneIn(3)) {
      p.lhsType = p.rhsType = p.resultType = F64;
    } else if (oneIn(3)) {
      p.lhsType = oneOf({F32, F16, BF16, I8});
      p.rhsType = oneOf({F32, F16, BF16, I8});
    }
    for (const int64_t size : batch) p.batch.push_back({size});
    std::vector<Axis> left, right, out;
    for (MatmulAxis& axis : p.batch) {
      if (!oneIn(4)) left.push_back({axis.size, &axis.lhs});
      if (!oneIn(3)) right.push_back({axis.size, &axis.rhs});
      out.push_back({axis.size, &axis.result});
    }
    left.insert(left.end(), {{m, &p.m.lhs}, {k, &p.k.lhs}});
    right.insert(right.end(), {{k, &p.k.rhs}, {n, &p.n.rhs}});
    out.insert(out.end(), {{m, &p.m.result}, {n, &p.n.result}});
    const auto arrange = [&](const std::vector<Axis>& axes) {
      return layOut(axes, !oneIn(3), oneIn(10) ? 2 : 1);
    };
    const std::vector<int> lhs = integers(arrange(left));
    const std::vector<int> rhs = integers(arrange(right));
    const int64_t resultSize = arrange(out);
    SCOPED_TRACE(testing::Message()
                 << m << "x" << n << "x" << k << " batch " << batch.size() << " lhs " << p.m.lhs
                 << "," << p.k.lhs << " rhs " << p.k.rhs << "," << p.n.rhs << " result "
                 << p.m.result << "," << p.n.result);
    if (p.resultType == F64) return compare<double>(call, p, lhs, rhs, resultSize);
    compare<float>(call, p, lhs, rhs, resultSize);
  }

  Call someCall() { return oneOf({Call::Whole, Call::Whole, Call::Subtract, Call::Rows}); }

  /// If set, that operand is I8 and the other F32.
  ElementType Matmul::* int8Operand = nullptr;
  bool areBothBf16 = false;

 private:
  std::vector<int> integers(int64_t count) {
    std::vector<int> values(count);
    for (int& value : values) value = static_cast<int>(random() & 7) - 3;
    return values;
  }

  template <typename T>
  void compare(Call call, const Matmul& p, const std::vector<int>& lhs, const std::vector<int>& rhs,
               int64_t resultSize) {
    constexpr T kUntouched = 0.5;
    const auto left = array<std::byte>(std::ssize(lhs) * bytesOf(p.lhsType));
    const auto right = array<std::byte>(std::ssize(rhs) * bytesOf(p.rhsType));
    for (int64_t i = 0; i < std::ssize(lhs); ++i) writeInteger(p.lhsType, left.data(), i, lhs[i]);
    for (int64_t i = 0; i < std::ssize(rhs); ++i) writeInteger(p.rhsType, right.data(), i, rhs[i]);
    const auto result = array<T>(resultSize);
    std::fill(result.begin(), result.end(), kUntouched);

    int64_t rows = p.m.size;
    for (const MatmulAxis& axis : p.batch) rows *= axis.size;
    int64_t first = 0;
    if (call == Call::Rows) {
      const MatmulRows stage{p};
      const auto workspace = array<std::byte>(workspaceBytes(stage));
      first = between(0, rows / 4);
      rows -= between(0, rows / 4);
      for (int64_t begin = first, end; begin < rows; begin = end) {
        end = std::min(rows, begin + between(1, 70));
        run(stage, left.data(), right.data(), result.data(), begin, end, workspace.data(),
            begin != first);
      }
    } else {
      ShuffledWorkers workers(someWorkerCount());
      const auto workspace = workspaceFor(p, workers);
      run(p, left.data(), right.data(), result.data(),
          call == Call::Whole ? Update::Assign : Update::Subtract, workspace.data(), workers);
    }

    std::vector<T> expected(resultSize, kUntouched);
    for (int64_t row = first; row < rows; ++row) {
      int64_t a = row % p.m.size * p.m.lhs, b = 0, c = row % p.m.size * p.m.result;
      int64_t item = row / p.m.size;
      for (auto axis = p.batch.rbegin(); axis != p.batch.rend(); item /= axis->size, ++axis) {
        a += item % axis->size * axis->lhs;
        b += item % axis->size * axis->rhs;
        c += item % axis->size * axis->result;
      }
      for (int64_t j = 0; j < p.n.size; ++j) {
        int sum = 0;
        for (int64_t k = 0; k < p.k.size; ++k)
          sum += lhs[a + k * p.k.lhs] * rhs[b + k * p.k.rhs + j * p.n.rhs];
        expected[c + j * p.n.result] = call == Call::Subtract ? kUntouched - sum : sum;
      }
    }
    for (int64_t i = 0; i < resultSize; ++i) ASSERT_EQ(result[i], expected[i]) << "at " << i;
  }
};

TEST_P(MatmulTest, SmallShapesInEveryLayout) {
  const auto size = [&] { return between(1, oneOf({1, 4, 20, 80})); };
  for (int trial = 0; trial < 600 && !HasFailure(); ++trial) {
    std::vector<int64_t> batch(oneOf({0, 0, 1, 2}));
    for (int64_t& axis : batch) axis = between(1, 5);
    const int64_t m = size(), n = size(), k = size();
    check(someCall(), batch, m, n, k);
  }
}

TEST_P(MatmulTest, ShapesThatNeedSeveralBlocks) {
  const int64_t shapes[][3] = {{110, 70, 530}, {27, 300, 600}, {60, 1100, 20}, {1, 4203, 40},
                               {1, 301, 700},  {4, 1101, 130}, {3, 700, 300},  {17, 530, 260},
                               {700, 1, 300},  {5, 7, 9000},   {1, 1, 70000},  {30, 40, 2500},
                               {2000, 3, 3},   {300, 300, 1}};
  for (const auto& [m, n, k] : shapes) {
    for (int trial = 0; trial < 5 && !HasFailure(); ++trial) {
      check(someCall(), oneIn(4) ? std::vector<int64_t>{2} : std::vector<int64_t>{}, m, n, k);
    }
  }
}

TEST_P(MatmulTest, LongBatchesOfTinyProducts) {
  for (int trial = 0; trial < 10; ++trial) check(someCall(), {30, 41}, 3, 2, 4);
}

TEST_P(MatmulTest, FewRowsAgainstInt8OnEitherSide) {
  for (int trial = 0; trial < 200 && !HasFailure(); ++trial) {
    const int64_t few = oneOf({1, 1, 2, 3, 4, 7, 16}), many = between(1, oneOf({40, 200, 5000}));
    const int64_t k = between(1, many > 200 ? 30 : 700);
    const bool onRight = oneIn(2);
    int8Operand = onRight ? &Matmul::rhsType : &Matmul::lhsType;
    check(someCall(), std::vector<int64_t>(oneIn(4), 2), onRight ? few : many, onRight ? many : few,
          k);
  }
}

TEST_P(MatmulTest, Int8MatrixVectorProductsPackNothing) {
  const MatmulAxis one{1, 0, 0, 0};
  const Product products[] = {{F32, I8, F32, one, {3072, 0, 1, 1}, {768, 1, 3072, 0}},
                              {F32, I8, F32, one, {3072, 0, 768, 1}, {768, 1, 1, 0}},
                              {I8, F32, F32, {3072, 768, 0, 1}, one, {768, 1, 1, 0}},
                              {I8, F32, F32, {3072, 1, 0, 1}, one, {768, 3072, 1, 0}}};
  for (const Product& product : products) {
    EXPECT_TRUE(planProduct(product).streamsInt8);
    EXPECT_EQ(planProduct(product).scratchBytes(), 0);
  }
}

TEST_P(MatmulTest, Bf16InPairs) {
  const Product product = {BF16, BF16, F32, {64, 64, 0, 64}, {64, 0, 1, 1}, {64, 1, 64, 0}};
  EXPECT_FALSE(planProduct(product).packsPairs) << "denormals are kept";
  const DenormalScope flushing(Denormals::Flush);
  if (!canMultiplyPairs()) GTEST_SKIP() << "no instruction for pairs";
  EXPECT_TRUE(planProduct(product).packsPairs);
  areBothBf16 = true;
  const auto size = [&] { return between(1, oneOf({4, 40, 130})); };
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    const int64_t m = size(), n = oneIn(20) ? 1100 : size(), k = oneIn(8) ? 600 + size() : size();
    check(someCall(), std::vector<int64_t>(oneIn(4), 2), m, n, k);
  }
}

TEST_P(MatmulTest, WidensEveryHalfPrecisionValue) {
  constexpr int64_t kCount = 1 << 16;
  Matmul p = rowMajor(1, kCount, 1);
  p.rhsType = F16;
  std::vector<uint16_t> halves(kCount);
  std::iota(halves.begin(), halves.end(), 0);
  std::vector<float> result(kCount);
  const float one = 1;
  ShuffledWorkers workers(1);
  run(p, &one, halves.data(), result.data(), workspaceFor(p, workers).data(), workers);
  for (int bits = 0; bits < kCount; ++bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    if (exponent == 31 && fraction != 0) {
      ASSERT_TRUE(std::isnan(result[bits])) << bits;
      continue;
    }
    const double magnitude = exponent == 31  ? std::numeric_limits<double>::infinity()
                             : exponent == 0 ? std::ldexp(fraction, -24)
                                             : std::ldexp(1024 + fraction, exponent - 25);
    ASSERT_EQ(result[bits], bits >> 15 ? -magnitude : magnitude) << bits;
  }
}

TEST_P(MatmulTest, RoundingDoesNotDependOnWhichWorkerRunsWhat) {
  const Matmul p = rowMajor(9, 20, 20000);
  std::vector<float> operand(p.n.size * p.k.size), first(p.m.size * p.n.size), second = first;
  for (float& value : operand) value = static_cast<float>(uniform());
  ShuffledWorkers workers(4);
  const auto workspace = workspaceFor(p, workers);
  run(p, operand.data(), operand.data(), first.data(), workspace.data(), workers);
  run(p, operand.data(), operand.data(), second.data(), workspace.data(), workers);
  EXPECT_EQ(workers.launches, 2);
  EXPECT_EQ(first, second);
}

TEST_P(MatmulTest, SmallProductsUseNeitherThreadsNorWorkspace) {
  const Matmul p = rowMajor(16, 16, 16);
  std::vector<float> operand(256), result(256);
  ShuffledWorkers workers(4);
  EXPECT_EQ(workspaceBytes(p, 4), 0);
  run(p, operand.data(), operand.data(), result.data(), nullptr, workers);
  EXPECT_EQ(workers.launches, 0);
}

TEST_P(MatmulTest, WorkspaceDoesNotGrowWithTheOperands) {
  EXPECT_LE(workspaceBytes(rowMajor(8192, 8192, 8192), 2), 3 << 19);
  EXPECT_LE(workspaceBytes(MatmulRows{rowMajor(8192, 8192, 8192)}), 1 << 20);
}

MESHWRIGHT_KERNEL_SUITE(MatmulTest);

}  // namespace
}  // namespace meshwright::kernels
