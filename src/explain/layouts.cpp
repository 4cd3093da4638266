// How the arguments, results and intermediate values lie on the mesh.
#include <llvm/ADT/StringExtras.h>

#include "codegen/generate.h"
#include "driver/diagnostics.h"
#include "explain/sections.h"
#include "explain/vocabulary.h"
#include "layout/shards.h"

namespace meshwright::explanation {
namespace {

Report::Array describe(const ShardedShape& array, const Mesh& mesh) {
  Report::Array described = {.shape = array.global,
                             .shard = shardShapeOf(array),
                             .unreduced = namesOf(array.layout.unreduced, mesh),
                             .placement = array.layout};
  for (const DimensionLayout& dimension : array.layout.dimensions)
    described.layout.push_back(namesOf(dimension.axes, mesh));
  return described;
}

/// `sharded` is empty for one device.
std::vector<Report::Array> describeAll(mlir::TypeRange types, ArrayRef<ShardedShape> sharded,
                                       ArrayRef<std::string> names, const std::string& role,
                                       const Mesh& mesh) {
  std::vector<Report::Array> arrays;
  for (auto [i, type] : llvm::enumerate(types)) {
    const ShardedShape whole = {toShape(type),
                                Layout::whole(cast<RankedTensorType>(type).getRank())};
    arrays.push_back(describe(sharded.empty() ? whole : sharded[i], mesh));
    arrays.back().name =
        i < names.size() && !names[i].empty() ? names[i] : role + " " + std::to_string(i);
  }
  return arrays;
}

}  // namespace

std::vector<Report::Array> describeValues(FuncOp function) {
  std::vector<Report::Array> values;
  std::vector<llvm::SmallSetVector<StringRef, 4>> makers;
  std::map<std::tuple<std::string, unsigned, const void*, const void*>, size_t> rows;
  function.walk([&](Operation* op) {
    auto layouts = op->getAttrOfType<mlir::ArrayAttr>(kLayoutsAttribute);
    if (!layouts || isa<ConstantOp, BroadcastOp>(op)) return;
    const SourceLine source = sourceLineOf(op->getLoc());
    const MeshAttr mesh = meshOf(function);
    for (auto [value, given] : llvm::zip(op->getResults(), layouts.getAsRange<LayoutAttr>())) {
      if (rankOf(value) == 0) continue;
      auto layout = LayoutAttr::get(op->getContext(), mesh, given.getValue().settled());
      auto [row, isNew] = rows.try_emplace({source.file, source.line, layout.getAsOpaquePointer(),
                                            value.getType().getAsOpaquePointer()},
                                           values.size());
      if (isNew) {
        values.push_back(describe({toShape(value.getType()), layout.getValue()}, mesh.getValue()));
        values.back().source = source;
        makers.emplace_back();
      }
      makers[row->second].insert(nameOf(op));
    }
  });
  for (auto [value, names] : llvm::zip(values, makers)) value.name = llvm::join(names, ", ");
  std::multimap<std::pair<std::string, unsigned>, Report::Array> byLine;
  for (const Report::Array& value : values)
    byLine.emplace(std::pair(value.source.file, value.source.line), value);
  llvm::copy(llvm::make_second_range(byLine), values.begin());
  return values;
}

void describeInterface(FuncOp function, const ArrayNames& names, Report& report) {
  const Partitioning partitioning = describePartitioning(function);
  report.arguments = describeAll(function.getArgumentTypes(), partitioning.arguments,
                                 names.arguments, "argument", report.mesh);
  report.results = describeAll(function.getResultTypes(), partitioning.results, names.results,
                               "result", report.mesh);
  for (auto [i, argument] : llvm::enumerate(report.arguments))
    argument.donated = function.getArgAttr(i, kDonatedAttribute) != nullptr;
}

}  // namespace meshwright::explanation
