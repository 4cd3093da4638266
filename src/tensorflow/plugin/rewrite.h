// What the plugin does to a graph that TensorFlow is about to run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tensorflow/clustering/options.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/plugin/ledger.h"

namespace meshwright::tf {

struct RewriteRequest {
  std::string_view graphDef;
  /// The nodes that must keep their names, and those of them whose outputs a session returns.
  NameSet preserved, fetched;
  OpDefLookup lookUp;
};

/// The GraphDef with a guarded launch for each cluster. Absent if it stays as it is, as one does
/// that has launches already, or that is not placed and so may be on its way to a file or to XLA.
Result<std::optional<std::string>> rewriteGraph(const RewriteRequest& request,
                                                ClusteringOptions options, Ledger& ledger);

}  // namespace meshwright::tf
