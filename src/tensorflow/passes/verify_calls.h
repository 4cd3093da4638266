// Checks what the other passes assume of functions and of the ops that run them.
#pragma once

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// Passes may recurse this deep into callees.
inline constexpr int kMaxCallDepth = 100;

/// Each callee is defined, and its signature agrees with the call's inputs and type attributes. The
/// error names the node.
Status verifySignatures(const Graph& graph, const Library& library);

/// The same in `function` and all that it reaches. Further, no function calls itself, and each
/// result has a value.
Status verifyCalls(const Function& function, const Library& library);

}  // namespace meshwright::tf
