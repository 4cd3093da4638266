// Dissolves the clusters that are too small to repay a launch.
#pragma once

#include "tensorflow/clustering/assignment.h"

namespace meshwright::tf {

/// Keeps those that have `minimumSize` nodes besides Const and Identity, hold an If, Case or While,
/// or were requested. Renumbers them from 0, in the order of their first nodes. The numbers that
/// they come with are less than the number of nodes.
void keepWorthwhileClusters(const Module& module, int minimumSize, Assignment& assignment);

}  // namespace meshwright::tf
