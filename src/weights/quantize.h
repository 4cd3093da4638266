// Stores the weights of a program as 8-bit integers.
#pragma once

#include <string>
#include <vector>

#include "ir/ops.h"
#include "support/status.h"
#include "weights/numbers.h"

namespace meshwright {

struct WeightReport {
  /// The name of its array or variable, or else its place in the source.
  std::string name;
  Shape shape;
  /// The dimensions along which its scale varies.
  Dimensions channels;
  Deviation error;
  /// Empty if it was quantized.
  std::string whyKept;
};

struct QuantizationReport {
  int64_t foldedOps = 0;
  std::vector<WeightReport> weights;
};

/// Folds scales and shifts, and then replaces each fixed weight of a dot, convolution or lookup:
///
///   w  ->  convert(round(w / scale)) * broadcast(scale),  scale = max(|w|) / 127 in each channel
///
/// Users keep their attributes. Those of floats narrower than `f32` come to compute in `f32`. A
/// table that is both looked up and multiplied by has the channels of the lookup.
Result<QuantizationReport> quantizeWeights(FuncOp function);

}  // namespace meshwright
