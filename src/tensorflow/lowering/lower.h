// TensorFlow functions to the `mw` dialect.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/OwningOpRef.h>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// What a function is specialised to.
struct Argument {
  Shape shape;
  /// Makes it a constant; see `Support::compileTimeArgumentsOf`. It stays an argument of `main`.
  std::optional<Tensor> value;
  /// Whether the program may take over its memory.
  bool isDonated = false;
};

struct LowerOptions {
  /// Whether to detect what makes TensorFlow raise at run time; see `Lowered::faults`. Otherwise
  /// such a run gives what XLA gives: indices are clamped, updates out of range are dropped, a
  /// label out of range has a loss of NaN, and assertions are ignored.
  bool detectFaults = false;
};

struct Lowered {
  /// Verified. Its only function is `main`, and each op is located at the name of its node.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// A message for each fault that a run may meet. If there are any, `main` has a further, last
  /// result: an `i32` scalar that is 0 after a good run. Otherwise it is the position here, from 1,
  /// of the first fault met, and the other results mean nothing.
  std::vector<std::string> faults;
};

/// Lists every node that cannot be compiled, in `entry` or in what it calls, with a line for each
/// op and reason.
Status checkSupport(const Function& entry, const Library& library);

/// Lowers a function that `prepare` gave, with the library that its calls name. The error is
/// `Unimplemented` if there are nodes that cannot be compiled, all of which it lists, or if a node
/// needs a value that is known only at run time. It is `InvalidArgument`, and names the node, if
/// TensorFlow too would refuse the graph or these shapes.
Result<Lowered> lower(const Function& function, const Library& library,
                      std::span<const Argument> arguments, mlir::MLIRContext& context,
                      const LowerOptions& options = {});

}  // namespace meshwright::tf
