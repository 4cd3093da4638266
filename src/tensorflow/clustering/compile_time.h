// Which nodes compute values that must be known to compile others, such as shapes and axes.
#pragma once

#include <vector>

#include "support/function_ref.h"
#include "tensorflow/lowering/support.h"

namespace meshwright::tf {

/// By node. A need passes from a consumer to a producer only if they `areTogether`. It ends at an
/// op that reads only the shape of its input, and at a list.
std::vector<bool> neededAtCompileTime(const Graph& graph, Support& support,
                                      FunctionRef<bool(NodeId, NodeId)> areTogether);

}  // namespace meshwright::tf
