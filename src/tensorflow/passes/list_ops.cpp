#include "tensorflow/passes/list_ops.h"

#include <map>

#include "tensorflow/passes/decompose_stacks.h"

namespace meshwright::tf {

const ListOp* findListOp(std::string_view op) {
  static const std::map<std::string_view, ListOp> kOps = {
      {"EmptyTensorList", {"_ListEmpty", false, true}},
      {"TensorListReserve", {"_ListReserve", false, true}},
      {"TensorListFromTensor", {"_ListFromTensor", false, true}},
      {"TensorListScatterV2", {"_ListScatter", false, true}},
      {"TensorListPushBack", {"_ListPushBack", true, true}},
      {"TensorListPopBack", {"_ListPopBack", true, true}},
      {"TensorListSetItem", {"_ListSetItem", true, true}},
      {"TensorListResize", {"_ListResize", true, true}},
      {"TensorListScatterIntoExistingList", {"_ListScatterInto", true, true}},
      {"TensorListGetItem", {"_ListGetItem", true, false}},
      {"TensorListGather", {"_ListGather", true, false}},
      {"TensorListStack", {"_ListStack", true, false}},
      {"TensorListConcatV2", {"_ListConcat", true, false}},
      {"TensorListLength", {"_ListLength", true, false}},
      {"TensorListElementShape", {"_ListElementShape", true, false}},
      {"OptionalNone", {"_ListOfNone", false, true}},
      {"OptionalFromValue", {"_ListOfOne", false, true}},
      {"OptionalGetValue", {"_ListOnlyItem", true, false}},
      {"OptionalHasValue", {"_ListHasItem", true, false}}};
  const auto found = kOps.find(op);
  return found == kOps.end() ? nullptr : &found->second;
}

bool isDecomposedListOp(std::string_view op) { return findListOp(op) || isStackOp(op); }

}  // namespace meshwright::tf
