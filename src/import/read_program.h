#pragma once

#include <optional>
#include <string_view>

#include "import/source_program.h"
#include "import/stored_literal.h"

namespace meshwright {

/// Reads a source of any format, which starts on `firstLine` of its file. Fills `literals`, if
/// that is not null. On failure it emits a diagnostic and returns nothing.
std::optional<SourceProgram> readProgram(std::string_view source, StringRef fileName,
                                         unsigned firstLine, mlir::MLIRContext& context,
                                         StoredLiterals* literals = nullptr);

}  // namespace meshwright
