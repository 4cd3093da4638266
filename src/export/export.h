// Writes a program of `mw` ops as StableHLO.
#pragma once

#include <string>

#include <mlir/IR/BuiltinOps.h>

#include "support/status.h"

namespace meshwright {

enum class StablehloForm { Text, Bytecode };

/// `module` is verified, and has been through no pass after `simplify`. It is not changed. Ops keep
/// their source locations, and the arguments and results of `main` their attributes, except that a
/// donation gets JAX's name. Fails if the program is for several devices.
Result<std::string> exportStablehlo(mlir::ModuleOp module, StablehloForm form);

/// Fails, as `exportStablehlo` would, if the program is for several devices.
Status checkExportable(mlir::ModuleOp module);

}  // namespace meshwright
