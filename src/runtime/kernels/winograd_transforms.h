// The three transforms of `winograd.h`. Vector lanes hold features. Transformed arrays have a plane
// for each component, and room for whole vectors.
#pragma once

#include <cstdint>

namespace meshwright::kernels {

inline constexpr int kComponents = 16;

/// `pixels` are those of a 4x4 tile, row by row.
void transformInputTile(const float* const* pixels, int64_t features, float* planes,
                        int64_t planeStride);

/// In place: the first nine planes hold the taps, row by row. `count` is of whole vectors.
void transformTaps(float* planes, int64_t count, int64_t planeStride);

/// Writes those of the 2x2 `pixels` that are not null, and returns whether all four are finite.
bool transformProducts(const float* planes, int64_t planeStride, int64_t features,
                       float* const* pixels);

}  // namespace meshwright::kernels
