#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/shape.h"
#include "support/source_line.h"

namespace meshwright {

/// What a profile says about a step. No run reads it.
struct StepNote {
  std::string kind;
  std::vector<std::string> ops;
  std::vector<Shape> inputs, results;
  SourceLine source;
  /// The arithmetic that the result needs. One of `f64` counts twice in `laneOperations`, since
  /// half as many fit a vector.
  int64_t operations = 0, laneOperations = 0;
  /// What it must read and write at the least.
  int64_t bytes = 0;
};

}  // namespace meshwright
