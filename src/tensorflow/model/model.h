// One entry point of a SavedModel or GraphDef, with all that it needs to run and nothing else.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

struct Model {
  struct Input {
    std::string name;
    ElementType type = ElementType::F32;
    PartialShape shape;
  };

  struct Variable {
    /// Unique, and as the model's author knows it, such as `dense/kernel`.
    std::string name;
    /// All its elements.
    Tensor value;
  };

  std::vector<Input> inputs;
  std::vector<Variable> variables;
  std::vector<std::string> outputs;
  /// Takes the inputs and then a resource for each variable, and returns the outputs.
  Function function;
  Library library;
};

/// Whether a tensor with these dimensions has this shape.
bool admits(const PartialShape& shape, std::span<const int64_t> dimensions);

/// The model as the source of a program, which the compiler takes as it takes StableHLO. Saved
/// executables hold it, so every later release must read what this one writes.
Result<std::string> encodeModel(const Model& model);
bool isEncodedModel(std::string_view source);
Result<Model> decodeModel(std::string_view source);
/// Only the inputs and outputs, which is quick.
Result<Model> decodeInterface(std::string_view source);

}  // namespace meshwright::tf
