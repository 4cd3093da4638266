// Selectable rules for which ops may be clustered, and for what must be known of their operands.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

enum class Policy { Elementwise, Everything };

/// From `elementwise` or `everything`.
Result<Policy> parsePolicy(std::string_view name);
std::string_view nameOf(Policy policy);

/// Whether the policy lets the node into a cluster. Whether it can be compiled is another question.
bool accepts(Policy policy, const Node& node);

/// What compiling needs to know of a tensor, in rising strength.
enum class Requirement { Rank, Shape, Value };

/// The inputs of a node whose values are needed to compile it.
using ValueOperands = std::function<std::vector<int>(const Node&)>;

/// Propagates the operands' requirements backwards, to the arguments of a cluster. What they ask of
/// the arguments is the key of its compiled programs.
std::vector<Requirement> argumentRequirements(const Function& cluster, const Library& library,
                                              const ValueOperands& valueOperands);

}  // namespace meshwright::tf
