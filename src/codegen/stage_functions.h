// The generated functions that the runtime calls on arrays: fusions and comparators.
#pragma once

#include <map>

#include "codegen/jit.h"
#include "codegen/kernel_pool.h"

namespace meshwright {

/// Defines each distinct fusion once. The layers of a model repeat, so most are met again.
class StageFunctions {
 public:
  struct Defined {
    FunctionId function;
    Tiling tiling;
  };

  /// A program that borrows functions from others cannot be saved.
  StageFunctions(Jit& jit, int workers, bool mayBorrow)
      : jit_(jit), workers_(workers), mayBorrow_(mayBorrow) {}

  /// A `StageFunction`, for a stage of an `mw.tiled` if a tiling is imposed.
  Defined define(FusionOp fusion, std::optional<Tiling> imposed);

  /// A `kernels::Comparator`.
  FunctionId defineComparator(SortOp sort);

  /// Gives `schedule` the borrowed functions and those in `code`, and lends the latter to others.
  Status link(const ObjectCode& code, Schedule& schedule) const;

 private:
  KernelKey keyOf(FusionOp fusion, Tiling imposed);
  void describe(mlir::Region& region, std::string& text);
  Defined generate(FusionOp fusion, std::optional<Tiling> imposed);

  Jit& jit_;
  int workers_;
  bool mayBorrow_;
  std::map<KernelKey, Defined> defined_;
  std::map<FunctionId, PooledKernel> borrowed_;
  /// The text of types and attributes, which MLIR interns.
  llvm::DenseMap<const void*, std::string> spellings_;
};

}  // namespace meshwright
