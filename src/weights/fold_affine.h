#pragma once

#include "ir/ops.h"

namespace meshwright {

/// Folds the fixed scales and shifts of features that follow a dot or convolution, such as a batch
/// normalisation at inference, into its weight and a single bias. Returns how many ops that
/// removed.
///
///   (conv(x, w) - mean) * gain + shift  ->  conv(x, w * gain) + (shift - mean * gain)
///
/// A weight with other users is left alone, since it would have to be stored twice.
int64_t foldAffineOps(FuncOp function);

}  // namespace meshwright
