#include "tensorflow/passes/resource_aliases.h"

#include "tensorflow/graph/editing.h"
#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/passes/node_error.h"

namespace meshwright::tf {

using enum Resource::Kind;

class ResourceAliases::Analysis {
 public:
  Analysis(ResourceAliases& aliases, const Function& function)
      : aliases_(aliases), function_(function) {}

  FunctionResources run() && {
    const std::vector<DataType> types = typesOf(function_, function_.arguments);
    for (int i = 0; i < std::ssize(types); ++i) {
      if (types[i] == DataType::Resource)
        found_.handles[{function_.arguments[i]}] = {{Argument, i}};
    }
    for (const NodeId id : postOrder(function_.body)) visit(id, function_.body.nodes[id]);
    return std::move(found_);
  }

 private:
  /// Empty for what is not a handle.
  ResourceSet resourcesOf(Output output) {
    if (const auto known = found_.handles.find(output); known != found_.handles.end()) {
      return known->second;
    }
    const Node& producer = function_.body.nodes[output.node];
    if (OpSignatures().outputType(producer, output.index) != DataType::Resource) return {};
    return found_.handles[output] = {Resource()};
  }

  void noteUnknown(Status status) {
    if (found_.unknownEffect.ok()) found_.unknownEffect = std::move(status);
  }

  void touch(NodeId id, const ResourceSet& resources, Access access, DataType type) {
    for (const Resource& resource : resources) {
      for (Effects* effects : {&found_.nodeEffects[id], &found_.effects}) {
        (*effects)[resource] = (*effects)[resource] | access;
      }
      if (type != DataType::Invalid) found_.types.emplace(resource, type);
      if (resource.kind == Unknown) {
        noteUnknown(unsupported(function_.body.nodes[id], "it uses a resource of unknown origin"));
      }
    }
  }

  void visit(NodeId id, const Node& node) {
    if (const auto site = callSiteOf(node, aliases_.library_)) return visitCall(id, node, *site);
    const VariableOp op = handleOpOf(node.op).value_or(VariableOp());
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      ResourceSet resources = resourcesOf(node.inputs[i]);
      if (i < op.handles) {
        if (resources.empty()) noteUnknown(invalid(node, "needs a resource handle"));
        const auto type = node.attributes.get("dtype", node.attributes.get<DataType>("T"));
        touch(id, resources, op.access, type);
      } else if (resources.empty() || node.op == "_Retval") {
        continue;
      } else if (forwardsInputs(node)) {
        found_.handles[{id, i}] = std::move(resources);
      } else {
        noteUnknown(unsupported(node, "its effect on a resource is unknown"));
        touch(id, {Resource()}, Access::ReadWrite, DataType::Invalid);
      }
    }
    if (node.op == "VarHandleOp" || node.op == "StackV2" || node.op == "TensorArrayV3") {
      found_.handles[{id}] = {aliases_.resourceCreatedBy(node, id)};
    }
  }

  /// What the callee's `inner` may be, if its arguments may be `passed`.
  static ResourceSet translate(const ResourceSet& inner, const std::vector<ResourceSet>& passed) {
    ResourceSet outer;
    for (const Resource& resource : inner) {
      if (resource.kind != Argument) {
        outer.insert(resource.kind == Named ? resource : Resource());
      } else if (passed[resource.index].empty()) {
        outer.insert(Resource());
      } else {
        outer.insert(passed[resource.index].begin(), passed[resource.index].end());
      }
    }
    return outer;
  }

  /// Adds what each result of `callee` may be to `results`, and says whether that was news.
  bool addResults(const std::string& name, const std::vector<ResourceSet>& passed,
                  std::vector<ResourceSet>& results) {
    const Function& callee = aliases_.library_.at(name);
    const auto& handles = aliases_.of(name).handles;
    results.resize(callee.results.size());
    bool grew = false;
    for (size_t i = 0; i < results.size(); ++i) {
      const auto handle = handles.find(callee.body.nodes[callee.results[i]].inputs[0]);
      if (handle == handles.end()) continue;
      for (const Resource& resource : translate(handle->second, passed)) {
        grew |= results[i].insert(resource).second;
      }
    }
    return grew;
  }

  void visitCall(NodeId id, const Node& node, const CallSite& site) {
    std::vector<ResourceSet> passed, results;
    for (size_t i = site.firstArgument(); i < node.inputs.size(); ++i) {
      passed.push_back(resourcesOf(node.inputs[i]));
    }
    if (site.kind == CallSite::Kind::While) {
      for (bool grew = true; grew;) grew = addResults(site.callees[1], passed, passed);
      results = passed;
    }
    for (const std::string& name : site.callees) {
      if (site.kind != CallSite::Kind::While) addResults(name, passed, results);
      const FunctionResources& inner = aliases_.of(name);
      if (!inner.unknownEffect.ok()) noteUnknown(inFunction(name, inner.unknownEffect));
      for (const auto& [resource, access] : inner.effects) {
        if (resource.kind == Local) continue;
        const auto type = inner.types.find(resource);
        touch(id, translate({resource}, passed), access,
              type == inner.types.end() ? DataType::Invalid : type->second);
      }
    }
    for (int i = 0; i < std::ssize(results); ++i) {
      if (!results[i].empty()) found_.handles[{id, i}] = std::move(results[i]);
    }
  }

  ResourceAliases& aliases_;
  const Function& function_;
  FunctionResources found_;
};

FunctionResources ResourceAliases::analyze(const Function& function) {
  return Analysis(*this, function).run();
}

const FunctionResources& ResourceAliases::of(const std::string& callee) {
  if (const auto known = callees_.find(callee); known != callees_.end()) return known->second;
  return callees_[callee] = analyze(library_.at(callee));
}

Resource ResourceAliases::resourceCreatedBy(const Node& node, NodeId id) {
  auto name = node.attributes.get<std::string>("shared_name");
  if (node.op != "VarHandleOp" || name == kAnonymousName) return {Local, id};
  if (name.empty()) name = node.name;
  const auto container = node.attributes.get<std::string>("container");
  const auto [place, isNew] = placesOfNames_.try_emplace({container, name}, named_.size());
  if (isNew) named_.push_back({container, name, node.attributes.get<DataType>("dtype")});
  return {Named, place->second};
}

}  // namespace meshwright::tf
