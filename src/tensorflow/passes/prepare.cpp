#include "tensorflow/passes/prepare.h"

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/decompose_lists.h"
#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/promote_variables.h"
#include "tensorflow/passes/verify_calls.h"

namespace meshwright::tf {

Result<Prepared> prepare(Function function, const Library& library) {
  Library callees = reachableFrom(function.body, library);
  if (Status status = verifyCalls(function, callees); !status.ok()) return status;

  Result<std::vector<PromotedVariable>> variables = promoteVariables(function, callees);
  if (!variables.ok()) return variables.status();
  if (Status status = decomposeLists(function, callees); !status.ok()) return status;

  Library reached = reachableFrom(function.body, callees);
  return Prepared{std::move(function), std::move(reached), *std::move(variables)};
}

}  // namespace meshwright::tf
