#pragma once

#include <string>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// "node 'name' (Op) <predicate>"
inline std::string describe(const Node& node, std::string_view predicate) {
  return "node '" + node.name + "' (" + node.op + ") " + std::string(predicate);
}

/// For what TensorFlow would refuse too.
inline Status invalid(const Node& node, std::string_view predicate) {
  return {StatusCode::InvalidArgument, describe(node, predicate)};
}

/// For what TensorFlow could run.
inline Status unsupported(const Node& node, std::string_view reason) {
  return {StatusCode::Unimplemented, describe(node, "cannot be compiled: " + std::string(reason))};
}

/// Adds the function to the place of an error.
inline Status inFunction(std::string_view function, const Status& status) {
  if (status.ok() || function.empty()) return status;
  return {status.code(), "in function '" + std::string(function) + "', " + status.message()};
}

}  // namespace meshwright::tf
