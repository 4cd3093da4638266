#include "tensorflow/passes/promote_variables.h"

#include <algorithm>

#include "tensorflow/graph/editing.h"
#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/passes/decompose_stacks.h"
#include "tensorflow/passes/decompose_updates.h"
#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/order_resources.h"
#include "tensorflow/passes/outline.h"

namespace meshwright::tf {
namespace {

using Kind = Resource::Kind;

/// Handles that alias differently at each level could ask for exponentially many.
constexpr size_t kMaxCopies = 10'000;
/// The type of what stands in for a handle that brings no value.
constexpr DataType kFillerType = DataType::Bool;

/// How one call passes its variables. A slot is the position of an argument.
struct Convention {
  /// The slot that brings each of the callee's resources. Aliases share one.
  std::map<Resource, int> slots;
  /// The type of each slot in use. Those beyond the callee's arguments are added.
  std::map<int, DataType> types;
  /// The slots whose last values become further results.
  std::set<int> returned;
  /// A loop's body instead gives the last value of every slot in the slot's own position.
  bool isLoopBody = false;

  auto operator<=>(const Convention&) const = default;
};

struct Program {
  explicit Program(Library& library) : library(library), aliases(library) {}

  /// The name of a copy of `callee` that follows the convention.
  Result<std::string> promoted(const std::string& callee, const Convention& convention);

  Library& library;
  ResourceAliases aliases;
  std::map<std::pair<std::string, Convention>, std::string> copies;
};

class Promotion {
 public:
  Promotion(Program& program, Function& function, const Convention& convention)
      : program_(program), function_(function), convention_(convention) {}

  Status run(const FunctionResources& resources) {
    names_ = UniqueNames(function_.body);
    for (const auto& [slot, type] : convention_.types) {
      if (slot >= std::ssize(function_.arguments)) {
        addArgument(function_, names_.take("variable"), DataType::Resource);
      }
      values_[{Kind::Argument, slot}] = {{function_.arguments[slot]}, type};
    }
    if (Status status = orderAndDecompose(resources); !status.ok()) return status;

    names_ = UniqueNames(function_.body);
    resources_ = program_.aliases.analyze(function_);
    for (const NodeId id : postOrder(function_.body)) {
      if (Status status = rewrite(id); !status.ok()) return status;
    }
    updateSignature();
    prune(function_);
    return {};
  }

 private:
  Node& node(NodeId id) { return function_.body.nodes[id]; }

  /// The one name that aliases share.
  Resource canonical(const Resource& resource) const {
    const auto slot = convention_.slots.find(resource);
    return slot == convention_.slots.end() ? resource : Resource{Kind::Argument, slot->second};
  }

  Status orderAndDecompose(const FunctionResources& resources) {
    FunctionResources merged{.unknownEffect = resources.unknownEffect};
    for (const auto& [id, effects] : resources.nodeEffects) {
      for (const auto& [resource, access] : effects) {
        Access& total = merged.nodeEffects[id][canonical(resource)];
        total = total | access;
      }
    }
    const Result<std::vector<ResourceChain>> chains = orderResources(function_, merged);
    if (!chains.ok()) return chains.status();
    std::map<Resource, std::string_view> devices;
    for (const ResourceChain& chain : *chains) {
      for (const auto& [resource, device] : chain.keys) {
        if (!device.empty() && !devices.emplace(resource, device).second) {
          return unsupported(node(chain.nodes[0]), "its variable has copies on several devices");
        }
      }
    }
    if (Status status = decomposeStacks(function_); !status.ok()) return status;
    return decomposeUpdates(function_);
  }

  Result<Resource> variableOf(NodeId user, Output handle) {
    ResourceSet variables;
    if (const auto found = resources_.handles.find(handle); found != resources_.handles.end()) {
      for (const Resource& resource : found->second) variables.insert(canonical(resource));
    }
    if (variables.size() == 1) return *variables.begin();
    return unsupported(node(user), "which variable it uses is known only at run time");
  }

  Result<TypedOutput> valueOf(NodeId user, const Resource& variable) {
    if (const auto found = values_.find(variable); found != values_.end()) return found->second;
    return unsupported(node(user), "it uses a variable that may have no value yet");
  }

  Output filler() {
    if (filler_ == kNoNode) {
      const int64_t zero = 0;
      const Tensor value = Tensor::ofIntegers(kFillerType, {}, {&zero, 1});
      filler_ = function_.body.add({.name = names_.take("no_handle"),
                                    .op = "Const",
                                    .attributes = {{"dtype", kFillerType}, {"value", value}}});
    }
    return {filler_};
  }

