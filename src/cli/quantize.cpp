#include "weights/quantize.h"

#include <iostream>

#include <llvm/ADT/StringExtras.h>

#include "cli/commands.h"
#include "cli/inputs.h"
#include "cli/program_file.h"
#include "cli/progress.h"
#include "cli/stablehlo_output.h"
#include "cli/weight_arguments.h"
#include "driver/compile_module.h"
#include "driver/program_runner.h"
#include "explain/table.h"
#include "import/bytecode/reader.h"
#include "support/byte_size.h"
#include "tensorflow/model/model.h"

namespace meshwright::cli {
namespace {

using Numbers = std::vector<double>;

Flag inputFlag() {
  return {"input", 'i', "INPUT", "The same as an INPUT after the model", /*repeats=*/true};
}

std::string percent(double share) { return withDigits(3, 100 * share) + "%"; }

Result<std::vector<Numbers>> runOn(const Inputs& inputs, mlir::ModuleOp module,
                                   const CompileOptions& options) {
  const mlir::OwningOpRef<mlir::ModuleOp> copy = module.clone();
  const Result<std::shared_ptr<const Program>> program = compileModule(*copy, options);
  if (!program.ok()) return program.status();
  if (Status status = inputs.checkAgainst((*program)->arguments); !status.ok()) return status;
  std::vector<std::vector<std::byte>> results;
  std::vector<void*> addresses;
  for (const Shape& shape : (*program)->results)
    addresses.push_back(results.emplace_back(shape.bytes()).data());
  ProgramRunner runner(**program, std::nullopt, Denormals::Flush);
  if (Status status = runner.run(inputs.addresses(), addresses); !status.ok()) return status;
  std::vector<Numbers> numbers;
  for (auto [shape, bytes] : llvm::zip((*program)->results, results))
    numbers.push_back(toNumbers(toMlirType(shape.type, module.getContext()), bytes));
  return numbers;
}

std::string describeWeights(const QuantizationReport& report) {
  explanation::Table table(
      {"weight", "type", "channels", ">largest error", ">relative error", "kept, since"});
  int64_t quantized = 0;
  for (const auto& [name, shape, channels, error, whyKept] : report.weights) {
    if (!whyKept.empty()) {
      table.add({name, shape.toString(), "", "", "", whyKept});
      continue;
    }
    ++quantized;
    const std::string dimensions = llvm::join(llvm::map_range(channels, llvm::itostr), ",");
    table.add({name, shape.toString(), channels.empty() ? "one" : "along " + dimensions,
               withDigits(3, error.largest()), percent(error.relative()), ""});
  }
  return "scales and shifts folded: " + std::to_string(report.foldedOps) +
         "\nweights stored as int8: " + std::to_string(quantized) + "\n" + table.toString(SIZE_MAX);
}

std::string describeResults(FuncOp main, ArrayRef<Numbers> before, ArrayRef<Numbers> after) {
  explanation::Table table({"result", "type", ">largest error", ">relative error", ">changed"});
  for (auto [number, type, exact, actual] : llvm::enumerate(main.getResultTypes(), before, after)) {
    Deviation error;
    for (auto [wanted, given] : llvm::zip(exact, actual)) error.add(wanted, given);
    const bool isDiscrete = cast<RankedTensorType>(type).getElementType().isInteger();
    table.add({std::to_string(number), toShape(type).toString(), withDigits(3, error.largest()),
               isDiscrete ? "" : percent(error.relative()),
               isDiscrete ? percent(error.unequal()) : ""});
  }
  return "on the sample inputs:\n" + table.toString(SIZE_MAX);
}

/// One run of the command, from the imported module to what is written and said.
struct Quantization {
  Status transform(mlir::ModuleOp module) {
    auto main = module.lookupSymbol<FuncOp>("main");
    if (Status status = checkExportable(module); !status.ok()) return status;
    if (Status status = weights.bind(main); !status.ok()) return status;
    Result<std::vector<Numbers>> before = sample(module);
    if (!before.ok()) return before.status();
    const Result<QuantizationReport> done = quantizeWeights(main);
    if (!done.ok()) return done.status();
    const Result<std::vector<Numbers>> after = sample(module);
    if (!after.ok()) return after.status();
    foundWeights = !done->weights.empty();
    report = describeWeights(*done) + (samples ? describeResults(main, *before, *after) : "");

    Result<std::vector<HostArray>> unbound = weights.unbind(main, output.weightsFormat());
    if (!unbound.ok()) return unbound.status();
    arrays = *std::move(unbound);
    Result<std::string> exported = exportStablehlo(module, output.form());
    if (exported.ok()) program = std::move(*exported);
    return exported.status();
  }

