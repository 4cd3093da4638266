#pragma once

#include "tensorflow/formats/saved_model.h"
#include "tensorflow/model/entry_point.h"
#include "tensorflow/model/model.h"

namespace meshwright::tf {

/// Cuts one entry point out of the graph, and reads the variables that it uses. Fails if it has
/// ops that cannot be compiled, and lists them all. Errors name the file.
Result<Model> loadModel(SavedModel saved, const EntryChoice& choice);

}  // namespace meshwright::tf
