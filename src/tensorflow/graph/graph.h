// A TensorFlow graph and its functions, as plain values with names resolved to numbers. Whatever a
// file held that is not modelled here is carried along, so that it can be written back.
#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tensorflow/graph/tensor.h"

namespace meshwright::tf {

/// An attribute that names a function.
struct Callee {
  std::string name;
  /// The attributes that it is called with, still encoded.
  std::string unknownFields;

  bool operator==(const Callee&) const = default;
};

/// An attribute of a kind not modelled here, as an encoded `AttrValue`.
struct OpaqueAttribute {
  std::string bytes;

  bool operator==(const OpaqueAttribute&) const = default;
};

/// An empty list is stored without its kind, so a reader makes it a list of integers.
using Attribute =
    std::variant<OpaqueAttribute, bool, int64_t, float, std::string, DataType, PartialShape, Tensor,
                 Callee, std::vector<bool>, std::vector<int64_t>, std::vector<float>,
                 std::vector<std::string>, std::vector<DataType>, std::vector<PartialShape>,
                 std::vector<Callee>>;

struct Attributes : std::map<std::string, Attribute, std::less<>> {
  using map::map;

  /// Null if there is none of this name and kind.
  template <typename Kind>
  const Kind* lookup(std::string_view name) const {
    const auto found = find(name);
    return found == end() ? nullptr : std::get_if<Kind>(&found->second);
  }

  template <typename Kind>
  Kind get(std::string_view name, const Kind& fallback = {}) const {
    const Kind* value = lookup<Kind>(name);
    return value ? *value : fallback;
  }
};

/// A position in `Graph::nodes`.
using NodeId = int;

struct Output {
  NodeId node = 0;
  int index = 0;

  auto operator<=>(const Output&) const = default;
};

struct Node {
  std::string name, op;
  /// Readers guarantee that these nodes exist, but neither how many there are nor their types.
  std::vector<Output> inputs;
  /// The nodes that must finish first.
  std::vector<NodeId> controls;
  Attributes attributes;
  std::string device;
  std::string unknownFields;
  /// Only for a node read from a function without its op's signature: what the file called each
  /// output, as `name:index`. Their order need not be TensorFlow's.
  std::vector<std::string> outputNames;
};

/// Its nodes are in any order, and loops made of Switch and Merge are cycles.
struct Graph {
  std::vector<Node> nodes;

  NodeId add(Node node) {
    nodes.push_back(std::move(node));
    return static_cast<NodeId>(nodes.size()) - 1;
  }
};

struct Function {
  std::string name;
  Graph body;
  /// The body's `_Arg` and `_Retval` nodes in order, each with its type as `T`. The attributes of
  /// an argument, such as `_output_shapes`, are those of its node.
  std::vector<NodeId> arguments, results;
  /// The nodes that must run even though no result needs them.
  std::vector<NodeId> controlResults;
  Attributes attributes;
  /// Whether something outside the module may call it, which fixes its signature.
  bool isPublic = false;
  std::string unknownFields;
};

using Library = std::map<std::string, Function, std::less<>>;

/// What a GraphDef holds.
struct Module {
  Graph graph;
  Library library;
  std::string unknownFields;
};

}  // namespace meshwright::tf
