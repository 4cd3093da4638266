// Which nodes of a function are lowered, and in what order.
#pragma once

#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// Calls nested deeper than this are taken to be recursive.
inline constexpr int kDeepestCall = 128;

/// The nodes that the results and control results need, other than arguments and results. Each
/// follows its inputs, and otherwise they keep the graph's order, which is usually the one that
/// the program was written in. A cycle is an error.
Result<std::vector<NodeId>> scheduleOf(const Function& function);

}  // namespace meshwright::tf
