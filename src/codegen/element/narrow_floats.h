// Floats narrower than `f32`, which are stored as bits and computed with as `f32`.
#pragma once

#include "codegen/element/lanes.h"

namespace meshwright::element {

inline bool isNarrowFloat(Type type) { return isFloat(type) && type.getIntOrFloatBitWidth() < 32; }

/// The `f32` or `f64` that a stored float of any type stands for.
Lanes unpackFloat(Lanes stored, Type type);

/// Rounds an `f32` to the nearest of a narrow type, ties to even. What is too large becomes
/// infinity, or else NaN, or else the largest number. A type without NaN gets -0 for one.
Lanes packNarrowFloat(Lanes x, Type type);

/// The same for `bf16`, in fewer steps, where any NaN has nothing in its low 16 bits.
Lanes packBfloatOfPlainNan(Lanes x);

}  // namespace meshwright::element
