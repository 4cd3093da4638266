#include <iostream>

#include "cli/commands.h"
#include "cli/program_file.h"
#include "cli/stablehlo_output.h"
#include "driver/compile_module.h"
#include "explain/table.h"
#include "tensorflow/model/lower_model.h"

namespace meshwright::cli {
namespace {

/// Returns the variables' values, and puts the variables in the order in which those are read back.
Result<std::vector<HostArray>> takeValues(tf::Model& model, ArrayFormat format) {
  std::vector<HostArray> values;
  std::map<std::string, std::pair<tf::Model::Variable, tf::NodeId>> byName;
  const auto nodes = llvm::drop_begin(model.function.arguments, model.inputs.size());
  for (auto [variable, node] : llvm::zip_equal(model.variables, nodes)) {
    Result<HostArray> value = HostArray::copyOf(*variable.value.shape(), *variable.value.bytes);
    if (!value.ok()) return value.status();
    value->name = variable.name;
    values.push_back(*std::move(value));
    byName[variable.name] = {variable, node};
  }
  sortAsRead(format, values);
  for (auto [variable, node, value] : llvm::zip_equal(model.variables, nodes, values))
    std::tie(variable, node) = byName[value.name];
  return values;
}

/// Marks the variables and results of `main`, and returns a table of its arguments.
std::string labelInterface(FuncOp main, const tf::Model& model, ArrayRef<int> updatedVariables) {
  mlir::Builder builder(main);
  const size_t inputs = model.inputs.size(), outputs = model.outputs.size();
  for (auto [position, name] : llvm::enumerate(model.outputs))
    main.setResultAttr(position, "jax.result_info", builder.getStringAttr(name));
  explanation::Table table({">argument", "type", "input", "variable", "updated by"});
  const auto addRow = [&](size_t position, const std::string& input, const std::string& variable,
                          const std::string& result) {
    table.add({std::to_string(position), toShape(main.getArgumentTypes()[position]).toString(),
               input, variable, result});
  };
  for (auto [position, input] : llvm::enumerate(model.inputs)) addRow(position, input.name, "", "");
  for (auto [number, variable] : llvm::enumerate(model.variables)) {
    const size_t position = inputs + number;
    main.setArgAttr(position, "tf.resource_name", builder.getStringAttr(variable.name));
    const size_t update = llvm::find(updatedVariables, number) - updatedVariables.begin();
    const bool isUpdated = update < updatedVariables.size();
    if (isUpdated)
      main.setArgAttr(position, "tf.aliasing_output", builder.getI32IntegerAttr(outputs + update));
    addRow(position, "", variable.name,
           isUpdated ? "result " + std::to_string(outputs + update) : "");
  }
  return table.toString(SIZE_MAX);
}

Status exportModel(const Invocation& invocation, const ProgramFile& file, const Recipe& recipe) {
  Result<tf::Model> model = tf::decodeModel(recipe.source);
  if (!model.ok()) return file.advise(model.status());
  Result<StablehloOutput> output = StablehloOutput::prepare(
      invocation, file.files, StablehloForm::Text, model->variables.empty() ? "" : ".npz");
  if (!output.ok()) return output.status();
  const Result<std::vector<HostArray>> values = takeValues(*model, output->weightsFormat());
  if (!values.ok()) return values.status();

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<MwDialect, mlir::func::FuncDialect>();
  const Result<tf::LoweredModel> lowered =
      tf::lowerModel(*model, recipe.options.argumentShapes, tf::VariablesAs::Arguments, context);
  if (!lowered.ok()) return file.advise(lowered.status());
  mlir::ModuleOp module = *lowered->module;
  const std::string arguments =
      labelInterface(module.lookupSymbol<FuncOp>("main"), *model, lowered->updatedVariables);
  const Result<std::string> program = exportStablehlo(module, output->form());
  if (!program.ok()) return file.advise(program.status());
  Status status = output->write(*program, *values).status();
  if (status.ok()) std::cout << arguments;
  return status;
}

Status exportProgram(const Invocation& invocation) {
  if (invocation.operands.size() != 1) return usageError(exportCommand(), "name one model");
  if (!invocation.has(StablehloOutput::outputFlag()))
    return usageError(exportCommand(), "say where to save it, as in -o model.mlir");
  const Result<ProgramFile> file = ProgramFile::read(invocation);
  if (!file.ok()) return file.status();
  const Result<Recipe> recipe = Recipe::from(file->contents.view, file->options, {});
  if (!recipe.ok()) return file->advise(recipe.status());
  if (tf::isEncodedModel(recipe->source)) return exportModel(invocation, *file, *recipe);

  Result<StablehloOutput> output =
      StablehloOutput::prepare(invocation, file->files, StablehloForm::Text, "");
  if (!output.ok()) return output.status();
  std::string program;
  const Status status =
      withImportedModule(recipe->source, recipe->options, [&](mlir::ModuleOp module) {
        Result<std::string> exported = exportStablehlo(module, output->form());
        if (exported.ok()) program = std::move(*exported);
        return exported.status();
      });
  return status.ok() ? output->write(program, {}).status() : file->advise(status);
}

}  // namespace

Command exportCommand() {
  return {.name = "export",
          .summary = "Write a model as StableHLO that JAX can load",
          .usage = "MODEL -o FILE [OPTIONS]",
          .description = R"(
MODEL is a SavedModel, a GraphDef, or any program for one device. The output is
text, or bytecode if its name ends in .mlirbc or .bc.

A model's variables become arguments, after its inputs, and their values go to
an array file. The new values of those that it writes follow its outputs.

Examples:
  meshwright export saved_model --shape 'f32[8,224,224,3]' -o model.mlir
  meshwright run model.mlir x.npy model.weights.npz
)",
          .flags = withModelFlags(StablehloOutput::withFlags({shapeFlag()})),
          .run = exportProgram};
}

}  // namespace meshwright::cli
