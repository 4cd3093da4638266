#include "export/export.h"

#include "export/restriction.h"
#include "export/writers.h"
#include "ir/device_ops.h"

namespace meshwright {
namespace {

/// Drops the attributes that only Meshwright knows.
mlir::DictionaryAttr publicMarks(mlir::DictionaryAttr marks, mlir::Builder& builder) {
  mlir::NamedAttrList kept;
  for (mlir::NamedAttribute mark : marks ? marks : builder.getDictionaryAttr({})) {
    if (mark.getName() == kDonatedAttribute && !marks.contains("tf.aliasing_output"))
      kept.set("jax.buffer_donor", builder.getBoolAttr(true));
    if (!mark.getName().getValue().starts_with("mw.")) kept.push_back(mark);
  }
  return kept.getDictionary(builder.getContext());
}

}  // namespace

Status checkExportable(mlir::ModuleOp module) {
  auto main = module.lookupSymbol<FuncOp>("main");
  if (!meshOf(main) && !main->hasAttr(kMeshesAttribute)) return {};
  return {StatusCode::Unimplemented,
          "unsupported program for several devices: only one for a single device can be written "
          "as StableHLO"};
}

Result<std::string> exportStablehlo(mlir::ModuleOp module, StablehloForm form) {
  if (Status status = checkExportable(module); !status.ok()) return status;
  const mlir::OwningOpRef<mlir::ModuleOp> copy = module.clone();
  auto main = copy.get().lookupSymbol<FuncOp>("main");
  restrictToStablehlo(main);
  mlir::Builder builder(main);
  for (unsigned i = 0; i < main.getNumArguments(); ++i)
    main.setArgAttrs(i, publicMarks(main.getArgAttrDict(i), builder));
  for (unsigned i = 0; i < main.getNumResults(); ++i)
    main.setResultAttrs(i, publicMarks(main.getResultAttrDict(i), builder));
  return form == StablehloForm::Text ? writeStablehloText(main) : writeStablehloBytecode(main);
}

}  // namespace meshwright
