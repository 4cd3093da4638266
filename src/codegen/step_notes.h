#pragma once

#include "ir/ops.h"
#include "runtime/step_note.h"

namespace meshwright {

/// For a kernel, a communication, a transfer, or native control flow.
StepNote noteOn(Operation* op);

/// For a copy that `cause` needs.
StepNote noteOnCopy(int64_t bytes, Operation* cause);

}  // namespace meshwright
