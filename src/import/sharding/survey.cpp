#include "import/sharding/survey.h"

#include "import/sharding/manual_outlining.h"
#include "import/sharding/syntax.h"
#include "runtime/calls/external_call.h"

namespace meshwright::sharding {
namespace {

/// Ill-formed annotations count for nothing here. The lowering reports those that matter.
int64_t largestMeshOf(const SourceProgram& program) {
  int64_t largest = 1;
  for (const SourceMesh& source : program.meshes) {
    Result<Meshes> meshes = parseMeshes(source);
    if (!meshes.ok()) continue;
    for (const auto& entry : *meshes) largest = std::max(largest, entry.second->grid.size());
  }
  llvm::DenseSet<mlir::Attribute> seen;
  auto measure = [&](mlir::StringAttr text) {
    if (!text || !seen.insert(text).second) return;
    Result<std::vector<Sharding>> shardings = parseShardings(text, {});
    if (!shardings.ok()) return;
    for (const Sharding& sharding : *shardings) {
      if (sharding.mesh) largest = std::max(largest, sharding.mesh->grid.size());
    }
  };
  for (const auto& entry : program.functions) {
    const SourceFunction& function = entry.second;
    for (const SourceSharding& each : function.argumentShardings) measure(each.text);
    for (const SourceSharding& each : function.resultShardings) measure(each.text);
    forEachOp(function.body, [&](const SourceOp& op) {
      measure(op.sharding());
      for (StringRef name : {"sharding", "in_shardings", "out_shardings"})
        measure(op.find<mlir::StringAttr>(name));
    });
  }
  return largest;
}

bool tellsPartitionsApart(const SourceOp& op) {
  auto channel = op.find<mlir::IntegerAttr>("channel_id");
  return op.name == "partition_id" || (channel && channel.getValue().isStrictlyPositive());
}

int64_t devicesLaunchedBy(const SourceOp& op) {
  auto replicas = op.find<mlir::ArrayAttr>("programs");
  if (op.name != "interpreter.run_parallel" || !replicas || replicas.empty()) return 1;
  auto partitions = dyn_cast<mlir::ArrayAttr>(replicas[0]);
  return partitions ? std::ssize(replicas) * std::ssize(partitions) : 1;
}

}  // namespace

Survey survey(const SourceProgram& program) {
  Survey found{.partitions = program.partitions ? *program.partitions : largestMeshOf(program)};
  bool hasManualCode = false, usesPartitions = false;
  for (const auto& entry : program.functions) {
    forEachOp(entry.second.body, [&](const SourceOp& op) {
      hasManualCode |= op.name == "sdy.manual_computation" || isManualMarker(op);
      usesPartitions |= tellsPartitionsApart(op);
      auto target = op.find<mlir::StringAttr>("call_target_name");
      found.hasSeveralMeshes |= target && target.getValue().starts_with("meshwright.") &&
                                target.getValue() != StringRef(kCallbackTarget);
      found.launched = std::max(found.launched, devicesLaunchedBy(op));
    });
  }
  found.isPartitioned =
      program.isPartitioned || (usesPartitions && !hasManualCode && program.meshes.empty());
  return found;
}

}  // namespace meshwright::sharding
