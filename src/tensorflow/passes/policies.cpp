#include "tensorflow/passes/policies.h"

#include <ranges>
#include <set>
#include <string>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {
namespace {

bool isElementwise(std::string_view op) {
  static const std::set<std::string_view> kOps = {
      // clang-format off
      "Abs", "Acos", "Acosh", "Add", "AddN", "AddV2", "Asin", "Asinh", "Atan", "Atan2", "Atanh",
      "BiasAdd", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Cast", "Ceil", "ClipByValue", "Complex",
      "ComplexAbs", "Conj", "Const", "Cos", "Cosh", "Div", "DivNoNan", "Elu", "EluGrad", "Equal",
      "Erf", "Erfc", "Exp", "Expm1", "Floor", "FloorDiv", "FloorMod", "Greater", "GreaterEqual",
      "Identity", "IdentityN", "Imag", "Inv", "Invert", "IsFinite", "IsInf", "IsNan", "LeakyRelu",
      "LeakyReluGrad", "LeftShift", "Less", "LessEqual", "Log", "Log1p", "LogicalAnd", "LogicalNot",
      "LogicalOr", "Maximum", "Minimum", "Mod", "Mul", "MulNoNan", "Neg", "NotEqual", "OnesLike",
      "Pow", "Real", "RealDiv", "Reciprocal", "ReciprocalGrad", "Relu", "Relu6", "Relu6Grad",
      "ReluGrad", "RightShift", "Rint", "Round", "Rsqrt", "RsqrtGrad", "Select", "SelectV2", "Selu",
      "SeluGrad", "Sigmoid", "SigmoidGrad", "Sign", "Sin", "Sinh", "Snapshot", "Softplus",
      "SoftplusGrad", "Softsign", "SoftsignGrad", "Sqrt", "SqrtGrad", "Square", "SquaredDifference",
      "StopGradient", "Sub", "Tan", "Tanh", "TanhGrad", "TruncateDiv", "TruncateMod", "Xdivy",
      "Xlog1py", "Xlogy", "ZerosLike", "_UnaryOpsComposition",
      // clang-format on
  };
  return kOps.contains(op);
}

}  // namespace

Result<Policy> parsePolicy(std::string_view name) {
  for (const Policy policy : {Policy::Elementwise, Policy::Everything}) {
    if (name == nameOf(policy)) return policy;
  }
  return Status(StatusCode::InvalidArgument, "there is no policy '" + std::string(name) +
                                                 "'; choose 'elementwise' or 'everything'");
}

std::string_view nameOf(Policy policy) {
  return policy == Policy::Elementwise ? "elementwise" : "everything";
}

bool accepts(Policy policy, const Node& node) {
  return policy == Policy::Everything || isElementwise(node.op);
}

std::vector<Requirement> argumentRequirements(const Function& cluster,
                                              const std::vector<bool>& needsValue) {
  const std::vector<NodeId> order = postOrder(cluster.body);
  std::vector<bool> needsShape(order.size());
  for (const NodeId id : std::views::reverse(order)) {
    const Node& node = cluster.body.nodes[id];
    if (node.op == "Rank" || (forwardsInputs(node) && !needsShape[id])) continue;
    for (const Output input : node.inputs) needsShape[input.node] = true;
  }
  std::vector<Requirement> requirements;
  for (const NodeId id : cluster.arguments) {
    // A variable is updated where it lies, whether or not it is read.
    const bool isWritten = cluster.body.nodes[id].attributes.contains("tf.aliasing_output");
    requirements.push_back(needsValue[requirements.size()] ? Requirement::Value
                           : needsShape[id] || isWritten   ? Requirement::Shape
                                                           : Requirement::Rank);
  }
  return requirements;
}

}  // namespace meshwright::tf
