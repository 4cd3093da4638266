#include "import/source_program.h"

namespace meshwright {
namespace {

bool isDonated(mlir::Attribute argumentAttributes) {
  auto attributes = dyn_cast<mlir::DictionaryAttr>(argumentAttributes);
  if (!attributes) return false;
  auto donor = attributes.getAs<mlir::BoolAttr>("jax.buffer_donor");
  return (donor && donor.getValue()) || attributes.contains("tf.aliasing_output");
}

std::optional<int64_t> deviceCount(const SourceOp& module, StringRef attribute) {
  auto count = module.find<mlir::IntegerAttr>(attribute);
  return count ? count.getValue().trySExtValue() : std::nullopt;
}

std::vector<SourceSharding> shardingsIn(const SourceOp& function, StringRef attribute) {
  std::vector<SourceSharding> shardings;
  auto all = function.find<mlir::ArrayAttr>(attribute);
  for (auto [position, each] :
       llvm::enumerate(all ? all.getValue() : ArrayRef<mlir::Attribute>())) {
    auto marks = dyn_cast<mlir::DictionaryAttr>(each);
    if (!marks) continue;
    SourceOp holder{.location = function.location};
    for (StringRef name : {"sdy.sharding", "mhlo.sharding", "mhlo.frontend_attributes"})
      holder.attributes.emplace_back(name, marks.get(name));
    if (holder.sharding()) shardings.push_back({function.location, holder.sharding(), position});
  }
  return shardings;
}

}  // namespace

mlir::StringAttr SourceOp::frontendAttribute(StringRef attribute) const {
  auto all = find<mlir::DictionaryAttr>("mhlo.frontend_attributes");
  return all ? all.getAs<mlir::StringAttr>(attribute) : nullptr;
}

// Shardy's says more than the one that HLO may have beside it.
mlir::StringAttr SourceOp::sharding() const {
  if (auto native = find<mlir::StringAttr>("sdy.sharding")) return native;
  if (mlir::StringAttr carried = frontendAttribute("xla.sdy.sharding")) return carried;
  return find<mlir::StringAttr>("mhlo.sharding");
}

void forEachOp(const SourceRegion& region, llvm::function_ref<void(const SourceOp&)> visit) {
  for (const SourceOp& op : region.ops) {
    visit(op);
    for (const SourceRegion& inner : op.regions) forEachOp(inner, visit);
  }
}

void SourceProgram::takeModuleAttributes(const SourceOp& module) {
  if (auto symbol = module.find<mlir::StringAttr>("sym_name")) name = symbol.str();
  partitions = deviceCount(module, "mhlo.num_partitions");
  replicas = deviceCount(module, "mhlo.num_replicas").value_or(1);
  isPartitioned = module.find("mhlo.spmd_output_sharding") != nullptr;
  if (mlir::StringAttr carried = module.frontendAttribute("xla.sdy.meshes"))
    meshes.push_back({module.location, "", carried});
}

void SourceProgram::addMesh(const SourceOp& op) {
  auto symbol = op.find<mlir::StringAttr>("sym_name"), mesh = op.find<mlir::StringAttr>("mesh");
  if (symbol && mesh) meshes.push_back({op.location, symbol, mesh});
}

Status SourceProgram::addFunction(SourceOp& op, std::vector<Type> valueTypes) {
  auto symbol = op.find<mlir::StringAttr>("sym_name");
  if (!symbol || op.regions.size() != 1) {
    return {StatusCode::InvalidArgument, "a function lacks its name or body"};
  }
  SourceFunction function{op.location, std::move(op.regions[0]), std::move(valueTypes)};
  function.argumentMarks = op.find<mlir::ArrayAttr>("arg_attrs");
  function.resultMarks = op.find<mlir::ArrayAttr>("res_attrs");
  if (function.argumentMarks) {
    for (mlir::Attribute each : function.argumentMarks) function.donated.push_back(isDonated(each));
  }
  function.donated.resize(function.body.arguments.size());
  function.argumentShardings = shardingsIn(op, "arg_attrs");
  function.resultShardings = shardingsIn(op, "res_attrs");
  auto visibility = op.find<mlir::StringAttr>("sym_visibility");
  function.isPrivate = visibility && visibility == "private";
  if (functions.try_emplace(symbol.getValue(), std::move(function)).second) return {};
  return {StatusCode::InvalidArgument, "two functions are named '" + symbol.str() + "'"};
}

}  // namespace meshwright
