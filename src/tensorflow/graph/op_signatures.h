// What each op yields, and whether it has state: the part of TensorFlow's op registry that graph
// passes and file formats need.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// A named output of an op, which stands for any number of tensors.
struct OutputSignature {
  std::string name;
  /// The type is fixed unless `typeAttribute` names an attribute: a type, or a list of them.
  DataType type = DataType::Invalid;
  std::string typeAttribute;
  /// If not empty, the attribute that says how many tensors of that type there are.
  std::string countAttribute;

  bool operator==(const OutputSignature&) const = default;
};

struct OpSignature {
  std::vector<OutputSignature> outputs;
  /// The built-in table has only the defaults that decide the outputs' types and number.
  Attributes defaults;
  bool isStateful = false;
};

/// The outputs of one node that share a name.
struct OutputGroup {
  std::string_view name;
  int count = 0;
};

/// The built-in table, and whatever was added to it.
class OpSignatures {
 public:
  /// Takes precedence over the built-in signature.
  void add(std::string op, OpSignature signature);
  /// Null for an unknown op.
  const OpSignature* find(std::string_view op) const;

  /// By flat index. An op may also be a function of `library`. A reference, as of `VariableV2`, has
  /// the type that it refers to. Absent if the op is unknown or the node lacks an attribute.
  std::optional<std::vector<DataType>> outputTypes(const Node& node,
                                                   const Library& library = {}) const;
  /// `Invalid` if that is unknown, or there is no such output. Takes constant time.
  DataType outputType(const Node& node, int index, const Library& library = {}) const;
  /// The names of the node's outputs in order, unless `outputTypes` is absent or it is a function.
  std::optional<std::vector<OutputGroup>> outputGroups(const Node& node) const;

  /// The registry's flag, which `StatefulPartitionedCall`, `If`, `While`, `_Arg` and `_Retval` have
  /// whatever they do. An unknown op counts as stateful, and a function if its body is.
  bool isStateful(const Node& node, const Library& library = {}) const;

  /// Gives every node the attributes that it lacks and that have defaults.
  void addDefaults(Module& module) const;

 private:
  std::map<std::string, OpSignature, std::less<>> added_;
};

/// As in messages: `float32`, `string`, `resource`.
std::string nameOf(DataType type);

}  // namespace meshwright::tf
