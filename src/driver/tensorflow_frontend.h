// TensorFlow models as sources of the compiler; see `tensorflow/model/model.h`.
#pragma once

#include <cstdint>
#include <string_view>

#include "driver/compile.h"

namespace meshwright {

/// Null unless `source` is an encoded model.
const Frontend* tensorFlowFrontendFor(std::string_view source);

/// What TensorFlow would have raised, given the last result of a run of the model in `source`.
Status describeFault(std::string_view source, std::vector<Shape> arguments, int32_t fault);

}  // namespace meshwright
