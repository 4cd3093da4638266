// Reads StableHLO text in its pretty and generic forms, with CHLO, Shardy and `check` ops.
//
// MLIR's own parser needs the dialects' code to read their pretty forms, and recurses as deeply as
// its input nests. This one bounds its depth, and builds no op that is only to be thrown away.
#pragma once

#include <optional>
#include <string_view>

#include "import/source_program.h"
#include "import/stored_literal.h"

namespace meshwright {

/// Each op's location is its place in `source`, which starts on `firstLine` of its file. On
/// failure, emits a diagnostic.
std::optional<SourceProgram> readStablehloText(std::string_view source, StringRef fileName,
                                               unsigned firstLine, mlir::MLIRContext& context,
                                               StoredLiterals* literals = nullptr);

}  // namespace meshwright
