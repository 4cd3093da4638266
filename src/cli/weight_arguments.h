// The arguments of a program whose values `--weights` gives.
#pragma once

#include "arrays/array_file.h"
#include "cli/command_line.h"
#include "ir/ops.h"

namespace meshwright::cli {

class WeightArguments {
 public:
  static Flag fileFlag();
  static Flag positionFlag();

  /// There are none if the invocation names no file.
  static Result<WeightArguments> read(const Invocation& invocation);

  /// The shapes of all arguments, given those of the others.
  std::vector<Shape> among(std::vector<Shape> others) const;

  /// Makes constants of them.
  Status bind(FuncOp main);
  /// Makes arguments, in the same place, of the constants that have come from them, and returns
  /// their values.
  Result<std::vector<HostArray>> unbind(FuncOp main, ArrayFormat format) const;

  /// Empty if there are none.
  const std::string& path() const { return path_; }
  std::string_view extension() const { return extension_; }

 private:
  Status checkFitAt(FuncOp main, size_t first) const;
  Status findPosition(FuncOp main);

  std::string path_;
  std::string_view extension_;
  std::vector<HostArray> arrays_;
  std::optional<size_t> first_;
};

}  // namespace meshwright::cli
