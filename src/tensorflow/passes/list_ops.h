// The ops that lists are decomposed into.
#pragma once

#include <string_view>

namespace meshwright::tf {

/// Whether `prepare` replaces this TensorList, Stack or TensorArray op.
bool isDecomposedListOp(std::string_view op);

}  // namespace meshwright::tf
