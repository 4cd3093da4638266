// The PROGRAM that several commands take as their first operand.
#pragma once

#include "cli/command_line.h"
#include "driver/portable_program.h"

namespace meshwright::cli {

Flag shapeFlag();
Flag meshFlag();
Flag layoutFlag();
/// Adds those that choose what to take of a TensorFlow model.
std::vector<Flag> withModelFlags(std::vector<Flag> flags);

/// The program's file, and what the flags say about it.
struct ProgramFile {
  static Result<ProgramFile> read(const Invocation& invocation);

  /// Adds to a failure to compile it the file's name, and any flag that would help.
  Status advise(const Status& failure) const;

  /// Empty unless the program names its arguments.
  Result<std::vector<std::string>> argumentNames() const;

  /// `inputShapes` refine a program with dynamic dimensions, unless `--shape` does.
  Result<PortableProgram> load(std::vector<Shape> inputShapes = {}) const;

  /// For a TensorFlow model, what `tf::encodeModel` makes of it.
  SharedBytes contents;
  CompileOptions options;
  ShardingText sharding;
  /// All that were read, which for a SavedModel are several.
  std::vector<std::string> files;
};

/// Whether a file is a GraphDef or holds one.
bool isGraphFile(const std::string& path, std::string_view contents);

/// Starts writing `path`, unless it is one of `inputs`.
Result<std::unique_ptr<AtomicFile>> createOutput(const std::string& path,
                                                 std::span<const std::string> inputs);

}  // namespace meshwright::cli