  /// The node goes on waiting for whatever the old input did.
  void replaceInput(NodeId id, size_t input, Output value) {
    const NodeId old = std::exchange(node(id).inputs[input], value).node;
    if (node(old).op != "_Arg") node(id).controls.push_back(old);
  }

  Status rewrite(NodeId id) {
    if (const auto site = callSiteOf(node(id), program_.library)) return rewriteCall(id, *site);
    if (variableOpOf(node(id).op)) return rewriteAccess(id);
    if (node(id).op == "VarHandleOp") {
      node(id).op = "NoOp";
      node(id).attributes.clear();
    }
    for (size_t i = 0; i < node(id).inputs.size(); ++i) {
      if (!resources_.handles.contains(node(id).inputs[i])) continue;
      replaceInput(id, i, filler());
      setForwardedType(node(id), i, kFillerType);
    }
    return {};
  }

  Status rewriteAccess(NodeId id) {
    const bool isRead = node(id).op == "ReadVariableOp";
    if (node(id).inputs.size() != (isRead ? 1 : 2)) {
      return invalid(node(id), "has the wrong number of inputs");
    }
    const Result<Resource> variable = variableOf(id, node(id).inputs[0]);
    if (!variable.ok()) return variable.status();
    const auto type = node(id).attributes.get<DataType>("dtype");
    if (!isRead) values_.try_emplace(*variable, TypedOutput{.type = type});
    const Result<TypedOutput> value = valueOf(id, *variable);
    if (!value.ok()) return value.status();
    if (type != DataType::Invalid && type != value->type) {
      return invalid(node(id),
                     "takes a variable of " + nameOf(value->type) + " for " + nameOf(type));
    }

    if (!isRead) values_[*variable].output = node(id).inputs[1];
    replaceInput(id, 0, values_[*variable].output);
    node(id).inputs.resize(1);
    node(id).op = "Identity";
    node(id).attributes = {{"T", value->type}};
    return {};
  }

  /// The variables that a call passes, by slot, and how.
  struct Passing {
    Convention convention;
    std::map<int, Resource> variables;
  };

  Result<Passing> planCall(NodeId id, const CallSite& site) {
    const bool isLoop = site.kind == CallSite::Kind::While;
    Passing passing;
    std::map<Resource, int> slots;
    int end = std::ssize(node(id).inputs) - site.firstArgument();
    for (size_t i = 0; i < site.callees.size(); ++i) {
      for (const auto& [inner, access] : program_.aliases.of(site.callees[i]).effects) {
        if (inner.kind == Kind::Local) continue;
        if (isLoop && i == 0 && writes(access)) {
          return unsupported(node(id), "its condition writes a variable");
        }
        const bool isNamed = inner.kind == Kind::Named;
        // A loop's output may be whatever that slot holds in any iteration.
        const Result<Resource> outer =
            isNamed  ? canonical(inner)
            : isLoop ? variableOf(id, {id, inner.index})
                     : variableOf(id, node(id).inputs[inner.index + site.firstArgument()]);
        if (!outer.ok()) return outer.status();
        const Result<TypedOutput> value = valueOf(id, *outer);
        if (!value.ok()) return value.status();

        if (!slots.contains(*outer)) slots[*outer] = isNamed ? end++ : inner.index;
        const int slot = passing.convention.slots[inner] = slots[*outer];
        passing.variables[slot] = *outer;
        passing.convention.types[slot] = value->type;
        if (writes(access)) passing.convention.returned.insert(slot);
      }
    }
    return passing;
  }

  Status rewriteCall(NodeId id, CallSite site) {
    const Result<Passing> passing = planCall(id, site);
    if (!passing.ok()) return passing.status();
    const bool isLoop = site.kind == CallSite::Kind::While;
    int nextResult = std::ssize(program_.library.at(site.callees.back()).results);
    for (size_t i = 0; i < site.callees.size(); ++i) {
      Convention convention = passing->convention;
      if (isLoop) convention.returned.clear();
      convention.isLoopBody = isLoop && i == 1;
      Result<std::string> copy = program_.promoted(site.callees[i], convention);
      if (!copy.ok()) return copy.status();
      site.callees[i] = *std::move(copy);
    }
    setCallees(node(id), site);
    updateCallTypes(node(id), program_.library);

    for (size_t i = 0; i < node(id).inputs.size(); ++i) {
      if (resources_.handles.contains(node(id).inputs[i])) replaceInput(id, i, filler());
    }
    std::vector<Output>& inputs = node(id).inputs;
    for (const auto& [slot, variable] : passing->variables) {
      inputs.resize(std::max<size_t>(inputs.size(), slot + site.firstArgument() + 1));
      inputs[slot + site.firstArgument()] = values_[variable].output;
      if (passing->convention.returned.contains(slot)) {
        values_[variable].output = {id, isLoop ? slot : nextResult++};
      }
    }
    return {};
  }

