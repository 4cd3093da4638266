// The ops that control flow is made of when it is not functional.
#pragma once

#include "tensorflow/graph/editing.h"

namespace meshwright::tf {

inline bool isEnter(const Node& node) { return node.op == "Enter" || node.op == "RefEnter"; }
inline bool isExit(const Node& node) { return node.op == "Exit" || node.op == "RefExit"; }
inline bool isMerge(const Node& node) { return node.op == "Merge" || node.op == "RefMerge"; }
inline bool isSwitch(const Node& node) {
  return node.op == "Switch" || node.op == "RefSwitch" || node.op == "_SwitchN";
}

inline bool isDataflowControl(const Node& node) {
  return isEnter(node) || isExit(node) || isMerge(node) || isSwitch(node) ||
         startsBackEdges(node) || node.op == "LoopCond";
}

/// The value that `output` is a copy of.
inline Output behindIdentities(const Graph& graph, Output output) {
  while (graph.nodes[output.node].op == "Identity" && graph.nodes[output.node].inputs.size() == 1) {
    output = graph.nodes[output.node].inputs[0];
  }
  return output;
}

}  // namespace meshwright::tf
