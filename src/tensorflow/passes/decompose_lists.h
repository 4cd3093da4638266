// Replaces each list with a buffer and a length, through loops, branches and calls.
//
//   f(list, x):                            f(buffer, length, x):
//     return TensorListPushBack(list, x)  ->   return _ListPushBack(buffer, length, x)
//
// Every variant is taken to be a list. Its length directly follows its buffer, whose type stays
// `variant`, since an empty list need not say what it will hold. AddN and ZerosLike of lists become
// `_ListAddN` and `_ListZerosLike`; `list_ops.h` has the rest.
//
// Each callee is rewritten once, and in place, unless it is public and its signature changes: then
// the calls go to a private clone.
#pragma once

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// The function must have passed `verifyCalls`. If it fails, the library is left part rewritten.
Status decomposeLists(Function& function, Library& library);

}  // namespace meshwright::tf
