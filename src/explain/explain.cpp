#include "explain/explain.h"

#include "driver/compile_module.h"
#include "explain/sections.h"
#include "layout/mesh_devices.h"

namespace meshwright {
namespace explanation {
namespace {

/// Adds to `own` all but its values. The transfers and the order of a mesh go to `whole`.
void describeFunction(FuncOp function, PassContext& context, const ArrayNames& names, size_t mesh,
                      Report& own, Report& whole) {
  if (meshOf(function)) own.mesh = meshOf(function).getValue();
  describeInterface(function, names, own);
  const BufferPlan plan = planBuffers(function, context);
  std::vector<PlannedStep> steps = stepsOf(function, plan);
  for (PlannedStep& step : steps) {
    step.when.mesh = mesh;
    if (!step.copies && isCollective(step.op)) {
      own.collectives.push_back(describeCollective(step, own.mesh));
    } else if (step.copies || !isPartOfProgram(function) || !isa<SendOp, ReceiveOp>(step.op)) {
      own.kernels.push_back(describeKernel(step, plan));
    } else if (isa<ReceiveOp>(step.op)) {
      whole.transfers.push_back(describeTransfer(step, whole));
    }
  }
  own.memory = describeMemory(function, plan, steps, own);
  if (isPartOfProgram(function)) whole.meshes[mesh].order = describeOrder(function, steps, whole);
}

std::vector<std::string> namesAt(ArrayRef<int64_t> positions, ArrayRef<std::string> names,
                                 const std::string& role) {
  std::vector<std::string> own;
  for (size_t i : positions)
    own.push_back(i < names.size() && !names[i].empty() ? names[i]
                                                        : role + " " + std::to_string(i));
  return own;
}

void addArrays(ArrayRef<Report::Array> own, ArrayRef<int64_t> positions, size_t mesh,
               std::vector<Report::Array>& all) {
  for (auto [array, position] : llvm::zip_equal(own, positions)) {
    all.resize(std::max<size_t>(all.size(), position + 1));
    (all[position] = array).mesh = mesh;
  }
}

void describeMeshes(ArrayRef<FuncOp> functions, PassContext& context, const ArrayNames& names,
                    mlir::ArrayAttr schedules, Report& report) {
  for (FuncOp function : functions) report.meshes.push_back({meshOf(function).getValue()});
  for (auto [mesh, function, part] : llvm::enumerate(functions, report.meshes)) {
    const ArrayRef<int64_t> arguments = positionsIn(function, kArgumentsAttribute);
    const ArrayRef<int64_t> results = positionsIn(function, kResultsAttribute);
    Report own;
    describeFunction(function, context,
                     {namesAt(arguments, names.arguments, "argument"),
                      namesAt(results, names.results, "result")},
                     mesh, own, report);
    addArrays(own.arguments, arguments, mesh, report.arguments);
    addArrays(own.results, results, mesh, report.results);
    llvm::append_range(report.kernels, own.kernels);
    llvm::append_range(report.collectives, own.collectives);
    part.memory = own.memory;
    if (own.memory.peakBytes() >= report.memory.peakBytes())
      std::tie(report.mesh, report.memory) = std::tie(own.mesh, own.memory);
  }
  for (mlir::Attribute each : schedules ? schedules.getValue() : ArrayRef<mlir::Attribute>()) {
    auto pair = cast<mlir::ArrayAttr>(each);
    for (auto [mesh, part] : llvm::enumerate(report.meshes)) {
      if (devicesOf(cast<MeshAttr>(pair[0]).getValue()) != devicesOf(part.mesh)) continue;
      part.schedules.push_back(cast<mlir::StringAttr>(pair[1]).str());
      report.stages.push_back({mesh, part.schedules.back()});
    }
  }
}

}  // namespace
}  // namespace explanation

int64_t Report::devices() const {
  llvm::DenseSet<int64_t> all;
  for (const Part& part : meshes) all.insert_range(devicesOf(part.mesh));
  return meshes.empty() ? mesh.size() : all.size();
}

Result<Report> explain(std::string_view source, const CompileOptions& options,
                       const ArrayNames& names) {
  using namespace explanation;
  Report report;
  Status status = withImportedModule(source, options, [&](mlir::ModuleOp module) {
    auto functions = [&] { return llvm::to_vector(module.getOps<FuncOp>()); };
    auto schedules = functions().front()->getAttrOfType<mlir::ArrayAttr>(kSchedulesAttribute);
    Result<PassContext> context = runPasses(module, options, [&](StringRef pass, FuncOp) {
      for (auto [mesh, function] : llvm::enumerate(functions())) {
        if (pass != "propagate-layouts") continue;
        for (const Report::Array& value : describeValues(function))
          report.values.emplace_back(value).mesh = mesh;
      }
      return true;
    });
    if (!context.ok()) return context.status();

    report.name = module.getName().value_or("main");
    if (isPartOfProgram(functions().front())) {
      describeMeshes(functions(), *context, names, schedules, report);
    } else {
      describeFunction(functions().front(), *context, names, 0, report, report);
    }
    return Status();
  });
  if (!status.ok()) return status;
  return report;
}

}  // namespace meshwright
