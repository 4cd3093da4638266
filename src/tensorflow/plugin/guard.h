// Puts a launch in a graph, with the cluster's original ops to fall back on.
//
//   inputs --> launch --> declined? -- no ---> its results ---------> Merge --> users
//      |                      |                                         ^
//      `----------------------+------- yes --> the original ops --------'
#pragma once

#include <string>

#include "tensorflow/graph/editing.h"
#include "tensorflow/plugin/launch_op.h"

namespace meshwright::tf {

struct GuardedCluster {
  /// Its name differs from that of any other cluster in the process.
  const Function& function;
  const LaunchPlan& plan;
  /// For the launch's `kLibraryAttribute`.
  std::string encoded;
};

/// `call` has the cluster's inputs, control edges and device. It becomes the node that passes the
/// results on.
void expandLaunch(Graph& graph, NodeId call, GuardedCluster cluster, const Library& library,
                  UniqueNames& names);

}  // namespace meshwright::tf
