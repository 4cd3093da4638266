#include "ir/attention_op.h"
#include "ir/external_call_op.h"
#include "ir/transfer_ops.h"

// clang-format off
#include "ir/dialect.cpp.inc"
#include "ir/enums.cpp.inc"
#include "ir/interfaces.cpp.inc"
// clang-format on

void meshwright::MwDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "ir/ops.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ir/transfer_ops.cpp.inc"
      >();
  addOperations<AttentionOp, AttentionGradientOp, ExternalCallOp>();
  addDeviceOps();
}
