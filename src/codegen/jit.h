// From LLVM functions to machine code.
#pragma once

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "codegen/host_target.h"
#include "codegen/object_code.h"
#include "runtime/schedule.h"
#include "support/status.h"

namespace meshwright {

/// Receives the text of each module's LLVM IR, as it goes to instruction selection.
using ModuleObserver = std::function<void(size_t module, const std::string& text)>;

/// Collects a program's functions in several modules, so that they compile in parallel.
class Jit {
 public:
  Jit(const Target& target, int threads);
  ~Jit();

  const Target& target() const { return target_; }

  /// The scalar types in the signatures of generated functions.
  enum class Scalar { Void, Bool, Integer, Pointer };
  using Emit =
      llvm::function_ref<void(llvm::IRBuilderBase& builder, ArrayRef<llvm::Value*> arguments)>;

  /// Defines a function whose body, return included, `emit` writes. It may define others meanwhile.
  FunctionId define(Scalar result, ArrayRef<Scalar> parameters, Emit emit);

  /// The number for a function whose code comes from elsewhere.
  FunctionId reserve() { return functions_++; }

  Result<ObjectCode> compile(const ModuleObserver& observer) &&;

 private:
  struct Unit;

  Unit& lightestUnit();

  const Target& target_;
  size_t mostUnits_;
  std::vector<std::unique_ptr<Unit>> units_;
  int functions_ = 0;
};

}  // namespace meshwright
