#include "tensorflow/passes/frames.h"

#include <map>
#include <optional>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/dataflow_ops.h"
#include "tensorflow/passes/node_error.h"

namespace meshwright::tf {

Result<Frames> findFrames(const Graph& graph) {
  Frames found{{{}}, std::vector<int>(graph.nodes.size(), Frames::kRoot)};
  std::map<std::pair<int, std::string>, int> children;
  const auto frameAfter = [&](NodeId id) {
    const int frame = found.frameOf[id];
    return isExit(graph.nodes[id]) ? found.frames[frame].parent : frame;
  };

  for (const NodeId id : postOrder(graph)) {
    const Node& node = graph.nodes[id];
    std::optional<int> around;
    bool agree = true;
    forEachProducer(node, [&](NodeId producer) {
      if (startsBackEdges(graph.nodes[producer])) return;
      agree &= !around || around == frameAfter(producer);
      around = frameAfter(producer);
    });
    if (!agree) return invalid(node, "takes inputs from different loop frames");

    int frame = around.value_or(Frames::kRoot);
    if (isEnter(node)) {
      const auto name = node.attributes.get<std::string>("frame_name");
      const auto [child, isNew] = children.try_emplace({frame, name}, found.frames.size());
      if (isNew) found.frames.push_back({name, frame});
      frame = child->second;
    } else if (isExit(node) && frame == Frames::kRoot) {
      return invalid(node, "is not in a loop");
    }
    found.frameOf[id] = frame;
  }

  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const Output& input : graph.nodes[id].inputs) {
      if (startsBackEdges(graph.nodes[input.node]) &&
          found.frameOf[input.node] != found.frameOf[id]) {
        return invalid(graph.nodes[id], "takes inputs from different loop frames");
      }
    }
  }
  return found;
}

}  // namespace meshwright::tf
