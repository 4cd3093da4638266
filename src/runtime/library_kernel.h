// The precompiled kernels, behind one type.
#pragma once

#include <span>
#include <variant>

#include "runtime/kernels/attention.h"
#include "runtime/kernels/convolution.h"
#include "runtime/kernels/fft.h"
#include "runtime/kernels/matmul.h"
#include "runtime/kernels/sort.h"
#include "runtime/kernels/top_k.h"
#include "runtime/kernels/triangular.h"

namespace meshwright {

using LibraryKernel =
    std::variant<kernels::Matmul, kernels::Convolution, kernels::Sort, kernels::SortByKey,
                 kernels::TopK, kernels::Fft, kernels::Cholesky, kernels::TriangularSolve,
                 kernels::Attention, kernels::AttentionGradient>;

int64_t workspaceBytes(const LibraryKernel& kernel, int workers);

/// `inputs` and `results` are in the order of the op's. Only a `Sort` takes a comparator.
void run(const LibraryKernel& kernel, kernels::Comparator comparator,
         std::span<const void* const> inputs, std::span<void* const> results, std::byte* workspace,
         Workers& workers);

}  // namespace meshwright
