#include "tensorflow/passes/prepare.h"

#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/decompose_lists.h"
#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/promote_variables.h"
#include "tensorflow/passes/rebuild_control_flow.h"
#include "tensorflow/passes/verify_calls.h"
#include "tensorflow/passes/verify_topology.h"

namespace meshwright::tf {

Result<Prepared> prepare(Function function, const Library& library) {
  Library callees = reachableFrom(function.body, library);
  std::vector<Function*> functions{&function};
  for (auto& [name, callee] : callees) functions.push_back(&callee);
  for (Function* each : functions) {
    if (Status status = verifyTopologies(each->body); !status.ok()) {
      return inFunction(each->name, status);
    }
    const RebuildReport report = rebuildControlFlow(*each, callees);
    if (!report.refusals.empty()) {
      return inFunction(each->name, {StatusCode::Unimplemented, report.refusals.front()});
    }
  }
  if (Status status = verifyCalls(function, callees); !status.ok()) return status;

  Result<std::vector<PromotedVariable>> variables = promoteVariables(function, callees);
  if (!variables.ok()) return variables.status();
  if (Status status = decomposeLists(function, callees); !status.ok()) return status;

  Library reached = reachableFrom(function.body, callees);
  return Prepared{std::move(function), std::move(reached), *std::move(variables)};
}

}  // namespace meshwright::tf
