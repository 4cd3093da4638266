// Slices that precompiled kernels read where they lie, as they do the weights of layers in a loop.
#pragma once

#include "ir/ops.h"

namespace meshwright {

/// On a fusion that never runs, since its readers find its result inside its input.
inline constexpr llvm::StringLiteral kViewAttribute = "mw.view";

struct SliceView {
  Value table;
  int64_t offsetBytes = 0;
  /// If not null, a scalar that moves the view on by so many steps, clamped from 0 to `mostSteps`.
  Value start;
  int64_t mostSteps = 0, stepBytes = 0;
};

/// Whether `op` is a large, contiguous slice that only precompiled kernels of its block read.
bool couldBeView(Operation* op);

/// What `value` is a view of, if it is one.
std::optional<SliceView> viewOf(Value value);

}  // namespace meshwright
