#include "cli/commands.h"
#include "cli/program_file.h"
#include "cli/progress.h"

namespace meshwright::cli {
namespace {

Flag outputFlag() { return {"output", 'o', "FILE", "Where to save the executable"}; }

Status compileAndSave(const Invocation& invocation) {
  if (invocation.operands.size() != 1) return usageError(compileCommand(), "name one program");
  if (!invocation.has(outputFlag())) {
    return usageError(compileCommand(), "say where to save it, as in -o model.mwx");
  }
  const Result<ProgramFile> source = ProgramFile::read(invocation);
  if (!source.ok()) return source.status();
  const auto file = createOutput(invocation.valuesOf(outputFlag()).front(), source->files);
  if (!file.ok()) return file.status();
  const Result<PortableProgram> program = source->load();
  if (!program.ok()) return program.status();
  const Activity activity("saving");
  program->save(**file);
  return (*file)->commit();
}

}  // namespace

Command compileCommand() {
  return {.name = "compile",
          .summary = "Save an executable that runs without compiling",
          .usage = "PROGRAM -o FILE [OPTIONS]",
          .description = R"(
Saves an executable for 'meshwright run' and the C++ API. It holds machine code
for this processor and thread count. It also holds the source, mesh and layouts,
which any other machine or later release compiles as it loads.

Examples:
  meshwright compile model.mlir -o model.mwx
  meshwright compile saved_model --shape 'f32[8,224,224,3]' -o model.mwx
)",
          .flags = withModelFlags({outputFlag(), shapeFlag(), meshFlag(), layoutFlag()}),
          .run = compileAndSave};
}

}  // namespace meshwright::cli
