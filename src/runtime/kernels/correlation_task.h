// Runs a part of a planned correlation on the calling thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/kernels/correlation_plan.h"

namespace meshwright::kernels {

template <typename T>
int64_t scratchBytes(const CorrelationPlan& plan);

/// Computes the part that starts at `origin`, in the units of `plan.whole`, for one box of groups.
/// `kernel` and `result` already include the correlation's offsets. `Weight` is `T`, or `int8_t`
/// when that is `float`.
template <typename T, typename Weight>
void correlatePart(const Correlation& correlation, const CorrelationPlan& plan, int64_t groupBox,
                   const Extents& origin, const T* input, const Weight* kernel, T* result,
                   std::byte* scratch);

}  // namespace meshwright::kernels
