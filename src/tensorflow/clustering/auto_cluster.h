// Decides which nodes of a graph run together as compiled programs. `auto_cluster.cpp` lists the
// passes in order.
#pragma once

#include "support/status.h"
#include "tensorflow/clustering/assignment.h"
#include "tensorflow/clustering/options.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

/// The graph may gain nodes, such as copies of constants, and computes what it did. Existing nodes
/// keep their numbers and names. No `_XlaCluster` label is written, since TensorFlow would hand
/// what has one to XLA; a graph that has them already is left alone, and they are the result.
///
/// Each cluster lies in one frame, is live or dead as a whole, and can become one node without
/// making a cycle. Only numeric tensors and resources enter it, and only numeric tensors leave.
Result<Assignment> autoCluster(Module& module, const OpSignatures& signatures,
                               const ClusteringOptions& options = {});

}  // namespace meshwright::tf
