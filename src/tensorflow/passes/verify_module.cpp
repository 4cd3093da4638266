#include "tensorflow/passes/verify_module.h"

#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/verify_calls.h"
#include "tensorflow/passes/verify_topology.h"

namespace meshwright::tf {

Status verifyModule(const Module& module) {
  const auto verify = [&](const Graph& graph) {
    const Status status = verifySignatures(graph, module.library);
    return status.ok() ? verifyTopologies(graph) : status;
  };
  if (Status status = verify(module.graph); !status.ok()) return status;
  for (const auto& [name, function] : module.library) {
    if (const Status status = verify(function.body); !status.ok()) return inFunction(name, status);
  }
  return {};
}

}  // namespace meshwright::tf
