// The kernel of the launch op.
//
// TensorFlow calls it on one of its own threads, possibly on several at once. That thread is worker
// 0 of the runtime's pool for the length of the run, so no thread waits idly for another, and a
// launch that finds the pool busy runs alone.
#pragma once

#include "support/status.h"

namespace meshwright::tf {

/// Tells TensorFlow of the op and its kernel. It aborts if that happens twice.
Status registerLaunchOp();

}  // namespace meshwright::tf
