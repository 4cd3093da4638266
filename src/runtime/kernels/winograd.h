// A 3x3 convolution by Winograd's F(2x2, 3x3), which takes 16 multiplications where windows
// take 36.
//
// Each 4x4 tile of the input and each kernel is transformed by additions. The 16 components are
// then independent matrix products over the features, and more additions give 2x2 results. The
// constants are 1 and 1/2, so it is as accurate as summing windows, and exact on small integers.
#pragma once

#include "runtime/kernels/convolution.h"

namespace meshwright::kernels {

/// Whether it applies, and saves enough to repay the transforms.
bool suitsWinograd(const Convolution& convolution);

int64_t winogradWorkspaceBytes(const Convolution& convolution, int workers);

/// Returns false if a result is not finite. The differences that it takes may then have made a NaN
/// of an infinity, so the caller must sum windows instead.
bool convolveByWinograd(const Convolution& convolution, const float* input, const void* kernel,
                        float* result, std::byte* workspace, Workers& workers);

}  // namespace meshwright::kernels
