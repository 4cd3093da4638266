// Gives each consumer of a small constant a copy of its own, so that the constant does not tie
// their clusters together.
#pragma once

#include "tensorflow/clustering/options.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// Copies constants on the CPU that have fewer than 16 elements. The first consumer keeps the
/// original. Does nothing to a graph that updates tensors in place, since it may share on purpose.
void cloneConstants(Graph& graph, const NameSet& fed = {});

}  // namespace meshwright::tf
