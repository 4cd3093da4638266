// A cluster, compiled for one set of shapes and compile-time values.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "driver/runner.h"
#include "tensorflow/plugin/configuration.h"
#include "tensorflow/plugin/launch_op.h"

namespace meshwright::tf {

struct Operand {
  /// For example `f32[2,3]`, or `i32[2] = [4, -1]`.
  std::string toString() const;
  bool operator==(const Operand&) const = default;

  Shape shape;
  /// Present if compiling needs it.
  std::optional<Tensor> value;
};

/// One operand for each argument of a cluster.
using Signature = std::vector<Operand>;

struct Specialization {
  /// A `Locked` variable is the donor of its own new value or of none, and keeps its shape.
  std::shared_ptr<const Program> program;
  /// As in `Lowered`. A run that meets a fault leaves variables as they were.
  std::vector<std::string> faults;
  std::shared_ptr<Runner> runner;
  std::shared_ptr<MemoryBudget> budget;
};

Result<Specialization> specialize(const LaunchPlan& plan, const Signature& signature,
                                  const Configuration& configuration);

}  // namespace meshwright::tf
