#pragma once

#include "codegen/jit.h"
#include "ir/pass_context.h"
#include "runtime/program.h"

namespace meshwright {

struct GenerateOptions {
  /// As in `CompileOptions`.
  int mostShapeFreeKernels = 0;
  ModuleObserver observer;
  /// Unless it is null, receives the machine code that was linked.
  ObjectCode* objectCode = nullptr;
};

/// Turns a function that has been through the whole pipeline into a program for `target`.
Result<Program> generate(FuncOp function, PassContext& context, const Target& target,
                         const GenerateOptions& options);

/// What the attributes of a partitioned function say.
Partitioning describePartitioning(FuncOp function);

}  // namespace meshwright
