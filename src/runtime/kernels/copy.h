// Strided copies, which do all the packing, transposing and widening that the kernels need.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "runtime/kernels/update.h"
#include "support/shape.h"

namespace meshwright::kernels {

template <typename T>
inline constexpr ElementType kTypeOf = std::is_same_v<T, int8_t>  ? ElementType::I8
                                       : std::is_same_v<T, float> ? ElementType::F32
                                                                  : ElementType::F64;

/// One loop of a copy, with strides in elements.
struct CopyAxis {
  int64_t size = 1, from = 0, to = 0;
};

/// Vectorised if each array has a unit stride, be it on the same axis or not. `type` is that of
/// `from`: the type of `to`, or I8, F16 or BF16 when that is `float`.
void copyMatrix(CopyAxis outer, CopyAxis inner, ElementType type, const void* from, float* to,
                Update update = Update::Assign);
void copyMatrix(CopyAxis outer, CopyAxis inner, ElementType type, const void* from, double* to,
                Update update = Update::Assign);

/// Copies along any number of axes, given in any order. `axes` is left in no particular state.
/// `From` is `T`, or `int8_t` when that is `float`.
template <typename T, typename From>
void copyArray(std::span<CopyAxis> axes, const From* from, T* to, Update update = Update::Assign);

}  // namespace meshwright::kernels
