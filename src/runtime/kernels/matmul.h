// Batched matrix products over strided operands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/kernels/update.h"
#include "support/shape.h"
#include "support/workers.h"

namespace meshwright::kernels {

/// One loop of the product, with the stride of each array in elements (0 where it does not vary).
struct MatmulAxis {
  int64_t size = 1;
  int64_t lhs = 0;
  int64_t rhs = 0;
  int64_t result = 0;
};

/// result[batch, m, n] = sum over k of lhs[batch, m, k] * rhs[batch, k, n]. No size is zero.
struct Matmul {
  /// The result is F32, with each operand F32, F16, BF16 or I8; or all three are F64.
  ElementType lhsType = ElementType::F32;
  ElementType rhsType = ElementType::F32;
  ElementType resultType = ElementType::F32;
  std::vector<MatmulAxis> batch;  ///< Major first. An operand's stride may be 0.
  MatmulAxis m, n, k;
};

/// Enough for a run with `workers` or fewer, as for every kernel.
int64_t workspaceBytes(const Matmul& matmul, int workers);

/// Enough for a run with exactly `workers`, and quicker to work out.
int64_t exactWorkspaceBytes(const Matmul& matmul, int workers);

void run(const Matmul& matmul, const void* lhs, const void* rhs, void* result, std::byte* workspace,
         Workers& workers);

/// As above, but can add the product to `result`, or subtract it.
void run(const Matmul& matmul, const void* lhs, const void* rhs, void* result, Update update,
         std::byte* workspace, Workers& workers);

/// The product as one stage of a tiled kernel, on the calling thread. Its rows are `batch` and `m`
/// flattened. The workspace keeps the packed `rhs` from one call to the next.
struct MatmulRows {
  Matmul matmul;
};

int64_t workspaceBytes(const MatmulRows& stage);

/// The number of rows in a register tile; ranges that are multiples of it waste no arithmetic.
int64_t preferredRowMultiple(const MatmulRows& stage);

/// Computes rows [begin, end), touching only those rows of `lhs` and `result`. Unless `resume` is
/// set, nothing in `workspace` is trusted; if it is, the last call had this stage and `rhs`.
void run(const MatmulRows& stage, const void* lhs, const void* rhs, void* result, int64_t begin,
         int64_t end, std::byte* workspace, bool resume);

}  // namespace meshwright::kernels
