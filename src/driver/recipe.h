#pragma once

#include "driver/container.h"
#include "driver/sharding_text.h"

namespace meshwright {

/// What to compile and how, from a source of any format or from a saved executable.
struct Recipe {
  struct Names {
    std::vector<std::string> arguments, results;
  };

  /// Shapes, a mesh and layouts that the caller gives each replace those that were saved. The
  /// result points into `contents`.
  static Result<Recipe> from(std::string_view contents, CompileOptions options,
                             ShardingText sharding);

  /// The options, with the layouts that `sharding` asks for.
  Result<CompileOptions> resolve() const;

  /// Empty unless the source names its arguments and results.
  Result<Names> names() const;

  std::string_view source;
  CompileOptions options;
  ShardingText sharding;
  /// Absent unless it came from a saved executable.
  std::optional<Container> saved;
};

/// Makes a failure name the file, if it does not yet.
Status inFile(const std::string& fileName, const Status& failure);

}  // namespace meshwright
