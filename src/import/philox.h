// The Philox generator of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
#pragma once

#include <array>

#include "ir/formula.h"

namespace meshwright {

/// The four `ui32` words of each of `count` consecutive blocks, as vectors. The key and the halves
/// of the first block's counter are `ui64` scalars.
std::array<Value, 4> philoxBlocks(TensorBuilder& build, Value key, Value low, Value high,
                                  int64_t count);

}  // namespace meshwright
