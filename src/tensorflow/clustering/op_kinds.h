// The families of ops, and the attributes, that several clustering passes tell apart.
#pragma once

#include <optional>

#include "tensorflow/passes/dataflow_ops.h"

namespace meshwright::tf {

inline bool isReceive(const Node& node) { return node.op == "_Recv" || node.op == "_HostRecv"; }

/// Whether the node makes a small result from the shape of an input that may be large.
inline bool isShapeConsumer(const Node& node) {
  return node.op == "Shape" || node.op == "Size" || node.op == "Rank";
}

/// Whether the node does no work, and so does not count towards the size of a cluster.
inline bool isTrivial(const Node& node) { return node.op == "Const" || node.op == "Identity"; }

/// The function that a plain call runs. Null for any other node, or if it is undefined.
const Function* calleeOf(const Node& node, const Library& library);

/// Whether the node is a call of a function with `jit_compile=True`.
bool mustCompile(const Node& node, const Library& library);

/// What the user asked of the node or of its callee, if anything: to compile it, or not to.
std::optional<bool> requestOf(const Node& node, const Library& library);

}  // namespace meshwright::tf