  Result<std::vector<Numbers>> sample(mlir::ModuleOp module) const {
    if (!samples) return std::vector<Numbers>();
    return runOn(*samples, module, options);
  }

  const CompileOptions& options;
  /// Null if there are none.
  const Inputs* samples;
  WeightArguments& weights;
  const StablehloOutput& output;

  std::string program, report;
  std::vector<HostArray> arrays;
  bool foundWeights = false;
};

Result<Inputs> readSamples(const Invocation& invocation, const ProgramFile& file) {
  std::span<const std::string> sources = std::span(invocation.operands).subspan(1);
  if (invocation.has(inputFlag())) {
    if (!sources.empty())
      return usageError(quantizeCommand(), "put --input before every input, or before none");
    sources = invocation.valuesOf(inputFlag());
  }
  Result<Inputs> inputs = Inputs::read(sources, /*leaveOnFile=*/false);
  if (!inputs.ok()) return inputs;
  const Result<std::vector<std::string>> names = file.argumentNames();
  if (!names.ok()) return names.status();
  if (Status status = inputs->arrange(*names); !status.ok()) return file.advise(status);
  return inputs;
}

Status quantizeModel(const Invocation& invocation) {
  if (invocation.operands.empty()) return usageError(quantizeCommand(), "name a model");
  if (!invocation.has(StablehloOutput::outputFlag()))
    return usageError(quantizeCommand(), "say where to save it, as in -o small.mlirbc");
  const Result<ProgramFile> file = ProgramFile::read(invocation);
  if (!file.ok()) return file.status();
  const Result<Inputs> samples = readSamples(invocation, *file);
  if (!samples.ok()) return samples.status();
  const bool hasSamples = !samples->files().empty();
  Result<WeightArguments> weights = WeightArguments::read(invocation);
  if (!weights.ok()) return weights.status();
  Result<Recipe> recipe = Recipe::from(file->contents.view, file->options, {});
  if (!recipe.ok()) return file->advise(recipe.status());
  if (hasSamples && recipe->options.argumentShapes.empty())
    recipe->options.argumentShapes = weights->among(samples->shapes());

  std::vector<std::string> inputs = file->files;
  if (!weights->path().empty()) inputs.push_back(weights->path());
  uintmax_t inputBytes = 0;
  for (const std::string& input : inputs) {
    std::error_code error;
    if (const uintmax_t size = std::filesystem::file_size(input, error); !error) inputBytes += size;
  }
  llvm::append_range(inputs, samples->files());
  // Text takes two characters for a byte, which would halve what a binary input gains.
  const bool isBinary = isBytecode(recipe->source) || tf::isEncodedModel(recipe->source);
  Result<StablehloOutput> output = StablehloOutput::prepare(
      invocation, inputs, isBinary ? StablehloForm::Bytecode : StablehloForm::Text,
      weights->extension());
  if (!output.ok()) return output.status();

  Quantization work{recipe->options, hasSamples ? &*samples : nullptr, *weights, *output};
  const Status status =
      withImportedModule(recipe->source, recipe->options, [&](mlir::ModuleOp module) {
        const Activity activity("quantizing");
        return work.transform(module);
      });
  if (!status.ok()) return file->advise(status);
  const Result<int64_t> written = output->write(work.program, work.arrays);
  if (!written.ok()) return written.status();
  if (inputBytes > 0) {
    std::cout << "that is " << percent(static_cast<double>(*written) / inputBytes)
              << " of the original " << formatBytes(inputBytes) << "\n";
  }
  std::cout << work.report;
  if (!work.foundWeights) {
    std::cerr << "note: no product, convolution or lookup has a fixed weight of floats; if the "
                 "weights are arguments, give their values with --weights\n";
  }
  return {};
}

}  // namespace

Command quantizeCommand() {
  return {.name = "quantize",
          .summary = "Store a model's weights as 8-bit integers",
          .usage = "MODEL [INPUT...] -o FILE [OPTIONS]",
          .description = R"(
Folds constant scales and shifts into convolutions and matrix products, stores
their weights and embedding tables as int8 with a scale for each channel, and
reports the error of each. Given sample INPUTs, as for 'meshwright run', it also
reports that of the results.

MODEL is in any format. The output is StableHLO: text if MODEL is text, and
otherwise bytecode. It takes the same inputs. If weights are arguments, they
stay so, and their new values go to an array file.

Examples:
  meshwright quantize saved_model x.npy -o small.mlirbc
  meshwright quantize model.mlir --weights weights.npz -o small.mlir
  meshwright run small.mlir small.weights.npz x.npy
)",
          .flags = withModelFlags(
              StablehloOutput::withFlags({inputFlag(), WeightArguments::fileFlag(),
                                          WeightArguments::positionFlag(), shapeFlag()})),
          .run = quantizeModel};
}

}  // namespace meshwright::cli
