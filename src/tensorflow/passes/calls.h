// The ops that run functions: calls, and functional If, Case and While.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

struct CallSite {
  enum class Kind { Call, If, Case, While };

  Kind kind = Kind::Call;
  /// For If: then and else. For While: the condition and the body. They may be undefined.
  std::vector<std::string> callees;

  /// The first input that is passed on, after the predicate or the index.
  int firstArgument() const { return kind == Kind::If || kind == Kind::Case ? 1 : 0; }
};

/// Absent for other ops. An op that is the name of a function calls it.
std::optional<CallSite> callSiteOf(const Node& node, const Library& library);

}  // namespace meshwright::tf
