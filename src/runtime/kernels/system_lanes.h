// Batches of small factorisations and solves, with a problem in each lane of a vector.
#pragma once

#include "runtime/kernels/triangular.h"

namespace meshwright::kernels {

inline constexpr int64_t kFewestLaneProblems = 4;
/// Of one matrix. Two such matrices of vectors fit the first-level cache.
inline constexpr int64_t kMostLaneEntries = 256;

/// Whether the problems are real, small and many.
bool suitsLanes(const Cholesky& cholesky);
bool suitsLanes(const TriangularSolve& solve);

/// Runs the problems of the batch from `begin` up to `end`.
void runInLanes(const Cholesky& cholesky, const void* input, void* result, int64_t begin,
                int64_t end);
void runInLanes(const TriangularSolve& solve, const void* a, const void* b, void* x, int64_t begin,
                int64_t end);

}  // namespace meshwright::kernels
