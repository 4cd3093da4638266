// Checks where the replicas and cores of a device cluster are placed.
#pragma once

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// A cluster is described by its `TPUReplicateMetadata` node, which must carry a `topology`: a mesh
/// of four dimensions, and distinct coordinates in it for each task's devices. An empty one means
/// default placement, and forbids a `device_assignment`. An assignment lists distinct coordinates
/// of existing devices, one for each core of each replica. The error names the node.
Status verifyTopologies(const Graph& graph);

}  // namespace meshwright::tf
