// The generated functions of all living programs, so that a new program can borrow them.
//
// The pool keeps no code alive. Any thread may use it.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "codegen/nest_plan.h"

namespace meshwright {

/// A hash of all that decides a function's code.
using KernelKey = std::array<uint8_t, 32>;

struct PooledKernel {
  void* function;
  Tiling tiling;
  /// Owns the memory of the function.
  std::shared_ptr<const void> code;
};

std::optional<PooledKernel> borrowKernel(const KernelKey& key);
void lendKernel(const KernelKey& key, const PooledKernel& kernel);

}  // namespace meshwright
