// Convolution in any number of spatial dimensions and any layout. Both gradients are convolutions
// too: one has a dilated input, the other a window as large as the image.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "support/shape.h"
#include "support/workers.h"

namespace meshwright::kernels {

/// A dimension of a dense array; the stride is in elements.
struct StridedAxis {
  int64_t size = 1;
  int64_t stride = 0;
};

struct SpatialAxis {
  StridedAxis input, kernel, result;
  int64_t windowStride = 1;
  int64_t padLow = 0;  ///< May be negative. The high padding follows from the result's size.
  int64_t inputDilation = 1;
  int64_t kernelDilation = 1;
  bool reversed = false;  ///< Whether the kernel is read backwards along this axis.
};

/// StableHLO's convolution. No size is zero.
struct Convolution {
  /// Of all three arrays: F32, F64, I32 or I64. Integers wrap.
  ElementType type = ElementType::F32;
  StridedAxis inputBatch, inputFeature;
  StridedAxis kernelInput, kernelOutput;
  StridedAxis resultBatch, resultFeature;
  std::vector<SpatialAxis> spatial;
  int64_t featureGroups = 1;
  int64_t batchGroups = 1;
  /// Whether the kernel is I8 instead. Only for F32, in at most five spatial dimensions.
  bool int8Kernel = false;
};

int64_t workspaceBytes(const Convolution& convolution, int workers);

void run(const Convolution& convolution, const void* input, const void* kernel, void* result,
         std::byte* workspace, Workers& workers);

}  // namespace meshwright::kernels
