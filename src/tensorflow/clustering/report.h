// An assignment of nodes to clusters, for people to read.
#pragma once

#include <string>

#include "tensorflow/clustering/assignment.h"

namespace meshwright::tf {

/// How many nodes of each op every cluster has, in the format of TensorFlow's golden summaries.
std::string summarize(const Graph& graph, const Assignment& assignment);

/// Why the node is in or out, and why each merge along one of its edges was refused.
std::string explainNode(const Graph& graph, const Assignment& assignment, NodeId node);

}  // namespace meshwright::tf
