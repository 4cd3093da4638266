// The ops that TensorFlow's graph optimiser makes of several, taken apart again.
#include <cmath>
#include <numbers>

#include "support/binary.h"
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;
using Names = std::vector<std::string>;

/// The number of further inputs that a step of `fused_ops` takes. Absent if it is not known.
std::optional<size_t> argumentCountOf(std::string_view step) {
  constexpr std::string_view kActivations[] = {"Elu",  "GeluApproximate", "GeluExact", "LeakyRelu",
                                               "Relu", "Relu6",           "Sigmoid",   "Tanh"};
  if (step == "BiasAdd" || step == "Add") return 1;
  if (step == "FusedBatchNorm") return 4;
  return llvm::is_contained(kActivations, step) ? std::optional<size_t>(0) : std::nullopt;
}

/// The first result of another op. On failure it is the first input.
Value applied(NodeLowering& op, std::string_view name, ArrayRef<Value> inputs) {
  const Values results = op.lowerAs(name, inputs);
  return op.ok() ? results[0] : inputs[0];
}

/// `inputs` start with the result of the step before.
Value applyStep(NodeLowering& op, std::string_view step, ArrayRef<Value> inputs) {
  using std::numbers::pi, std::numbers::sqrt2;
  const Term x = op.term(inputs[0]);
  if (step == "GeluExact") {
    return (x * 0.5 * op.term(applied(op, "Erfc", (x * (-1 / sqrt2)).value()))).value();
  }
  if (step == "GeluApproximate") {
    return (x * 0.5 * (((x + x * x * x * 0.044715) * std::sqrt(2 / pi)).apply(Tanh) + 1)).value();
  }
  if (step != "FusedBatchNorm") return applied(op, step, inputs);
  Node inference = op.node();
  inference.attributes["is_training"] = false;
  NodeLowering normalization(op.function(), inference, inputs);
  return applied(normalization, step, inputs);
}

/// Applies `fused_ops` to the result of `main`, which takes the first two inputs.
Values lowerWithSteps(NodeLowering& op, std::string_view main) {
  Value result = applied(op, main, op.inputs().take_front(2));
  ArrayRef<Value> arguments = op.inputs().drop_front(2);
  for (const std::string& step : op.attribute<Names>("fused_ops", {})) {
    const size_t count = *argumentCountOf(step);
    if (!op.require(count <= arguments.size(), "the arguments of each fused op")) return {};
    Values inputs = {result};
    llvm::append_range(inputs, arguments.take_front(count));
    arguments = arguments.drop_front(count);
    result = applyStep(op, step, inputs);
  }
  op.require(arguments.empty(), "a fused op for each argument");
  return {result};
}

Values lowerFusedConv2D(NodeLowering& op) { return lowerWithSteps(op, "Conv2D"); }
Values lowerFusedDepthwise(NodeLowering& op) { return lowerWithSteps(op, "DepthwiseConv2dNative"); }
Values lowerFusedMatMul(NodeLowering& op) { return lowerWithSteps(op, "MatMul"); }

std::optional<std::string> refuseSteps(const Node& node) {
  if (node.attributes.get<std::string>("filter_format", "HWIO") != "HWIO") {
    return "its filter is not HWIO";
  }
  for (const std::string& step : node.attributes.get<Names>("fused_ops")) {
    if (!argumentCountOf(step)) return "its fused op " + quote(step) + " has no lowering";
  }
  return std::nullopt;
}

Values lowerBatchNormEx(NodeLowering& op) {
  Values results = op.lowerAs("FusedBatchNormV3", op.inputs().take_front(5));
  if (!op.ok()) return {};
  for (Value side : op.inputs().drop_front(5)) results[0] = applied(op, "AddN", {results[0], side});
  const auto activation = op.attribute<std::string>("activation_mode", "Identity");
  if (!op.require(activation == "Identity" || activation == "Relu", "no activation, or Relu"))
    return {};
  results[0] = applied(op, activation, results[0]);
  return results;
}

Values lowerComposition(NodeLowering& op) {
  Value result = op.input();
  for (const std::string& name : op.attribute<Names>("op_names", {})) {
    result = applied(op, name, result);
  }
  return {result};
}

std::optional<std::string> refuseComposition(const Node& node) {
  for (const std::string& name : node.attributes.get<Names>("op_names")) {
    const Rule* rule = findRule(name);
    if (!rule || rule->inputs != "T" || rule->refusal) {
      return "its part " + quote(name) + " has no lowering";
    }
  }
  return std::nullopt;
}

constexpr Rule kRules[] = {
    {"_FusedBatchNormEx", lowerBatchNormEx, "TttttT*", kFloats},
    {"_FusedConv2D", lowerFusedConv2D, "TTT*", kFloats, refuseSteps},
    {"_FusedDepthwiseConv2dNative", lowerFusedDepthwise, "TTT*", kFloats, refuseSteps},
    {"_FusedMatMul", lowerFusedMatMul, "TTT*", kFloats, refuseSteps},
    {"_UnaryOpsComposition", lowerComposition, "T", kFloats, refuseComposition},
};

}  // namespace

ArrayRef<Rule> fusedRules() { return kRules; }

}  // namespace meshwright::tf
