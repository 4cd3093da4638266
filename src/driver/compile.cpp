#include "driver/compile.h"

#include <llvm/Support/FileSystem.h>
#include <mlir/IR/Verifier.h>

#include "budget/passes.h"
#include "codegen/generate.h"
#include "driver/compile_module.h"
#include "driver/diagnostics.h"
#include "driver/dump_folder.h"
#include "driver/mesh_parts.h"
#include "driver/pipeline.h"
#include "import/import.h"
#include "ir/device_ops.h"
#include "memory/passes.h"
#include "mesh/passes.h"
#include "runtime/core_shares.h"
#include "support/denormals.h"

namespace meshwright {
namespace {

int workersFor(FuncOp function, const CompileOptions& options) {
  if (!options.devicesSharingThreads) return options.threads;
  return threadsPerDevice(
      options.threads,
      std::max(*options.devicesSharingThreads, static_cast<int>(devicesOfAllMeshes(function))));
}

class Compilation {
 public:
  Compilation(mlir::ModuleOp module, const CompileOptions& options)
      : module_(module),
        options_(options),
        error_(*module.getContext()),
        context_{.fuel = Fuel(options.fuel),
                 .workers = workersFor(module.lookupSymbol<FuncOp>("main"), options),
                 .foldConstants = options.foldConstants,
                 .annotate = !options.dumpDirectory.empty()} {
    if (!options.memoryBudget) return;
    int64_t shares = std::max<int64_t>(options.devicesSharingBudget,
                                       devicesOfAllMeshes(module.lookupSymbol<FuncOp>("main")));
    context_.memoryBudget = *options.memoryBudget / shares;
    module->setDiscardableAttr(kBudgetSharesAttribute,
                               mlir::Builder(module).getI64IntegerAttr(shares));
  }

  Result<PassContext> transform(PassObserver observer) {
    if (!options_.dumpDirectory.empty()) {
      Result<DumpFolder> folder =
          DumpFolder::create(options_.dumpDirectory, module_.getName().value_or("main"));
      if (!folder.ok()) return folder.status();
      dumps_ = *std::move(folder);
    }
    if (Status status = dump("import", module_); !status.ok()) return status;
    for (const Pass& pass : pipeline()) {
      if (failed(apply(pass)))
        return error_.toStatus(pass.checksProgram ? StatusCode::InvalidArgument
                                                  : StatusCode::Internal);
      if (options_.verifyEachPass && failed(mlir::verify(module_)))
        return error_.toStatus(StatusCode::Internal);
      if (Status status = dump(pass.name, module_); !status.ok()) return status;
      if (observer && !observer(pass.name, functions().front())) break;
    }
    return context_;
  }

  Result<Program> run() {
    if (Status status = transform(nullptr).status(); !status.ok()) return status;
    if (Status status = dumps_ ? dumpBuffers() : Status(); !status.ok()) return status;
    std::vector<Program> programs;
    for (FuncOp function : functions()) {
      Result<Program> program = dumps_ ? generateAndDump(function) : generateFor(function, nullptr);
      if (!program.ok() || !isPartOfProgram(function)) return program;
      programs.push_back(*std::move(program));
    }
    return joinParts(functions(), std::move(programs));
  }

 private:
  SmallVector<FuncOp> functions() { return llvm::to_vector(module_.getOps<FuncOp>()); }

  LogicalResult apply(const Pass& pass) {
    if (pass.runOnModule) return pass.runOnModule(module_, context_);
    return success(llvm::all_of(
        functions(), [&](FuncOp function) { return succeeded(pass.run(function, context_)); }));
  }

  Result<Program> generateFor(FuncOp function, const ModuleObserver& observer) {
    return generate(function, context_, target(),
                    {options_.mostShapeFreeKernels, observer,
                     isPartOfProgram(function) ? nullptr : options_.objectCode});
  }

  const Target& target() const { return hostTarget(options_.mostVectorBytes); }

  Status dump(StringRef stage, mlir::ModuleOp module) {
    return dumps_ ? dumps_->writeStage(stage, module) : Status();
  }

