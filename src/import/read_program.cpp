#include "import/read_program.h"

#include "import/bytecode/reader.h"
#include "import/hlo/reader.h"
#include "import/text/reader.h"

namespace meshwright {

std::optional<SourceProgram> readProgram(std::string_view source, StringRef fileName,
                                         unsigned firstLine, mlir::MLIRContext& context,
                                         StoredLiterals* literals) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (isBytecode(source)) return readBytecode(source, context, literals);
  const size_t skipped = source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  source.remove_prefix(skipped);
  // Both scanners end lines and comments at a line feed.
  std::string converted;
  if (source.find('\n') == std::string_view::npos) {
    source = converted = source;
    std::ranges::replace(converted, '\r', '\n');
  }
  std::optional<SourceProgram> program =
      isHloText(source) ? readHloText(source, fileName, context, literals)
                        : readStablehloText(source, fileName, firstLine, context, literals);
  if (literals) {
    for (StoredLiteral& literal : *literals) literal.offset += skipped;
  }
  return program;
}

}  // namespace meshwright
