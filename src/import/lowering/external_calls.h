#pragma once

#include "import/lowering/op_lowering.h"

namespace meshwright {

/// Lowers a custom call of a host callback, or of an FFI target that this process has. Nothing if
/// `target` is neither.
std::optional<Values> lowerExternalCall(OpLowering& op, StringRef target);

}  // namespace meshwright
