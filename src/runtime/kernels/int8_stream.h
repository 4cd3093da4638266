// Products of a few rows of floats with a matrix of 8-bit integers. Each element of the matrix is
// used too few times to repay packing, so it is widened in a register on its way from memory.
#pragma once

#include <cstdint>

#include "runtime/kernels/product_plan.h"
#include "runtime/kernels/update.h"

namespace meshwright::kernels {

/// Whether the right operand is such a matrix, contiguous along either of its axes.
bool canStreamInt8(const Product& product);

/// Computes a part of such a product, at whose start the arrays point.
void streamInt8(const Product& product, const Extents& part, const float* lhs, const int8_t* rhs,
                float* result, Update update);

}  // namespace meshwright::kernels
