// Selectable rules for which ops may be clustered, and for what must be known of their operands.
#pragma once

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

/// Propagates what each op requires of its operands back to the arguments of a prepared cluster.
/// That is the key of its compiled programs. `needsValue` is `Support::compileTimeArgumentsOf`.
std::vector<Requirement> argumentRequirements(const Function& cluster,
                                              const std::vector<bool>& needsValue);

}  // namespace meshwright::tf
