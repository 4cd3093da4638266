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

/// Makes the node run `site.callees`. A direct call becomes a `StatefulPartitionedCall`.
void setCallees(Node& node, const CallSite& site);

/// Gives a node that `setCallees` has seen the type attributes that its callees now call for.
void updateCallTypes(Node& node, const Library& library);

/// The types of a function's `arguments` or `results`.
std::vector<DataType> typesOf(const Function& function, const std::vector<NodeId>& nodes);

/// Copies of the functions that `graph` reaches, as far as they are defined.
Library reachableFrom(const Graph& graph, const Library& library);

/// Whether output `i` of the op is its input `i`, whatever the type.
bool forwardsInputs(const Node& node);

/// Records in a node that `forwardsInputs` that one of them has changed its type.
void setForwardedType(Node& node, size_t input, DataType type);

}  // namespace meshwright::tf
