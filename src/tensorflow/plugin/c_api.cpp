#include "tensorflow/plugin/c_api.h"

#include <dlfcn.h>

namespace meshwright::tf::c {
namespace {

meshwright::Status findFunctions() {
  // Python loads TensorFlow's libraries privately. This one leads to the other too.
  void* library = dlopen("libtensorflow_cc.so.2", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) {
    return {StatusCode::FailedPrecondition,
            "this process has not loaded libtensorflow_cc.so.2, which TensorFlow 2's packages for "
            "Linux contain"};
  }
  std::string missing;
#define MESHWRIGHT_TF_FIND(name, symbol, ...)                       \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #symbol)); \
  if (!(name)) missing += " " #symbol;
  MESHWRIGHT_TF_FUNCTIONS(MESHWRIGHT_TF_FIND)
#undef MESHWRIGHT_TF_FIND
  if (missing.empty()) return {};
  return {StatusCode::FailedPrecondition,
          "this TensorFlow lacks functions that we need:" + missing};
}

}  // namespace

const meshwright::Status& resolve() {
  static const meshwright::Status kOutcome = findFunctions();
  return kOutcome;
}

Outcome::Outcome(const meshwright::Status& status) {
  if (!status.ok()) setStatus(*this, static_cast<Code>(status.code()), status.message().c_str());
}

meshwright::Status Outcome::toStatus() const {
  if (ok()) return {};
  return {static_cast<StatusCode>(code(*this)), message(*this)};
}

std::string definitionOf(const std::string& op) {
  const Outcome outcome;
  const Buffer emptyGraph = {""};
  const Owned<FunctionLibrary> library(newFunctionLibrary(&emptyGraph, outcome));
  if (!outcome.ok()) return {};
  const Owned<Buffer> definition(newBuffer());
  lookUpOp(library.get(), op.c_str(), definition.get(), outcome);
  if (!outcome.ok()) return {};
  return {static_cast<const char*>(definition->data), definition->size};
}

}  // namespace meshwright::tf::c
