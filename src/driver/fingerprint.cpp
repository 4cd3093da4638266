#include "driver/fingerprint.h"

#include <llvm/Support/Endian.h>
#include <llvm/Support/raw_sha1_ostream.h>

#include "driver/compile_module.h"
#include "ir/external_call_op.h"
#include "runtime/calls/external_call.h"

namespace meshwright {

Result<uint64_t> fingerprintOf(std::string_view source, const CompileOptions& options) {
  llvm::raw_sha1_ostream hash;
  Status status = withImportedModule(source, options, [&](mlir::ModuleOp module) {
    // Each process has its own numbers for its callbacks.
    module.walk([](ExternalCallOp call) {
      if (call.getTarget() == StringRef(kCallbackTarget))
        call.setConfigAttr(mlir::DictionaryAttr::get(call.getContext()));
    });
    module.print(hash, mlir::OpPrintingFlags().assumeVerified());
    return Status();
  });
  if (!status.ok()) return status;
  return llvm::support::endian::read64le(hash.sha1().data());
}

}  // namespace meshwright
