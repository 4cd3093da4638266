// Which nodes are sure to be dead together.
//
// A Switch kills one of its outputs, and a node with a dead input does not run. A cluster runs only
// if all its inputs are live, so its members must be live under exactly the same conditions.
#pragma once

#include <vector>

#include "tensorflow/clustering/formulas.h"
#include "tensorflow/clustering/options.h"
#include "tensorflow/passes/frames.h"

namespace meshwright::tf {

/// For each node, the condition under which it runs. Two nodes of one frame with equal formulas
/// are live in the same iterations of every run.
std::vector<Formula> livenessOf(const Graph& graph, const Frames& frames, const NameSet& fed = {});

}  // namespace meshwright::tf
