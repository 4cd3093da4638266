#include "tensorflow/plugin/launch_op.h"

#include <algorithm>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {
namespace {

bool isSparseAccess(std::string_view op) {
  return op.starts_with("ResourceGather") || op.starts_with("ResourceScatter") ||
         op.starts_with("ResourceSparseApply");
}

/// Notes in `parameters` what the function does with the variables behind its arguments.
/// `variables` has the parameter that each argument stands for, or null.
void noteAccesses(const Function& function, const Library& library,
                  std::span<Parameter* const> variables) {
  const Graph& body = function.body;
  std::map<Output, Parameter*> handles;
  const auto variableAt = [&](Output output) {
    const auto found = handles.find(output);
    return found == handles.end() ? nullptr : found->second;
  };
  for (size_t i = 0; i < std::min(variables.size(), function.arguments.size()); ++i)
    handles[{function.arguments[i]}] = variables[i];

  for (const NodeId id : postOrder(body)) {
    const Node& node = body.nodes[id];
    std::vector<Parameter*> inputs(node.inputs.size());
    std::ranges::transform(node.inputs, inputs.begin(), variableAt);
    if (std::ranges::all_of(inputs, std::logical_not())) continue;

    const std::optional<CallSite> call = callSiteOf(node, library);
    if (node.op.starts_with("Identity") || (call && call->kind == CallSite::Kind::While)) {
      for (int i = 0; i < std::ssize(inputs); ++i) handles[{id, i}] = inputs[i];
    }
    if (call) {
      for (const std::string& callee : call->callees)
        noteAccesses(library.at(callee), library, std::span(inputs).subspan(call->firstArgument()));
    }
    for (Parameter* variable : inputs) {
      if (!variable) continue;
      variable->isSparse |= isSparseAccess(node.op);
      variable->keepsShape |= node.attributes.get<bool>("validate_shape");
    }
  }
}

Passing passingOf(const PromotedVariable& variable, bool isSparse) {
  if (isSparse) return Passing::Locked;
  if (!variable.result) return Passing::Read;
  return variable.isRead ? Passing::Locked : Passing::Overwritten;
}

}  // namespace

bool LaunchPlan::writesVariables() const {
  return std::ranges::any_of(parameters,
                             [](const Parameter& one) { return one.result.has_value(); });
}

Result<LaunchPlan> planLaunch(const Function& cluster, const Library& library) {
  Result<Prepared> prepared = prepare(cluster, library);
  if (!prepared.ok()) return prepared.status();
  if (prepared->function.arguments.size() != cluster.arguments.size())
    return Status(StatusCode::Unimplemented, "it makes the handle of a variable");

  LaunchPlan plan = {*std::move(prepared), {}, static_cast<int>(cluster.results.size())};
  for (const NodeId argument : cluster.arguments)
    plan.parameters.push_back({.type = cluster.body.nodes[argument].attributes.get<DataType>("T")});
  std::vector<Parameter*> variables(plan.parameters.size());
  for (const PromotedVariable& variable : plan.prepared.variables)
    variables[variable.argument] = &plan.parameters[variable.argument];
  noteAccesses(cluster, library, variables);

  for (const PromotedVariable& variable : plan.prepared.variables) {
    Parameter& parameter = plan.parameters[variable.argument];
    parameter.passing = passingOf(variable, parameter.isSparse);
    parameter.type = variable.type;
    parameter.result = variable.result;
  }
  for (const Parameter& parameter : plan.parameters) {
    if (!elementTypeOf(parameter.type))
      return Status(StatusCode::Unimplemented, "it takes a variable whose type it does not tell");
  }
  return plan;
}

}  // namespace meshwright::tf
