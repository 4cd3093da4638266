// The ops that lists are decomposed into. Each takes and gives a buffer and an `int32` length where
// its namesake has a list, and keeps the other inputs, outputs and attributes:
//
//   TensorListPopBack(list, shape) -> list, x     _ListPopBack(buffer, length, shape) -> buffer,
//   length, x
//
// How large a buffer is, is settled only by the lowering. An optional is a list of one or none.
#pragma once

#include <string_view>

namespace meshwright::tf {

struct ListOp {
  std::string_view decomposed;
  /// Whether its first input is a list, and whether its first output is.
  bool takesList, givesList;
};

/// Null unless it is a TensorList or Optional op that can be decomposed.
const ListOp* findListOp(std::string_view op);

/// Whether `prepare` replaces this TensorList, Optional, Stack or TensorArray op.
bool isDecomposedListOp(std::string_view op);

}  // namespace meshwright::tf
