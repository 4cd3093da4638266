// Functions that `mw` lacks, spelled so that they keep the exactness that callers rely on.
#pragma once

#include "ir/formula.h"

namespace meshwright {

/// `a * b + c` for floats, rounded once.
Value fusedMultiplyAdd(TensorBuilder& build, Value a, Value b, Value c);

/// For floats. Both are exact at powers of two.
Value exponentialBase2(TensorBuilder& build, Value x);
Value logarithmBase2(TensorBuilder& build, Value x);

}  // namespace meshwright
