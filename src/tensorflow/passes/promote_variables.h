// Turns variables into values, through loops, branches and calls.
//
//   f(v: resource, x):                     f(v, x):
//     AssignVariableOp(v, x)         ->      return x, x    (the second aliases v)
//     return ReadVariableOp(v)
//
// A resource argument becomes a tensor argument, and each shared name of a VarHandleOp a further
// one; both are tagged `tf.resource_name`. A read takes the latest value. Each variable written is
// a further result, whose position its argument holds as `tf.aliasing_output`. A loop carries a
// variable where it carried the handle. Callees are copied for each way in which their handles
// alias one another.
#pragma once

#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"
#include "tensorflow/passes/prepare.h"

namespace meshwright::tf {

/// Each handle that is used must refer to one known variable. Runs `orderResources`,
/// `decomposeStacks` and `decomposeUpdates` on each function, once it is known how handles alias.
Result<std::vector<PromotedVariable>> promoteVariables(Function& function, Library& library);

}  // namespace meshwright::tf
