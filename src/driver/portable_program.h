#pragma once

#include <span>

#include "codegen/object_code.h"
#include "driver/program_runner.h"
#include "driver/recipe.h"
#include "support/files.h"
#include "support/settings.h"

namespace meshwright {

/// The options that `settings` ask for, on this machine.
CompileOptions toCompileOptions(const Settings& settings);

/// A compiled program together with its source, so that it can be saved for any machine.
class PortableProgram {
 public:
  /// `contents` is a source of any format, or a saved executable. Fails if the options have
  /// argument shapes that the program does not take.
  static Result<PortableProgram> load(std::string_view contents, const CompileOptions& options,
                                      const ShardingText& sharding = {});

  /// Leaves the commit to the caller.
  void save(AtomicFile& file) const;

  /// Runs `runner`, which is for `program()`. A TensorFlow model fails where TensorFlow would, as
  /// on an index that is out of range.
  Status run(ProgramRunner& runner, std::span<const void* const> arguments,
             std::span<void* const> results, std::span<FiledArray* const> filed = {}) const;

  const Program& program() const { return *program_; }
  /// These are whole arrays, however many devices share them.
  std::vector<Shape> arguments() const;
  std::vector<Shape> results() const;
  /// Empty unless the source gives them.
  const std::vector<std::string>& resultNames() const { return resultNames_; }
  std::string_view source() const { return source_; }
  /// Empty unless it came from a saved executable whose machine code could not be used.
  const std::string& whyRecompiled() const { return whyRecompiled_; }

 private:
  Status compileSource(const Recipe& recipe);
  Status adoptNative(const Recipe& recipe);
  Status checkArguments(std::span<const Shape> shapes) const;
  /// Whether the program has a last result that `CompileOptions::detectFaults` added.
  bool reportsFaults() const;

  std::string source_, sourceName_, whyRecompiled_;
  std::vector<std::string> resultNames_;
  ShardingText sharding_;
  std::shared_ptr<const Program> program_;
  ObjectCode code_;
};

}  // namespace meshwright
