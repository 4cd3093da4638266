#pragma once

#include <string>
#include <vector>

#include "runtime/schedule.h"
#include "support/status.h"

namespace meshwright {

/// A program's generated functions, as object files that hold no addresses and so can be saved.
struct ObjectCode {
  static std::string symbolOf(FunctionId id) { return "mw" + std::to_string(id); }

  int64_t bytes() const;
  /// Loads the code into this process, appends it to the schedule's `code`, and sets those of its
  /// `functions` that are not set yet. It needs `hostTarget` to have been called.
  Status linkInto(Schedule& schedule) const;

  std::vector<std::string> objects;
  int functions = 0;
};

}  // namespace meshwright
