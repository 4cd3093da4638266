#pragma once

#include <optional>

#include "ir/types.h"

namespace meshwright {

/// The dimensions of `to` that a reshape makes out of `dimensions` of `from`, unless it merges one
/// of those with another. Both lists increase, and the result leaves out any of size 1.
///
///   from = 3x3x8x2, dimensions = {2, 3}, to = 3x3x1x16  ->  {3}
std::optional<Dimensions> reshapedDimensions(ArrayRef<int64_t> from, ArrayRef<int64_t> dimensions,
                                             ArrayRef<int64_t> to);

}  // namespace meshwright
