// The op that runs a cluster, as the optimizer that places it and the kernel both see it.
//
//   inputs    one for each argument of the cluster, as its `Passing` says
//             the handles of the variables that are `Read`, if any variable is written
//             any number of booleans, which say whether variables are initialised
//   outputs   whether it declined to run; if so it changed nothing, and the rest mean nothing
//             the cluster's results
//             the new value of each variable that is `Overwritten`
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"
#include "tensorflow/passes/prepare.h"

namespace meshwright::tf {

inline constexpr char kLaunchOp[] = "_MeshwrightLaunch";
/// Attributes of the op: the cluster's name, and a GraphDef whose library has that function.
inline constexpr char kClusterAttribute[] = "cluster", kLibraryAttribute[] = "library";
/// An attribute of that function: what the report calls each argument.
inline constexpr char kInputNamesAttribute[] = "_meshwright_inputs";

/// The C API lends a kernel a variable only by making it the sole owner of its memory, and cannot
/// initialise one from a result. TensorFlow's own ops do what needs neither a lock nor a copy.
enum class Passing : uint8_t {
  Tensor,
  Read,         ///< A variable's value, from a ReadVariableOp before the launch.
  Locked,       ///< A handle. The kernel works on the variable's own memory, under its lock.
  Overwritten,  ///< A handle. An AssignVariableOp after the launch gives the variable a result.
};

struct Parameter {
  Passing passing = Passing::Tensor;
  /// Of the tensor, or of the variable's value.
  DataType type = DataType::Invalid;
  /// The result of the prepared function that is the variable's new value.
  std::optional<int> result;
  /// Whether it is gathered from or scattered to, after which TensorFlow copies it on each read.
  bool isSparse = false;
  /// Whether an assignment may not change its shape.
  bool keepsShape = false;
};

struct LaunchPlan {
  bool writesVariables() const;

  Prepared prepared;
  /// One for each argument.
  std::vector<Parameter> parameters;
  /// The cluster's own results, which come before the values of variables.
  int resultCount = 0;
};

Result<LaunchPlan> planLaunch(const Function& cluster, const Library& library);

}  // namespace meshwright::tf
