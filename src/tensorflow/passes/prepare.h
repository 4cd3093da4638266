// The passes that do not depend on shapes, in order. They leave a function ready to be lowered.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// A variable that has become an argument.
struct PromotedVariable {
  int argument = 0;
  /// The shared name of a `VarHandleOp`, or the name of what was a resource argument.
  std::string name;
  /// `Invalid` if nothing in the function tells.
  DataType type = DataType::Invalid;
  /// Whether anything depends on the value that it has on entry.
  bool isRead = false;
  /// The result that holds its new value, if it is written.
  std::optional<int> result;
};

struct Prepared {
  /// Holds only tensors, functional If, Case and While, calls, and the ops of `list_ops.h`. The
  /// original arguments and results keep their positions. Those that the passes add come last.
  Function function;
  /// The functions that it reaches, prepared likewise.
  Library library;
  /// By increasing argument.
  std::vector<PromotedVariable> variables;
};

/// Resource arguments are taken to be distinct variables. Lists can be neither arguments nor
/// results. Ops that the passes do not know are left for the lowering to judge, unless they take
/// a resource or a list.
Result<Prepared> prepare(Function function, const Library& library);

}  // namespace meshwright::tf
