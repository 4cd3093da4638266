#include "driver/tensorflow_frontend.h"

#include "driver/compile_module.h"
#include "import/lowering/placement.h"
#include "ir/device_ops.h"
#include "tensorflow/model/lower_model.h"

namespace meshwright {
namespace {

Result<tf::LoweredModel> lowerSource(std::string_view source, mlir::MLIRContext& context,
                                     const CompileOptions& options) {
  const Result<tf::Model> model = tf::decodeModel(source);
  if (!model.ok()) return model.status();
  context.loadDialect<MwDialect, mlir::func::FuncDialect>();
  return tf::lowerModel(*model, options.argumentShapes, tf::VariablesAs::Constants, context,
                        {.detectFaults = options.detectFaults});
}

/// The requests come from `readSharding`, which has checked their positions and ranks.
Status placeOnMesh(FuncOp main, const LayoutRequests& requests) {
  if (!requests.mesh || requests.mesh->size() == 1) return {};
  mlir::MLIRContext* context = main.getContext();
  const auto mesh = MeshAttr::get(context, *requests.mesh);
  main->setAttr(kMeshAttribute, mesh);
  for (const auto* layouts : {&requests.arguments, &requests.results}) {
    for (const auto& [position, layout] : *layouts) {
      if (!fits(layout, requests.mesh->size())) {
        return {StatusCode::InvalidArgument, "a layout does not fit the mesh"};
      }
      const auto attribute = LayoutAttr::get(context, mesh, layout);
      if (layouts == &requests.arguments) {
        main.setArgAttr(position, kLayoutAttribute, attribute);
      } else {
        main.setResultAttr(position, kLayoutAttribute, attribute);
      }
    }
  }
  return {};
}

Result<mlir::OwningOpRef<mlir::ModuleOp>> importModel(std::string_view source,
                                                      mlir::MLIRContext& context,
                                                      const CompileOptions& options) {
  Result<tf::LoweredModel> lowered = lowerSource(source, context, options);
  if (!lowered.ok()) return lowered.status();
  const Status placed = placeOnMesh(lowered->module->lookupSymbol<FuncOp>("main"), options.layouts);
  if (!placed.ok()) return placed;
  return std::move(lowered->module);
}

constexpr Frontend kFrontend = {importModel};

}  // namespace

const Frontend* tensorFlowFrontendFor(std::string_view source) {
  return tf::isEncodedModel(source) ? &kFrontend : nullptr;
}

Status describeFault(std::string_view source, std::vector<Shape> arguments, int32_t fault) {
  // Faults are rare, so a saved executable does not keep their messages.
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  const Result<tf::LoweredModel> lowered =
      lowerSource(source, context, {.argumentShapes = std::move(arguments), .detectFaults = true});
  if (!lowered.ok()) return lowered.status();
  const bool isKnown = fault >= 1 && fault <= std::ssize(lowered->faults);
  return {StatusCode::InvalidArgument,
          isKnown ? lowered->faults[fault - 1] : "the model reports an unknown fault"};
}

}  // namespace meshwright
