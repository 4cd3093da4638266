// Which tensors of a graph go in, and which come out.
#pragma once

#include <string>
#include <vector>

#include "support/status.h"
#include "tensorflow/formats/saved_model.h"
#include "tensorflow/formats/stored_variables.h"

namespace meshwright::tf {

/// What the user asks for. Whatever is empty has a default.
struct EntryChoice {
  /// Of a SavedModel, or else a `tf.function` that is an attribute of the saved object.
  std::string signature;
  /// Tensors of the graph as `node` or `node:index`, instead of a signature.
  std::vector<std::string> feeds, fetches;
};

struct EntryPoint {
  struct Port {
    std::string name;
    Output value;
    DataType type = DataType::Invalid;
    PartialShape shape;
  };

  std::vector<Port> inputs, outputs;
};

/// The inputs include every placeholder that the outputs need. For a `tf.function`, this adds a
/// call of it to the graph.
Result<EntryPoint> chooseEntryPoint(SavedModel& model, const EntryChoice& choice,
                                    const std::map<std::string, StoredVariable>& variables);

}  // namespace meshwright::tf
