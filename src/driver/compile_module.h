#pragma once

#include "driver/compile.h"
#include "ir/ops.h"
#include "ir/pass_context.h"

namespace meshwright {

/// Compiles the function `main` of a verified module of `mw` ops, rewriting the module as it goes.
Result<std::shared_ptr<const Program>> compileModule(mlir::ModuleOp module,
                                                     const CompileOptions& options);

/// Sees `main` after each pass, or the first of the functions that it has been split into. Returns
/// whether the next should run.
using PassObserver = llvm::function_ref<bool(StringRef pass, FuncOp main)>;

/// The first half of `compileModule`. Returns the context that code generation would be given.
Result<PassContext> runPasses(mlir::ModuleOp module, const CompileOptions& options,
                              PassObserver observer);

/// The reader of a format that not every user of the compiler links.
struct Frontend {
  Result<mlir::OwningOpRef<mlir::ModuleOp>> (*read)(std::string_view source,
                                                    mlir::MLIRContext& context,
                                                    const CompileOptions& options);
};

/// Reads `source` with the options' frontend, or else with `importProgram`.
Result<mlir::OwningOpRef<mlir::ModuleOp>> importSource(std::string_view source,
                                                       mlir::MLIRContext& context,
                                                       const CompileOptions& options);

/// Imports `source` for the time of the call. If `use` meets a bug of ours, the source is saved.
Status withImportedModule(std::string_view source, const CompileOptions& options,
                          llvm::function_ref<Status(mlir::ModuleOp)> use);

}  // namespace meshwright
