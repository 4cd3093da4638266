// Why a node cannot be compiled. `input_uses.cpp` has the rest of `Support`.
#include "tensorflow/lowering/support.h"

#include "support/binary.h"
#include "tensorflow/lowering/rules.h"
#include "tensorflow/lowering/schedule.h"
#include "tensorflow/passes/decompose_updates.h"
#include "tensorflow/passes/list_ops.h"

namespace meshwright::tf {
namespace {

using Refusal = std::optional<std::string>;

bool isVariableOp(std::string_view op) {
  const std::optional<std::string> pure = pureFormOf(op);
  return pure ? findRule(*pure) != nullptr
              : op == "VarHandleOp" || op == "ReadVariableOp" || op == "AssignVariableOp" ||
                    op == "VarIsInitializedOp";
}

/// Whether `prepare` follows handles and lists through the op.
bool takesHandles(const Node& node) {
  return forwardsInputs(node) || node.op == "AddN" || node.op == "ZerosLike" ||
         node.op == "_ListAddN" || node.op == "_ListZerosLike";
}

Refusal refusalOfType(DataType type, bool takesHandles) {
  const bool isHandle = type == DataType::Resource || type == DataType::Variant;
  if (elementTypeOf(type) || (isHandle && takesHandles)) return std::nullopt;
  if (isHandle)
    return type == DataType::Resource ? "it works on resources" : "it works on variants";
  if (type == DataType::String) return "it works on strings";
  return "it works on type " + std::to_string(static_cast<int>(type)) + ", which is not numeric";
}

Refusal refusalOfTypes(const Node& node, bool takesHandles) {
  for (const auto& [name, attribute] : node.attributes) {
    if (name.starts_with('_')) continue;
    ArrayRef<DataType> types;
    if (const auto* one = std::get_if<DataType>(&attribute)) types = *one;
    if (const auto* many = std::get_if<std::vector<DataType>>(&attribute)) types = *many;
    for (DataType type : types) {
      if (Refusal refusal = refusalOfType(type, takesHandles)) return refusal;
    }
  }
  return std::nullopt;
}

Refusal refusalOfRule(const Rule& rule, const Node& node) {
  if (!rule.lettersFor(node.inputs.size())) return "it has the wrong number of inputs";
  // The types of inputs that are not lowered do not matter.
  if (!llvm::is_contained(rule.inputs, '-')) {
    if (Refusal refusal = refusalOfTypes(node, takesHandles(node))) return refusal;
  }
  const std::optional<ElementType> element = elementTypeOf(node.attributes.get<DataType>("T"));
  if (element && !rule.takes(*element)) {
    return "it has no lowering for " + std::string(nameOf(*element));
  }
  return rule.refusal ? rule.refusal(node) : std::nullopt;
}

}  // namespace

Refusal Support::refusalOf(const Node& node) {
  if (const std::optional<CallSite> site = callSiteOf(node, library_)) {
    for (const std::string& callee : site->callees) {
      if (Refusal refusal = refusalOfCallee(callee)) return refusal;
    }
    return refusalOfTypes(node, /*takesHandles=*/true);
  }
  if (isVariableOp(node.op) || isDecomposedListOp(node.op)) {
    return refusalOfTypes(node, /*takesHandles=*/node.op.starts_with("Optional"));
  }
  const Rule* rule = findRule(node.op);
  return rule ? refusalOfRule(*rule, node) : "it has no lowering";
}

Refusal Support::refusalOfCallee(const std::string& name) {
  const auto found = library_.find(name);
  if (found == library_.end()) return "it calls " + quote(name) + ", which is not defined";
  if (callDepth_ == kDeepestCall) return "its calls are nested too deeply";
  // This stands while the function is being examined.
  const auto [entry, isNew] = refusals_.try_emplace(name, "it calls itself");
  if (!isNew) return entry->second;

  const Function& function = found->second;
  const Result<std::vector<NodeId>> schedule = scheduleOf(function);
  if (!schedule.ok())
    return entry->second = "in " + quote(name) + ", " + schedule.status().message();
  Refusal refusal;
  ++callDepth_;
  for (NodeId id : *schedule) {
    const Node& node = function.body.nodes[id];
    refusal = refusalOf(node);
    if (!refusal) continue;
    if (!callSiteOf(node, library_)) {
      refusal = "it reaches " + subjectOf(node) + " of " + quote(name) + ": " + *refusal;
    }
    break;
  }
  --callDepth_;
  return entry->second = refusal;
}

}  // namespace meshwright::tf
