// What is known of lists while they are lowered.
#pragma once

#include <llvm/ADT/DenseMap.h>

#include "ir/types.h"
#include "tensorflow/graph/tensor.h"

namespace meshwright::tf {

/// A tensor that all the items of a list equal. Gradient loops pop shapes and weights that were the
/// same in every iteration: the shapes must stay known, and the weights need not be stored.
struct CommonItem {
  /// Null where it is out of scope, or unknown.
  Value value;
  mlir::DenseElementsAttr elements;
  /// Otherwise, and with neither of the above, there have been no items yet.
  bool isVaried = false;

  bool operator==(const CommonItem&) const = default;
};

struct ListFacts {
  /// No length is greater. A buffer holds at least this many items, and at least one.
  int64_t longest = 0;
  /// The length beyond which a push is an error.
  std::optional<int64_t> limit;
  /// As declared.
  PartialShape itemShape;
  CommonItem common;

  bool operator==(const ListFacts&) const = default;
};

/// By the value of the list's length, which each list has for itself.
using ListTable = llvm::DenseMap<Value, ListFacts>;

}  // namespace meshwright::tf
