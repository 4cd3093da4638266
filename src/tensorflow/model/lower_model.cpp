#include "tensorflow/model/lower_model.h"

#include <llvm/ADT/StringExtras.h>

#include "support/binary.h"
#include "tensorflow/graph/editing.h"
#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/passes/prepare.h"

namespace meshwright::tf {
namespace {

Status mistake(const std::string& cause) { return {StatusCode::InvalidArgument, cause}; }

/// For example `'x' f32[?,3]`.
std::string describe(const Model::Input& input) {
  const auto size = [](int64_t each) { return each < 0 ? "?" : std::to_string(each); };
  const auto& dimensions = input.shape.dimensions;
  return quote(input.name) + " " + std::string(nameOf(input.type)) + "[" +
         (dimensions ? llvm::join(llvm::map_range(*dimensions, size), ",") : "...") + "]";
}

/// Like any program, a model ignores the shapes given unless it has unknown dimensions.
Result<std::vector<Argument>> specialise(const Model& model, std::span<const Shape> shapes) {
  std::vector<Argument> arguments;
  if (llvm::all_of(model.inputs, [](const Model::Input& each) { return each.shape.isStatic(); })) {
    for (const Model::Input& input : model.inputs) {
      arguments.push_back({{input.type, *input.shape.dimensions}});
    }
    return arguments;
  }
  if (shapes.size() != model.inputs.size()) {
    return mistake("the inputs (" + llvm::join(llvm::map_range(model.inputs, describe), ", ") +
                   ") have unknown dimensions, so the model needs " +
                   std::to_string(model.inputs.size()) + " actual shapes, but was given " +
                   std::to_string(shapes.size()));
  }
  for (const auto& [input, shape] : llvm::zip(model.inputs, shapes)) {
    if (shape.type != input.type || !admits(input.shape, shape.dimensions)) {
      return mistake("the input " + describe(input) + " cannot be " + shape.toString());
    }
    arguments.push_back({shape});
  }
  return arguments;
}

/// Makes the variables constants, and drops their updates.
void freeze(Function& function, const Model& model) {
  for (const auto& [id, variable] : llvm::zip_equal(
           llvm::drop_begin(function.arguments, model.inputs.size()), model.variables)) {
    Node& node = function.body.nodes[id];
    node.name = variable.name;
    node.op = "Const";
    node.attributes = {{"dtype", variable.value.type}, {"value", variable.value}};
  }
  function.arguments.resize(model.inputs.size());
  function.results.resize(model.outputs.size());
  prune(function);
}

}  // namespace

Result<LoweredModel> lowerModel(const Model& model, std::span<const Shape> inputShapes,
                                VariablesAs variables, mlir::MLIRContext& context,
                                const LowerOptions& options) {
  Result<std::vector<Argument>> arguments = specialise(model, inputShapes);
  if (!arguments.ok()) return arguments.status();
  Result<Prepared> prepared = prepare(model.function, model.library);
  if (!prepared.ok()) return prepared.status();
  Function& function = prepared->function;
  std::vector<int> updated(function.results.size() - model.outputs.size());
  for (const PromotedVariable& promoted : prepared->variables) {
    const size_t position = promoted.argument - model.inputs.size();
    if (position >= model.variables.size()) {
      return mistake("the variable " + quote(promoted.name) +
                     " has no value, since it is made within a function");
    }
    const Tensor& value = model.variables[position].value;
    if (promoted.type != DataType::Invalid && promoted.type != value.type) {
      return mistake("the variable " + quote(model.variables[position].name) + " holds " +
                     nameOf(value.type) + ", but is used as " + nameOf(promoted.type));
    }
    function.body.nodes[function.arguments[promoted.argument]].attributes["T"] = value.type;
    if (promoted.result) updated[*promoted.result - model.outputs.size()] = position;
  }
  if (variables == VariablesAs::Constants) {
    freeze(function, model);
    updated.clear();
  } else {
    for (const Model::Variable& each : model.variables) arguments->push_back({*each.value.shape()});
  }
  Result<Lowered> lowered = lower(function, prepared->library, *arguments, context, options);
  if (!lowered.ok()) return lowered.status();
  return LoweredModel{*std::move(lowered), std::move(updated)};
}

}  // namespace meshwright::tf
