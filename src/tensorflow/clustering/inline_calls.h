// Replaces calls by the bodies of their functions, as TensorFlow does before it clusters.
#pragma once

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// A node of a callee is named `call/node`, and is dropped if nothing needs it. A call that has
/// effects or control users lives on as a NoOp. Calls stay if they are recursive, do not match
/// their callee, or are marked `_noinline`, `_XlaCompile` or `_XlaMustCompile`. Nodes are
/// renumbered.
Status inlineCalls(Module& module);

}  // namespace meshwright::tf
