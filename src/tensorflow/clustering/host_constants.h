// Keeps in host memory the arguments whose values are needed to compile a must-compile call.
#pragma once

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// Lists their positions in the call's `_input_hostmem`, which TensorFlow's executor honours.
void forceConstantsOnHost(Module& module);

}  // namespace meshwright::tf
