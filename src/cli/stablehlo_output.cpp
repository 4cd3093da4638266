#include "cli/stablehlo_output.h"

#include <iostream>

#include "support/binary.h"
#include "support/byte_size.h"

namespace meshwright::cli {
namespace {

Flag formatFlag() { return {"format", 0, "FORM", "Either text or bytecode"}; }

Flag weightsOutputFlag() {
  return {"weights-output", 0, "FILE",
          "The .npz or .safetensors file for weights that are arguments; by default, one beside "
          "the program, such as model.weights.npz"};
}

Result<StablehloForm> chooseForm(const Invocation& invocation, const std::filesystem::path& path,
                                 StablehloForm otherwise) {
  if (!invocation.has(formatFlag())) {
    const bool isBinary = path.extension() == ".mlirbc" || path.extension() == ".bc";
    return isBinary ? StablehloForm::Bytecode : otherwise;
  }
  const std::string& name = invocation.valuesOf(formatFlag()).front();
  if (name == "text") return StablehloForm::Text;
  if (name == "bytecode") return StablehloForm::Bytecode;
  return Status(StatusCode::InvalidArgument, "--format is text or bytecode, not " + quote(name));
}

}  // namespace

Flag StablehloOutput::outputFlag() { return {"output", 'o', "FILE", "Where to save the program"}; }

std::vector<Flag> StablehloOutput::withFlags(std::vector<Flag> flags) {
  flags.insert(flags.begin(), {outputFlag(), formatFlag(), weightsOutputFlag()});
  return flags;
}

Result<StablehloOutput> StablehloOutput::prepare(const Invocation& invocation,
                                                 std::vector<std::string> inputs,
                                                 StablehloForm otherwise,
                                                 std::string_view weightsExtension) {
  StablehloOutput output({invocation.operands.front(), std::move(inputs)});
  output.programPath_ = invocation.valuesOf(outputFlag()).front();
  const Result<StablehloForm> form = chooseForm(invocation, output.programPath_, otherwise);
  if (!form.ok()) return form.status();
  output.form_ = *form;
  const Result<AtomicFile*> program = output.files_.add(output.programPath_);
  if (!program.ok()) return program.status();
  output.program_ = *program;

  const bool isNamed = invocation.has(weightsOutputFlag());
  if (weightsExtension.empty() && !isNamed) return output;
  output.weightsPath_ = isNamed ? invocation.valuesOf(weightsOutputFlag()).front()
                                : std::filesystem::path(output.programPath_)
                                      .replace_extension(".weights")
                                      .concat(weightsExtension)
                                      .string();
  const Result<ArrayFormat> format = arrayFormatOf(output.weightsPath_);
  if (!format.ok()) return format.status();
  output.weightsFormat_ = *format;
  const Result<AtomicFile*> weights = output.files_.add(output.weightsPath_);
  if (!weights.ok()) return weights.status();
  output.weights_ = *weights;
  return output;
}

Result<int64_t> StablehloOutput::write(std::string_view program,
                                       std::span<const HostArray> weights) {
  program_->write(program);
  int64_t weightBytes = 0;
  if (weights_) {
    std::vector<Shape> shapes;
    for (const HostArray& array : weights) shapes.push_back(array.shape);
    if (Status status = checkCanHold(weightsFormat_, shapes); !status.ok())
      return within(weightsPath_, status);
    writeArrayFile(weightsFormat_, weights, [&](std::string_view piece) {
      weights_->write(piece);
      weightBytes += std::ssize(piece);
    });
  }
  if (Status status = files_.commit(); !status.ok()) return status;
  std::cout << "wrote " << programPath_ << ": StableHLO "
            << (form_ == StablehloForm::Text ? "text, " : "bytecode, ")
            << formatBytes(std::ssize(program)) << "\n";
  if (weights_) {
    std::cout << "wrote " << weightsPath_ << ": " << weights.size()
              << (weights.size() == 1 ? " array, " : " arrays, ") << formatBytes(weightBytes)
              << "\n";
  }
  return std::ssize(program) + weightBytes;
}

}  // namespace meshwright::cli
