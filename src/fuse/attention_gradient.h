#pragma once

#include "ir/ops.h"
#include "ir/pass_context.h"

namespace meshwright {

/// If `exponentials` are those of an attention whose gradient is taken, gives the users of that
/// gradient the results of an `mw.attention_gradient`, and returns true. What it replaces is dead.
bool fuseAttentionGradient(PointwiseOp exponentials, Fuel& fuel);

}  // namespace meshwright
