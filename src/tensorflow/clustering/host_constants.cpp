#include "tensorflow/clustering/host_constants.h"

#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/lowering/support.h"

namespace meshwright::tf {

void forceConstantsOnHost(Module& module) {
  Support support(module.library);
  for (Node& node : module.graph.nodes) {
    if (!mustCompile(node, module.library)) continue;
    const std::vector<bool> needed =
        support.compileTimeArgumentsOf(*calleeOf(node, module.library));
    std::vector<int64_t> positions;
    for (int64_t position = 0; position < std::ssize(needed); ++position) {
      if (needed[position]) positions.push_back(position);
    }
    if (!positions.empty()) node.attributes["_input_hostmem"] = std::move(positions);
  }
}

}  // namespace meshwright::tf
