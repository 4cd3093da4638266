#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "weights/scrubber.h"

namespace meshwright {

/// A copy of StableHLO or HLO in which only the elements of constants differ. It need not compile,
/// so a program that shows a bug still does. On failure it emits a diagnostic and returns nothing.
std::optional<std::string> scrubProgram(std::string_view source, const std::string& fileName,
                                        Scrubber& scrubber, mlir::MLIRContext& context);

}  // namespace meshwright
