// The op that calls out of a program. `external_call_op.td` describes it.
#pragma once

#include "ir/ops.h"

#define GET_OP_CLASSES
#include "ir/external_call_op.h.inc"

namespace meshwright {

/// Whether `value` may be in the `config` of a call.
bool isCallAttribute(mlir::Attribute value);

}  // namespace meshwright
