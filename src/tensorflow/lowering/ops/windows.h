// How the window of a convolution or a pooling slides over a tensor.
#pragma once

#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {

/// Each list has an entry for every axis of the tensor, including batch and channels.
struct Windows {
  Dimensions sizes, strides, dilations;
  /// The padding before the first element.
  Dimensions low;
  /// How many places the window takes.
  Dimensions positions;

  /// The distance from the window's first element to its last.
  int64_t reachAlong(int64_t axis) const { return (sizes[axis] - 1) * dilations[axis]; }
};

/// A list of integers that the node must have, or that is all ones if `ones` is given.
Dimensions listAttribute(NodeLowering& op, std::string_view name, std::optional<int64_t> ones = {});

/// Places the windows as the attributes `padding` and `explicit_paddings` say.
Windows slideWindows(NodeLowering& op, ArrayRef<int64_t> shape, Dimensions sizes,
                     Dimensions strides, Dimensions dilations);

}  // namespace meshwright::tf
