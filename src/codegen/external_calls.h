#pragma once

#include "ir/external_call_op.h"
#include "runtime/calls/external_call.h"

namespace meshwright {

ExternalCall describeExternalCall(ExternalCallOp op);

}  // namespace meshwright