  Status dumpBuffers() {
    mlir::OwningOpRef<mlir::ModuleOp> annotated = module_.clone();
    for (FuncOp function : annotated->getOps<FuncOp>()) {
      if (failed(annotateBuffers(function, context_))) return error_.toStatus(StatusCode::Internal);
    }
    return dump("buffers", *annotated);
  }

  Result<Program> generateAndDump(FuncOp function) {
    const std::string prefix = isPartOfProgram(function) ? function.getName().str() + "-" : "";
    std::vector<Status> written(options_.threads);
    auto writeCode = [&](size_t module, const std::string& text) {
      written[module] = dumps_->write(prefix + "code-" + llvm::Twine(module) + ".ll", text);
    };
    Result<Program> program = generateFor(function, writeCode);
    written.push_back(dumps_->write("fuel.txt", std::to_string(context_.fuel.spent()) + "\n"));
    auto failure = llvm::find_if_not(written, std::mem_fn(&Status::ok));
    return failure == written.end() ? std::move(program) : *failure;
  }

  mlir::ModuleOp module_;
  const CompileOptions& options_;
  FirstError error_;
  PassContext context_;
  std::optional<DumpFolder> dumps_;
  /// JAX compiles on threads that flush denormals, which would zero such constants.
  DenormalScope exact_{Denormals::Keep};
};

/// Owns up to a fault, and saves the program that shows it.
Status reportOwnBug(const Status& fault, std::string_view source) {
  std::string message = "this is a bug in Meshwright: " + fault.message();
  int file = -1;
  llvm::SmallString<128> path;
  StringRef extension = source.starts_with("ML\xEFR") ? "mlirbc" : "txt";
  if (!llvm::sys::fs::createTemporaryFile("meshwright-reproducer", extension, file, path)) {
    llvm::raw_fd_ostream out(file, /*shouldClose=*/true);
    out << source;
    out.close();
    if (!out.has_error()) message += "\nPlease report it with " + path.str().str();
    out.clear_error();
  }
  return {StatusCode::Internal, message};
}

}  // namespace

Result<std::shared_ptr<const Program>> compileModule(mlir::ModuleOp module,
                                                     const CompileOptions& options) {
  Result<Program> program = Compilation(module, options).run();
  if (!program.ok()) return program.status();
  return std::make_shared<const Program>(*std::move(program));
}

Result<PassContext> runPasses(mlir::ModuleOp module, const CompileOptions& options,
                              PassObserver observer) {
  return Compilation(module, options).transform(observer);
}

Result<mlir::OwningOpRef<mlir::ModuleOp>> importSource(std::string_view source,
                                                       mlir::MLIRContext& context,
                                                       const CompileOptions& options) {
  const DenormalScope exact(Denormals::Keep);
  FirstError error(context);
  if (options.frontend) return options.frontend->read(source, context, options);
  mlir::OwningOpRef<mlir::ModuleOp> module =
      importProgram(source, context, {options.fileName, options.argumentShapes, options.layouts});
  if (!module) return error.toStatus(StatusCode::InvalidArgument);
  return module;
}

Status withImportedModule(std::string_view source, const CompileOptions& options,
                          llvm::function_ref<Status(mlir::ModuleOp)> use) {
  // A context never frees a type or a constant, so each compilation has its own.
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  FirstError error(context);
  Result<mlir::OwningOpRef<mlir::ModuleOp>> module = importSource(source, context, options);
  if (!module.ok()) return module.status();
  Status status = use(**module);
  return status.code() == StatusCode::Internal ? reportOwnBug(status, source) : status;
}

Result<std::shared_ptr<const Program>> compile(std::string_view source,
                                               const CompileOptions& options) {
  std::shared_ptr<const Program> program;
  Status status = withImportedModule(source, options, [&](mlir::ModuleOp module) {
    Result<std::shared_ptr<const Program>> compiled = compileModule(module, options);
    if (compiled.ok()) program = *compiled;
    return compiled.status();
  });
  if (!status.ok()) return status;
  return program;
}

}  // namespace meshwright
