// The StableHLO op that an `mw` op stands for. It has the same operands, results and regions.
#pragma once

#include "import/bytecode/codes.h"
#include "ir/ops.h"

namespace meshwright {

struct Counterpart {
  /// With VHLO's names. A list of numbers is a `DenseI64ArrayAttr`.
  using Attributes = SmallVector<std::pair<StringRef, mlir::Attribute>, 4>;

  /// Without the dialect.
  StringRef name;
  Attributes attributes;
  /// The fields of what text writes as `structureName = #stablehlo.structureKind<...>`.
  Attributes dimensionNumbers;
  StringRef structureName, structureKind;
  /// That of the op in VHLO.
  int version = 1;
};

/// `op` has been through `restrictToStablehlo`.
Counterpart counterpartOf(Operation* op);

/// An attribute whose value is the name of a case.
struct Enumeration {
  StringRef attribute;
  /// What text calls it, and its number in bytecode.
  StringRef name;
  bytecode::VhloAttribute code;
  ArrayRef<const char*> cases;
};

/// Null if the attribute of this name is no enumeration.
const Enumeration* enumerationOf(StringRef attribute);

}  // namespace meshwright
