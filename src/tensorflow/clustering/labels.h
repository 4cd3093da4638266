// An assignment as TensorFlow stores it: an attribute `_XlaCluster="cluster_N"` on each member.
#pragma once

#include <optional>

#include "tensorflow/clustering/assignment.h"

namespace meshwright::tf {

inline constexpr const char* kClusterLabel = "_XlaCluster";

void writeLabels(Graph& graph, const Assignment& assignment);

/// Absent if no node has one. Labels of another form get numbers that are free.
std::optional<Assignment> readLabels(const Graph& graph);

}  // namespace meshwright::tf
