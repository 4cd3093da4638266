// Leaves ReadVariableOp and AssignVariableOp as the only ops on variables.
//
//   AssignAddVariableOp(v, x)     ->     AssignVariableOp(v, AddV2(ReadVariableOp(v), x))
//
// The parts stay in the op's place among the control edges.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// The op that computes what `op` does, from values instead of handles. Where TensorFlow has none,
/// `ResourceApplyAdam` becomes `_ApplyAdam`, with one output for each variable.
std::optional<std::string> pureFormOf(std::string_view op);

Status decomposeUpdates(Function& function);

}  // namespace meshwright::tf
