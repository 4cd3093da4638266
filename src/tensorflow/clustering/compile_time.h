// Which nodes compute values that must be known to compile others, such as shapes and axes.
#pragma once

#include <vector>

#include "support/function_ref.h"
#include "tensorflow/lowering/support.h"

namespace meshwright::tf {

/// By node. A need passes from a consumer to a producer only if they `areTogether`. It ends at an
/// op that reads only the shape of its input, and at a list. It never reaches a call or a loop,
/// since one needed result says nothing of the others.
std::vector<bool> neededAtCompileTime(const Module& module, Support& support,
                                      FunctionRef<bool(NodeId, NodeId)> areTogether);

}  // namespace meshwright::tf
