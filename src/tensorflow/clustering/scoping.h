// Keeps the stages of a pipeline in separate clusters, so that they still run at the same time.
#pragma once

#include <vector>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// Nodes of different scopes may not share a cluster. One without a scope may join any.
using Scope = int;
inline constexpr Scope kNoScope = 0;

/// Each Stage labels its ancestors and each Unstage its descendants, ignoring back edges. A scope
/// is a set of labels, which includes any `_XlaInternalScope` that the node came with.
std::vector<Scope> pipelineScopes(const Graph& graph);

/// The scopes that the user named with `_XlaScope`.
std::vector<Scope> userScopes(const Graph& graph);

}  // namespace meshwright::tf
