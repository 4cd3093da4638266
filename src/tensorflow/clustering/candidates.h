// Decides, for each node on its own, whether it may be in a cluster.
#pragma once

#include <string>
#include <vector>

#include "tensorflow/clustering/options.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

/// By node: why it is no candidate, or nothing if it is one. Candidates spend fuel in the order of
/// their numbers.
std::vector<std::string> screenCandidates(const Module& module, const OpSignatures& signatures,
                                          const ClusteringOptions& options);

}  // namespace meshwright::tf
