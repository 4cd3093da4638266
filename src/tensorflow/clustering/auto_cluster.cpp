#include "tensorflow/clustering/auto_cluster.h"

#include "tensorflow/clustering/clone_constants.h"
#include "tensorflow/clustering/decluster.h"
#include "tensorflow/clustering/dynamism.h"
#include "tensorflow/clustering/host_constants.h"
#include "tensorflow/clustering/labels.h"
#include "tensorflow/clustering/marking.h"

namespace meshwright::tf {

Result<Assignment> autoCluster(Module& module, const OpSignatures& signatures,
                               const ClusteringOptions& options) {
  if (std::optional<Assignment> labelled = readLabels(module.graph)) return *std::move(labelled);

  cloneConstants(module.graph, options.fed);
  Result<Assignment> assignment = markClusters(module, signatures, options);
  if (!assignment.ok()) return assignment;
  // From here on nodes join or leave a cluster only where that cannot make a cycle.
  forceConstantsOnHost(module);
  increaseDynamism(module.graph, *assignment, options);
  partiallyDecluster(module, signatures, *assignment, options.fetched);
  return assignment;
}

}  // namespace meshwright::tf
