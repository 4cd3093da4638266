// The Python objects that TensorFlow 2 saved, as far as they are functions that can be called.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/status.h"
#include "tensorflow/formats/saved_model.h"

namespace meshwright::tf {

/// One trace of a `tf.function`.
struct SavedFunction {
  /// Has one of these, unless it is a table, an asset or the like.
  struct Capture {
    /// A variable's, in the checkpoint.
    std::string key;
    /// A constant's, in the graph.
    std::string node;
  };

  /// In the graph's library.
  std::string callee;
  /// What is bound to the callee's last arguments.
  std::vector<Capture> captures;
};

/// The functions that are attributes of the saved object, by name. One with several traces is
/// `name/0`, `name/1` and so on.
Result<std::map<std::string, SavedFunction>> savedFunctionsOf(const SavedModel& model);

}  // namespace meshwright::tf
