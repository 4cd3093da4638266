// The op that `fuse-attention` makes. `attention_op.td` describes it.
#pragma once

#include "ir/ops.h"

#define GET_OP_CLASSES
#include "ir/attention_op.h.inc"
