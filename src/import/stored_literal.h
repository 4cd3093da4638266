// Where a source file holds the elements of a tensor, for tools that replace them in place.
#pragma once

#include <vector>

#include <mlir/IR/BuiltinAttributes.h>

namespace meshwright {

struct StoredLiteral {
  enum class Spelling : uint8_t {
    /// The bytes of all elements, or of one that they all equal.
    Raw,
    /// The same, with two digits for each.
    Hexadecimal,
    /// What stands between the brackets of `dense<...>`.
    Mlir,
    /// What stands between the parentheses of `constant(...)`, or one member of that.
    Hlo,
  };

  mlir::DenseElementsAttr elements;
  Spelling spelling;
  size_t offset, size;
};

/// In no order, and perhaps with repeats.
using StoredLiterals = std::vector<StoredLiteral>;

}  // namespace meshwright
