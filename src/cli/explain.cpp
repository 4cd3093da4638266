#include "explain/explain.h"

#include <iostream>

#include "cli/commands.h"
#include "cli/program_file.h"
#include "cli/progress.h"
#include "explain/render.h"

namespace meshwright::cli {
namespace {

Flag jsonFlag() { return {"json", 0, "", "Prints the whole report as JSON"}; }
Flag htmlFlag() {
  return {"html", 0, "", "Prints the report as a web page that needs no other file"};
}
Flag allFlag() { return {"all", 0, "", "Prints every row of the tables, not just the largest"}; }

Result<Report> reportOn(const Invocation& invocation) {
  const Result<ProgramFile> file = ProgramFile::read(invocation);
  if (!file.ok()) return file.status();
  const Activity activity("compiling");
  const Result<Recipe> recipe = Recipe::from(file->contents.view, file->options, file->sharding);
  if (!recipe.ok()) return file->advise(recipe.status());
  const Result<CompileOptions> options = recipe->resolve();
  if (!options.ok()) return file->advise(options.status());
  Result<Report> report = explain(recipe->source, *options);
  if (!report.ok()) return file->advise(report.status());
  return report;
}

Status printReport(const Invocation& invocation) {
  if (invocation.operands.size() == 2 && invocation.has(htmlFlag()))
    return usageError(explainCommand(), "name one program; to save the page, write --html > FILE");
  if (invocation.operands.size() != 1) return usageError(explainCommand(), "name one program");
  if (invocation.has(jsonFlag()) && invocation.has(htmlFlag()))
    return usageError(explainCommand(), "give --json or --html, not both");
  const Result<Report> report = reportOn(invocation);
  if (!report.ok()) return report.status();
  std::cout << (invocation.has(jsonFlag())   ? toJson(*report)
                : invocation.has(htmlFlag()) ? toHtmlPage(*report)
                                             : toText(*report, invocation.has(allFlag())));
  return {};
}

}  // namespace

Command explainCommand() {
  return {.name = "explain",
          .summary = "Show a program's collectives, layouts, kernels and memory",
          .usage = "PROGRAM [OPTIONS]",
          .description = R"(
Shows what the compiler decides: each collective with its bytes, source line and
reason, how arrays lie on the mesh, the kernels, and a device's peak memory.
Nothing is run or allocated, so the mesh and the arrays may have any size.

Examples:
  meshwright explain model.mlir
  meshwright explain model.mlir --html > model.html
  meshwright explain model.mlir --mesh x=32,y=32 --layout 0=x,- --layout 1=-,y
)",
          .flags = withModelFlags(
              {jsonFlag(), htmlFlag(), allFlag(), meshFlag(), layoutFlag(), shapeFlag()}),
          .run = printReport};
}

}  // namespace meshwright::cli
