// Grows clusters from single candidates, by contracting the edges between them.
//
// Each sweep takes the producers from last to first, and tries their edges in turn:
//
// 1. those into a lone Shape, Size or Rank, so that the large tensor stays inside;
// 2. all but those into a terminal NoOp or out of a counter's increment, which would make large
//    clusters wait for each other to save next to nothing;
// 3. all, until nothing changes.
#pragma once

#include "support/status.h"
#include "tensorflow/clustering/assignment.h"
#include "tensorflow/clustering/options.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

/// Clusters are numbered from 0, in the order of their first nodes. Fails if the graph's loops are
/// malformed.
Result<Assignment> markClusters(const Module& module, const OpSignatures& signatures,
                                const ClusteringOptions& options);

}  // namespace meshwright::tf
