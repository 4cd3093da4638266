// Arguments whose values are in a file. They are constants while the weights are worked on.
#pragma once

#include <llvm/ADT/MapVector.h>

#include "ir/ops.h"

namespace meshwright {

/// On a constant that belongs in an array file: its name there.
inline constexpr llvm::StringLiteral kArrayNameAttribute = "mw.array";

/// Replaces an argument by such a constant. `bytes` are as many as its type says.
void bindArgument(FuncOp function, unsigned position, StringRef name, ArrayRef<std::byte> bytes);

/// Those that are left, by name. Names that have come to be repeated are made distinct.
llvm::MapVector<StringRef, ConstantOp> boundArraysOf(FuncOp function);

/// Replaces a constant by a new argument.
void unbindArgument(FuncOp function, unsigned position, ConstantOp constant);

}  // namespace meshwright
