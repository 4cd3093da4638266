// Turns each Stack and TensorArray into an anonymous variable that holds a TensorList.
//
//   StackPushV2(s, x)     ->     AssignVariableOp(s, TensorListPushBack(ReadVariableOp(s), x))
//
// Promotion then threads the list through loops, branches and calls, and `decomposeLists` makes it
// a buffer and a length.
#pragma once

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// Whether it is one of the Stack and TensorArray ops that are replaced.
bool isStackOp(std::string_view op);

Status decomposeStacks(Function& function);

}  // namespace meshwright::tf
