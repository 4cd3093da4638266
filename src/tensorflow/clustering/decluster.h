// Takes out of clusters, from their edges, the nodes that TensorFlow runs at less cost.
//
// 1. A node whose result is wanted in host memory outside is duplicated there, so that the result
//    does not travel to a device and back. Only devices other than the CPU have another memory.
// 2. A node that computes a compile-time value and has no input from its cluster leaves, producers
//    first. The cluster is then specialised on `i - j`, not on both `i` and `j`.
// 3. A Shape, Size or Rank with no input from its cluster leaves, and its large input with it.
#pragma once

#include "tensorflow/clustering/assignment.h"
#include "tensorflow/clustering/options.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

void partiallyDecluster(Module& module, const OpSignatures& signatures, Assignment& assignment,
                        const NameSet& fetched = {});

}  // namespace meshwright::tf
