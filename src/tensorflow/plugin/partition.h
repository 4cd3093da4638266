// Finds the clusters of a graph that TensorFlow is about to run.
#pragma once

#include <vector>

#include "tensorflow/clustering/encapsulate.h"
#include "tensorflow/plugin/launch_op.h"
#include "tensorflow/plugin/ledger.h"

namespace meshwright::tf {

struct Partition {
  /// The loops and conditionals that were rebuilt are all in clusters. The others are as they came.
  Module module;
  std::vector<Cluster> clusters;
  /// One for each cluster.
  std::vector<LaunchPlan> plans;
  /// The nodes that compute something and stay outside.
  std::vector<LeftNode> left;
};

/// The nodes in `preserved` must go on existing under their names.
Result<Partition> partition(const Module& module, const OpSignatures& signatures,
                            const ClusteringOptions& options, const NameSet& preserved);

/// Whether the op only connects others.
bool isPlumbing(std::string_view op);

}  // namespace meshwright::tf
