#include "driver/boundary.h"

#include "driver/diagnostics.h"
#include "import/read_program.h"

namespace meshwright {
namespace {

constexpr llvm::StringLiteral kMemoryKindMark = "mhlo.memory_kind";
constexpr llvm::StringLiteral kLayoutMark = "mhlo.layout_mode";

std::vector<Boundary::Array> arraysOf(mlir::ArrayAttr allMarks) {
  std::vector<Boundary::Array> arrays;
  for (mlir::Attribute each : allMarks ? allMarks.getValue() : ArrayRef<mlir::Attribute>()) {
    auto marks = dyn_cast<mlir::DictionaryAttr>(each);
    auto textOf = [&](StringRef name) {
      auto text = marks ? marks.getAs<mlir::StringAttr>(name) : nullptr;
      return text && text != "default" && text != "auto" ? text.str() : "";
    };
    arrays.push_back({textOf(kMemoryKindMark), textOf(kLayoutMark)});
  }
  return arrays;
}

}  // namespace

Result<Boundary> readBoundary(std::string_view source) {
  // Most programs ask for nothing, and are spared a second reading.
  if (!StringRef(source).contains("pinned_host") && !StringRef(source).contains(kLayoutMark))
    return Boundary();
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  const FirstError error(context);
  const std::optional<SourceProgram> program = readProgram(source, "", /*firstLine=*/1, context);
  if (!program) return error.toStatus(StatusCode::InvalidArgument);
  const auto main = program->functions.find("main");
  if (main == program->functions.end()) return Boundary();
  return Boundary{arraysOf(main->second.argumentMarks), arraysOf(main->second.resultMarks)};
}

}  // namespace meshwright
