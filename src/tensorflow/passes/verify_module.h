#pragma once

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// `verifySignatures` and `verifyTopologies`, on the graph and on each function.
Status verifyModule(const Module& module);

}  // namespace meshwright::tf
