// Which resources each handle may refer to, and what each node and function does to them.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/status.h"
#include "tensorflow/graph/graph.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/resource_effects.h"

namespace meshwright::tf {

/// A resource as one function sees it.
struct Resource {
  enum class Kind {
    Argument,  ///< `index` is its position.
    Named,     ///< `index` is its place in `ResourceAliases::named`, the same in every function.
    Local,     ///< Node `index` creates it afresh in each call or iteration.
    Unknown,
  };

  Kind kind = Kind::Unknown;
  int index = 0;

  auto operator<=>(const Resource&) const = default;
};

using ResourceSet = std::set<Resource>;
using Effects = std::map<Resource, Access>;

struct NamedVariable {
  std::string container, sharedName;
  DataType type = DataType::Invalid;
};

struct FunctionResources {
  /// Every output that is a handle.
  std::map<Output, ResourceSet> handles;
  /// Of each node that takes a handle and does more than pass it on, or whose callees have any.
  std::map<NodeId, Effects> nodeEffects;
  Effects effects;
  /// What each holds, where an op tells.
  std::map<Resource, DataType> types;
  /// Names the first node whose effect is unknown, if any.
  Status unknownEffect;
};

/// The `shared_name` that asks TensorFlow for a fresh variable.
inline constexpr std::string_view kAnonymousName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

/// The functions must have passed `verifyCalls`, and have no frames.
class ResourceAliases {
 public:
  explicit ResourceAliases(const Library& library) : library_(library) {}

  FunctionResources analyze(const Function& function);
  /// The same for a function of the library, which is analysed only once.
  const FunctionResources& of(const std::string& callee);
  const std::vector<NamedVariable>& named() const { return named_; }

 private:
  class Analysis;

  Resource resourceCreatedBy(const Node& node, NodeId id);

  const Library& library_;
  std::map<std::string, FunctionResources> callees_;
  std::vector<NamedVariable> named_;
  std::map<std::pair<std::string, std::string>, int> placesOfNames_;
};

}  // namespace meshwright::tf
