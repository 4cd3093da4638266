// Loops that reach the limits of the machine, to measure those.
#pragma once

#include <cstdint>

namespace meshwright::kernels {

/// Does nothing but independent f32 multiply-adds, and returns the number of operations.
double multiplyAddAtPeak(int64_t iterations);

/// Does nothing but read an array, in several streams.
void readAtPeak(const float* array, int64_t count);

}  // namespace meshwright::kernels
