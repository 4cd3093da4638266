// Lets a clustered Slice move without being compiled again.
//
// A size of -1 means "to the end", which makes the result's shape depend on all of `begin`. With
// the size spelled out, it depends only on the dimensions that had a -1:
//
//   Slice(x, begin, [2, -1])   ->   Slice(x, begin, [2, Shape(x)[1]] - begin * [0, 1])
//
// The product is computed where `begin` is, so that a cluster is specialised on it, not on `begin`.
#pragma once

#include "tensorflow/clustering/assignment.h"
#include "tensorflow/clustering/options.h"

namespace meshwright::tf {

/// Rewrites each clustered Slice with a variable begin and a constant size, unless its cluster
/// would outgrow the maximum or the fuel.
void increaseDynamism(Graph& graph, Assignment& assignment, const ClusteringOptions& options);

}  // namespace meshwright::tf
