#pragma once

#include <optional>
#include <string_view>

#include "import/source_program.h"
#include "import/stored_literal.h"

namespace meshwright {

/// Whether `source` starts as XLA's HLO text does.
bool isHloText(std::string_view source);

/// Reads a module in HLO text. On failure it emits a diagnostic and returns nothing.
std::optional<SourceProgram> readHloText(std::string_view source, StringRef fileName,
                                         mlir::MLIRContext& context,
                                         StoredLiterals* literals = nullptr);

}  // namespace meshwright
