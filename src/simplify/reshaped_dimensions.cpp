#include "simplify/reshaped_dimensions.h"

#include "simplify/matching.h"

namespace meshwright {

std::optional<Dimensions> reshapedDimensions(ArrayRef<int64_t> from, ArrayRef<int64_t> dimensions,
                                             ArrayRef<int64_t> to) {
  // A dimension covers the strides from its own up to that of the one before it.
  const Dimensions fromStrides = rowMajorStrides(from), toStrides = rowMajorStrides(to);
  Dimensions reshaped;
  for (int64_t made : longDimensionsOf(to)) {
    bool chosen = false, other = false;
    for (int64_t d : longDimensionsOf(from)) {
      if (fromStrides[d] < toStrides[made] * to[made] && toStrides[made] < fromStrides[d] * from[d])
        (llvm::is_contained(dimensions, d) ? chosen : other) = true;
    }
    if (chosen && other) return std::nullopt;
    if (chosen) reshaped.push_back(made);
  }
  return reshaped;
}

}  // namespace meshwright
