// Reads portable StableHLO: MLIR bytecode holding the `vhlo` dialect, and Shardy's `sdy`.
//
// MLIR's own reader trusts the counts and references in a file, and a corrupt one can make it abort
// the process. This one checks each of them, and builds no op that is only to be thrown away.
#pragma once

#include <optional>
#include <string_view>

#include "import/source_program.h"
#include "import/stored_literal.h"

namespace meshwright {

bool isBytecode(std::string_view bytes);

/// On failure, emits a diagnostic that gives the byte offset.
std::optional<SourceProgram> readBytecode(std::string_view bytes, mlir::MLIRContext& context,
                                          StoredLiterals* literals = nullptr);

}  // namespace meshwright
