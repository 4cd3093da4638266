#include "import/import.h"

#include "import/lowering/program_lowering.h"
#include "import/read_program.h"
#include "import/sharding/manual_outlining.h"

namespace meshwright {

mlir::OwningOpRef<mlir::ModuleOp> importProgram(std::string_view source, mlir::MLIRContext& context,
                                                const ImportOptions& options) {
  context.loadDialect<MwDialect, mlir::func::FuncDialect>();
  std::optional<SourceProgram> program =
      readProgram(source, options.fileName, options.firstLine, context);
  if (!program) return nullptr;
  const sharding::Survey survey = sharding::survey(*program);
  if (survey.partitions > 1 && failed(sharding::outlineManualCode(*program))) return nullptr;
  return lowerProgram(*program, survey, options, context);
}

}  // namespace meshwright
