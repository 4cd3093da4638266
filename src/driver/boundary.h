// Where the caller of a program keeps its arguments and results. None of it changes the code.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/status.h"

namespace meshwright {

struct Boundary {
  /// As the source spells them, such as `pinned_host` and `{0,1}`. Empty for the default.
  struct Array {
    std::string memoryKind, layout;
  };

  /// Those beyond the lists take the defaults.
  std::vector<Array> arguments, results;
};

Result<Boundary> readBoundary(std::string_view source);

}  // namespace meshwright
