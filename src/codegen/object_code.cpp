#include "codegen/object_code.h"

#include <atomic>

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

namespace meshwright {
namespace {

Status internalError(llvm::Error error) {
  return {StatusCode::Internal, llvm::toString(std::move(error))};
}

/// One linker serves the process. It is never destroyed, since programs may outlive `main`.
Result<llvm::orc::LLJIT*> sharedLinker() {
  static const auto* linker = new Result<llvm::orc::LLJIT*>([]() -> Result<llvm::orc::LLJIT*> {
    auto created = llvm::orc::LLJITBuilder()
                       .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                       .setObjectLinkingLayerCreator([](llvm::orc::ExecutionSession& session) {
                         return std::make_unique<llvm::orc::ObjectLinkingLayer>(session);
                       })
                       .create();
    if (!created) return internalError(created.takeError());
    return created->release();
  }());
  return *linker;
}

}  // namespace

int64_t ObjectCode::bytes() const {
  int64_t total = 0;
  for (const std::string& object : objects) total += std::ssize(object);
  return total;
}

Status ObjectCode::linkInto(Schedule& schedule) const {
  schedule.functions.resize(functions);
  if (objects.empty()) return {};
  Result<llvm::orc::LLJIT*> shared = sharedLinker();
  if (!shared.ok()) return shared.status();
  llvm::orc::LLJIT& linker = **shared;
  static std::atomic<uint64_t> libraries;
  auto library = linker.createJITDylib("program" + std::to_string(libraries++));
  if (!library) return internalError(library.takeError());

  schedule.code.push_back(
      std::shared_ptr<llvm::orc::JITDylib>(&*library, [&linker](llvm::orc::JITDylib* unused) {
        llvm::consumeError(linker.getExecutionSession().removeJITDylib(*unused));
      }));
  for (const std::string& object : objects) {
    if (llvm::Error error =
            linker.addObjectFile(*library, llvm::MemoryBuffer::getMemBufferCopy(object)))
      return internalError(std::move(error));
  }
  for (FunctionId id = 0; id < functions; ++id) {
    if (schedule.functions[id]) continue;
    auto address = linker.lookup(*library, symbolOf(id));
    if (!address) return internalError(address.takeError());
    schedule.functions[id] = address->toPtr<void*>();
  }
  return {};
}

}  // namespace meshwright
