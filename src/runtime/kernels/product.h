// Runs a planned matrix product, or a part of it, on the calling thread.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/kernels/product_plan.h"
#include "runtime/kernels/update.h"

namespace meshwright::kernels {

/// Operands are I8, F16, BF16, F32 or F64.
constexpr int64_t operandBytes(ElementType type) {
  if (type == ElementType::I8) return 1;
  return type == ElementType::F32 ? 4 : type == ElementType::F64 ? 8 : 2;
}

inline const void* advance(const void* operand, ElementType type, int64_t elements) {
  return static_cast<const std::byte*>(operand) + elements * operandBytes(type);
}

/// Lays `depth` by `columns` of the right operand out as panels, padded with zeros.
template <typename T>
void packPanels(const ProductPlan& plan, int64_t depth, int64_t columns, const void* rhs,
                T* panels);

/// The operands are in the plan's order, and point at the start of the part. If `panels` is given,
/// it is the whole right operand from `packPanels`, and `rhs` is not read.
template <typename T>
void multiplyPart(const ProductPlan& plan, const Extents& part, const void* lhs, const void* rhs,
                  T* result, Update update, std::byte* scratch, const T* panels = nullptr);

}  // namespace meshwright::kernels
