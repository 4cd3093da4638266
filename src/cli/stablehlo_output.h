// What `export` and `quantize` write: a program, and perhaps a file of its weights.
#pragma once

#include "arrays/array_file.h"
#include "cli/command_line.h"
#include "cli/output_set.h"
#include "export/export.h"

namespace meshwright::cli {

class StablehloOutput {
 public:
  static Flag outputFlag();
  /// Adds the others that `prepare` reads.
  static std::vector<Flag> withFlags(std::vector<Flag> flags);

  /// `otherwise` is the form if neither a flag nor the name asks for one. `weightsExtension` is
  /// that of the weights' file if no flag names it, and is empty if there are to be no weights.
  static Result<StablehloOutput> prepare(const Invocation& invocation,
                                         std::vector<std::string> inputs, StablehloForm otherwise,
                                         std::string_view weightsExtension);

  /// Says what it wrote, and returns the size of it all. `weights` are in `sortAsRead`'s order.
  Result<int64_t> write(std::string_view program, std::span<const HostArray> weights);

  StablehloForm form() const { return form_; }
  ArrayFormat weightsFormat() const { return weightsFormat_; }

 private:
  explicit StablehloOutput(OutputSet files) : files_(std::move(files)) {}

  OutputSet files_;
  std::string programPath_, weightsPath_;
  AtomicFile *program_ = nullptr, *weights_ = nullptr;
  StablehloForm form_ = StablehloForm::Text;
  ArrayFormat weightsFormat_ = ArrayFormat::Npz;
};

}  // namespace meshwright::cli
