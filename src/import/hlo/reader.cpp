#include "import/hlo/reader.h"

#include "import/hlo/literals.h"
#include "import/hlo/parser.h"
#include "import/hlo/translation.h"

namespace meshwright {
namespace {

void findLiterals(hlo::SourceFile& file, hlo::Scanner& in, const hlo::ValueShape& shape,
                  StoredLiterals& literals) {
  if (shape.isTuple()) {
    const hlo::ValueShape* member = shape.members.data();
    return in.list("(", ")", [&] {
      if (member == shape.members.data() + shape.members.size()) return in.expected("')'");
      findLiterals(file, in, *member++, literals);
    });
  }
  const StringRef start = in.rest();
  auto type = cast<RankedTensorType>(hlo::leafTypesOf(file, shape).front());
  if (mlir::DenseElementsAttr elements = hlo::parseLiteral(in, type)) {
    literals.push_back({elements, StoredLiteral::Spelling::Hlo,
                        static_cast<size_t>(start.data() - file.text().data()),
                        in.since(start).size()});
  }
}

/// Goes through all computations, since one that nothing calls is in the file too.
void findLiterals(hlo::SourceFile& file, const hlo::Module& module, StoredLiterals& literals) {
  for (const hlo::Computation& computation : module.computations) {
    for (const hlo::Instruction& instruction : computation.instructions) {
      hlo::Scanner in(file, instruction.literal);
      if (instruction.opcode == "constant" && !in.sees("{...}"))
        findLiterals(file, in, instruction.shape, literals);
    }
  }
}

}  // namespace

bool isHloText(std::string_view source) {
  StringRef text = source;
  text.consume_front(hlo::kByteOrderMark);
  text = hlo::skipSpace(text);
  return text.starts_with("HloModule") || text.starts_with("ENTRY");
}

std::optional<SourceProgram> readHloText(std::string_view source, StringRef fileName,
                                         mlir::MLIRContext& context, StoredLiterals* literals) {
  hlo::SourceFile file(source, fileName, context);
  std::optional<hlo::Module> module = hlo::parseModule(file);
  if (module && literals) findLiterals(file, *module, *literals);
  return module && file.ok() ? hlo::translateModule(file, *module) : std::nullopt;
}

}  // namespace meshwright
