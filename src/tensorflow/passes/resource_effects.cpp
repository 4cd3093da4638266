#include "tensorflow/passes/resource_effects.h"

#include <map>
#include <set>

#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

using enum Access;

template <typename Value>
using Table = std::map<std::string_view, Value>;

template <typename Value>
std::optional<Value> lookUp(const Table<Value>& table, std::string_view key) {
  const auto found = table.find(key);
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

/// How many variables an optimiser updates.
std::optional<int> handlesOfOptimizer(std::string_view op) {
  static const Table<int> kOptimizers = {{"AdaMax", 3},          {"Adadelta", 3},
                                         {"Adagrad", 2},         {"AdagradDA", 3},
                                         {"AdagradV2", 2},       {"Adam", 3},
                                         {"AdamWithAmsgrad", 4}, {"AddSign", 2},
                                         {"CenteredRMSProp", 4}, {"Ftrl", 3},
                                         {"FtrlV2", 3},          {"GradientDescent", 1},
                                         {"KerasMomentum", 2},   {"Momentum", 2},
                                         {"PowerSign", 2},       {"ProximalAdagrad", 2},
                                         {"RMSProp", 3},         {"ProximalGradientDescent", 1}};
  for (const std::string_view prefix : {"ResourceApply", "ResourceSparseApply"}) {
    if (op.starts_with(prefix)) return lookUp(kOptimizers, op.substr(prefix.size()));
  }
  return std::nullopt;
}

}  // namespace

std::optional<VariableOp> variableOpOf(std::string_view op) {
  static const Table<Access> kOps = {{"ReadVariableOp", Read},
                                     {"ResourceGather", Read},
                                     {"ResourceGatherNd", Read},
                                     {"VariableShape", Read},
                                     {"VarIsInitializedOp", Read},
                                     {"AssignVariableOp", Write},
                                     {"AssignAddVariableOp", ReadWrite},
                                     {"AssignSubVariableOp", ReadWrite},
                                     {"ResourceScatterAdd", ReadWrite},
                                     {"ResourceScatterDiv", ReadWrite},
                                     {"ResourceScatterMax", ReadWrite},
                                     {"ResourceScatterMin", ReadWrite},
                                     {"ResourceScatterMul", ReadWrite},
                                     {"ResourceScatterSub", ReadWrite},
                                     {"ResourceScatterUpdate", ReadWrite},
                                     {"ResourceScatterNdAdd", ReadWrite},
                                     {"ResourceScatterNdMax", ReadWrite},
                                     {"ResourceScatterNdMin", ReadWrite},
                                     {"ResourceScatterNdSub", ReadWrite},
                                     {"ResourceScatterNdUpdate", ReadWrite},
                                     {"ResourceStridedSliceAssign", ReadWrite}};
  if (const auto access = lookUp(kOps, op)) return VariableOp{*access, 1};
  if (const auto handles = handlesOfOptimizer(op)) return VariableOp{ReadWrite, *handles};
  return std::nullopt;
}

std::optional<VariableOp> handleOpOf(std::string_view op) {
  static const Table<Access> kOps = {{"StackPushV2", ReadWrite},
                                     {"StackPopV2", ReadWrite},
                                     {"StackCloseV2", None},
                                     {"TensorArrayReadV3", Read},
                                     {"TensorArrayGatherV3", Read},
                                     {"TensorArraySizeV3", Read},
                                     {"TensorArrayWriteV3", ReadWrite},
                                     {"TensorArrayScatterV3", ReadWrite},
                                     {"TensorArrayCloseV3", None}};
  if (const auto access = lookUp(kOps, op)) return VariableOp{*access, 1};
  return variableOpOf(op);
}

Access accessOf(const Node& node, const Library& library) {
  Access access = None;
  std::set<const Function*> seen;
  std::vector<const Function*> pending;
  const auto visit = [&](const Node& visited) {
    if (const auto op = variableOpOf(visited.op)) access = access | op->access;
    std::vector<std::string_view> callees = calleesInAttributes(visited);
    if (library.contains(visited.op)) callees.emplace_back(visited.op);
    for (const std::string_view name : callees) {
      const auto found = library.find(name);
      if (found == library.end()) {
        access = ReadWrite;
      } else if (seen.insert(&found->second).second) {
        pending.push_back(&found->second);
      }
    }
  };
  visit(node);
  while (!pending.empty() && access != ReadWrite) {
    const Function* function = pending.back();
    pending.pop_back();
    for (const Node& inner : function->body.nodes) visit(inner);
  }
  return access;
}

}  // namespace meshwright::tf
