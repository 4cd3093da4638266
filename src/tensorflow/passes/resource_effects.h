// What ops do to variables.
#pragma once

#include <optional>
#include <string_view>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

enum class Access { None = 0, Read = 1, Write = 2, ReadWrite = 3 };

constexpr Access operator|(Access lhs, Access rhs) {
  return static_cast<Access>(static_cast<int>(lhs) | static_cast<int>(rhs));
}
constexpr bool reads(Access access) { return (access | Access::Read) == access; }
constexpr bool writes(Access access) { return (access | Access::Write) == access; }

struct VariableOp {
  Access access = Access::None;
  /// How many of its first inputs are handles.
  int handles = 0;
};

/// Absent unless `op` reads or writes variables in a way that `prepare` can promote.
std::optional<VariableOp> variableOpOf(std::string_view op);

/// The same, but also for the ops on stacks and TensorArrays, which are variables that hold a list.
std::optional<VariableOp> handleOpOf(std::string_view op);

/// What a node does to any variable, itself or in the functions that it reaches. An undefined
/// callee may do anything.
Access accessOf(const Node& node, const Library& library);

}  // namespace meshwright::tf