  void updateSignature() {
    for (const std::vector<NodeId>* ends : {&function_.arguments, &function_.results}) {
      for (const NodeId id : *ends) {
        if (node(id).attributes.get<DataType>("T") != DataType::Resource) continue;
        node(id).attributes["T"] = kFillerType;
        node(id).attributes.erase("_output_shapes");
      }
    }
    for (const auto& [slot, type] : convention_.types) {
      node(function_.arguments[slot]).attributes["T"] = type;
      const Output last = values_[{Kind::Argument, slot}].output;
      if (convention_.isLoopBody && slot < std::ssize(function_.results)) {
        node(function_.results[slot]).inputs = {last};
        node(function_.results[slot]).attributes["T"] = type;
      } else if (convention_.isLoopBody || convention_.returned.contains(slot)) {
        addResult(function_, names_.take("new_value"), type, last);
      }
    }
  }

  Program& program_;
  Function& function_;
  const Convention& convention_;
  FunctionResources resources_;
  UniqueNames names_;
  /// The latest value of each variable, by its canonical name.
  std::map<Resource, TypedOutput> values_;
  NodeId filler_ = kNoNode;
};

Result<std::string> Program::promoted(const std::string& callee, const Convention& convention) {
  if (const auto known = copies.find({callee, convention}); known != copies.end()) {
    return known->second;
  }
  if (copies.size() >= kMaxCopies) {
    return Status(StatusCode::Unimplemented, "functions are called in too many different ways");
  }
  Function copy = library.at(callee);
  if (const Status status = Promotion(*this, copy, convention).run(aliases.of(callee));
      !status.ok()) {
    return inFunction(callee, status);
  }
  const std::string name = copy.name = uniqueFunctionName(library, callee);
  copy.isPublic = false;
  library.emplace(name, std::move(copy));
  return copies[{callee, convention}] = name;
}

DataType declaredTypeOfHandle(const Node& argument) {
  const auto types = argument.attributes.get<std::vector<DataType>>("_handle_dtypes");
  return types.empty() ? DataType::Invalid : types[0];
}

}  // namespace

Result<std::vector<PromotedVariable>> promoteVariables(Function& function, Library& library) {
  Program program(library);
  const FunctionResources resources = program.aliases.analyze(function);
  if (!resources.unknownEffect.ok()) return resources.unknownEffect;
  for (const NodeId id : function.results) {
    const Node& result = function.body.nodes[id];
    if (resources.handles.contains(result.inputs[0])) {
      return unsupported(result, "a resource cannot be a result");
    }
  }

  Convention convention;
  std::vector<PromotedVariable> variables;
  const auto promote = [&](const Resource& resource, PromotedVariable variable) {
    if (variable.type == DataType::Invalid && resources.types.contains(resource)) {
      variable.type = resources.types.at(resource);
    }
    if (resources.effects.contains(resource) && writes(resources.effects.at(resource))) {
      variable.result = std::ssize(function.results) + std::ssize(convention.returned);
      convention.returned.insert(variable.argument);
    }
    convention.slots[resource] = variable.argument;
    convention.types[variable.argument] = variable.type;
    variables.push_back(std::move(variable));
  };
  int slot = 0;
  for (; slot < std::ssize(function.arguments); ++slot) {
    const Node& argument = function.body.nodes[function.arguments[slot]];
    if (argument.attributes.get<DataType>("T") != DataType::Resource) continue;
    promote({Kind::Argument, slot}, {slot, argument.name, declaredTypeOfHandle(argument)});
  }
  for (const auto& [resource, access] : resources.effects) {
    if (resource.kind != Kind::Named) continue;
    const NamedVariable& named = program.aliases.named()[resource.index];
    promote(resource, {slot++, named.sharedName, named.type});
  }

  if (Status status = Promotion(program, function, convention).run(resources); !status.ok()) {
    return status;
  }
  const Users users(function.body);
  for (PromotedVariable& variable : variables) {
    const NodeId id = function.arguments[variable.argument];
    variable.isRead = !std::ranges::all_of(users.of(id), &Use::isControl);
    Attributes& tags = function.body.nodes[id].attributes;
    tags["tf.resource_name"] = variable.name;
    if (variable.result) tags["tf.aliasing_output"] = int64_t{*variable.result};
  }
  return variables;
}

}  // namespace meshwright::tf
