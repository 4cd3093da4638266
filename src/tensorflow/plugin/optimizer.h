// The plugin as one of TensorFlow's graph optimizers.
#pragma once

#include "tensorflow/plugin/c_api.h"

namespace meshwright::tf {

void describeOptimizer(c::OptimizerRegistration& registration);

/// Fails if another library in the process offers an optimizer for the CPU. TensorFlow takes one,
/// and aborts on the second.
Status checkNoOtherOptimizer();

}  // namespace meshwright::tf
