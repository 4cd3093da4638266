#pragma once

#include "ir/ops.h"
#include "ir/pass_context.h"

namespace meshwright {

/// Makes one trip of two, in a loop that would spend much of its time copying a new value over the
/// one that it was computed from. The first trip then writes a second buffer, and the second writes
/// back.
LogicalResult alternateBuffers(FuncOp function, PassContext& context);

/// Prepares for updates in place. An op that will overwrite a value moves after that value's other
/// readers where it can, and a loop that moves a carried value to another slot copies it first.
LogicalResult orderUpdates(FuncOp function, PassContext& context);

/// Writes the conclusions of `planBuffers` into the IR, for people and tests to read. Each op gets
/// the places of its results, and the number of bytes that are copied on its behalf.
LogicalResult annotateBuffers(FuncOp function, PassContext& context);

}  // namespace meshwright
