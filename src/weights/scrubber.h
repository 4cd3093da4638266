// Decides which tensors of a model are weights, and makes up others in their place.
#pragma once

#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <mlir/IR/MLIRContext.h>

#include "support/shape.h"
#include "weights/value_flow.h"

namespace meshwright {

struct ScrubReport {
  struct Item {
    std::string name;
    /// Its type and first elements, where it has them.
    std::string content;
    std::string reason;
  };

  int64_t replacedTensors = 0, replacedElements = 0;
  /// What the output still has of the original's values, and the files that it lacks.
  std::vector<Item> kept, dropped;
};

/// A new value tells of the old only whether its elements had one sign, their size to within a
/// factor of two, and where any were not finite. Of integers, it tells the range.
class Scrubber {
 public:
  explicit Scrubber(uint64_t seed) : generator_(seed) {}

  /// `bytes` hold all elements, or one that they all equal. These return as many bytes, or nothing
  /// if the tensor is to stay.
  std::optional<std::string> scrubConstant(const std::string& name, const Shape& shape,
                                           std::string_view bytes, Roles roles);
  /// For a tensor that was stored apart from the program, whose roles are not known.
  std::optional<std::string> scrubVariable(const std::string& name, const Shape& shape,
                                           std::string_view bytes);

  ScrubReport report;

 private:
  /// An empty `whyKept` has it replaced.
  std::optional<std::string> settle(const std::string& name, const Shape& shape,
                                    std::vector<double> numbers, std::string_view whyKept);
  void redrawFloats(std::vector<double>& numbers);
  void redrawIntegers(std::vector<double>& numbers);
  /// From 0 up to 1, and the same with every standard library.
  double uniform() { return static_cast<double>(generator_() >> 11) * 0x1p-53; }

  std::mt19937_64 generator_;
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
};

}  // namespace meshwright
