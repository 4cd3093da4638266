// Where in a checkpoint each variable of a graph is. Models of both TensorFlow 1 and 2 say so in
// the ops that restore them, which are followed here rather than run.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/status.h"
#include "tensorflow/formats/saved_model.h"

namespace meshwright::tf {

struct StoredVariable {
  std::string key;
  /// Present if the variable is one partition of the stored tensor.
  std::optional<Slice> slice;
};

/// If the node is a variable, its name. Several nodes may be the same variable.
std::optional<std::string> variableNameOf(const Node& node);

/// By the names of the variables.
Result<std::map<std::string, StoredVariable>> storedVariablesOf(const SavedModel& model);

}  // namespace meshwright::tf
