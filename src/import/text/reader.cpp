#include "import/text/reader.h"

#include "import/text/op_parser.h"

namespace meshwright {

std::optional<SourceProgram> readStablehloText(std::string_view source, StringRef fileName,
                                               unsigned firstLine, mlir::MLIRContext& context,
                                               StoredLiterals* literals) {
  text::Scanner in(source, mlir::StringAttr::get(&context, fileName), firstLine);
  text::OpParser parser(in, context);
  SourceProgram program = parser.readFile();
  if (literals) *literals = parser.literals();
  if (!in.ok()) return std::nullopt;
  return program;
}

}  // namespace meshwright
