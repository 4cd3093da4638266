// What the library exports: two functions for TensorFlow, and the rest for
// python/meshwright/tensorflow. Each of the latter takes JSON, returns a `StatusCode`, and passes
// its answer or its error to `reply`.
#include <atomic>

#include <dlfcn.h>
#include <llvm/Support/JSON.h>

#include "explain/profile.h"
#include "support/catch_all.h"
#include "tensorflow/plugin/configuration.h"
#include "tensorflow/plugin/launch_kernel.h"
#include "tensorflow/plugin/ledger.h"
#include "tensorflow/plugin/optimizer.h"

namespace meshwright::tf {
namespace {

using Reply = void (*)(const char* text);

std::atomic<bool> isRegistered = false;

template <typename Body>
int answer(Reply reply, const Body& body) {
  const Status status = catchAll(body);
  if (!status.ok()) reply(status.message().c_str());
  return static_cast<int>(status.code());
}

Status invalid(llvm::Error error) {
  return {StatusCode::InvalidArgument, llvm::toString(std::move(error))};
}

Status adoptOptions(const char* request) {
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(request);
  if (!value) return invalid(value.takeError());
  PluginOptions options;
  ClusteringOptions& clustering = options.clustering;
  std::string policyName(nameOf(clustering.policy));
  std::vector<std::string> allowed, denied;
  llvm::json::Path::Root root("options");
  llvm::json::ObjectMapper fields(*value, root);
  if (!fields || !fields.mapOptional("policy", policyName) ||
      !fields.mapOptional("min_size", clustering.minimumSize) ||
      !fields.mapOptional("max_size", clustering.maximumSize) ||
      !fields.mapOptional("allow", allowed) || !fields.mapOptional("deny", denied) ||
      !fields.mapOptional("fuel", options.fuel) ||
      !fields.mapOptional("cache_size", options.cacheSize))
    return invalid(root.getError());
  const Result<Policy> policy = parsePolicy(policyName);
  if (!policy.ok()) return policy.status();
  clustering.policy = *policy;
  clustering.allowedOps = {allowed.begin(), allowed.end()};
  clustering.deniedOps = {denied.begin(), denied.end()};
  setOptions(options);
  return {};
}

Status adoptSettings(const char* request) {
  auto values = llvm::json::parse<std::map<std::string, std::string>>(request, "settings");
  return values ? setSettings({values->begin(), values->end()}) : invalid(values.takeError());
}

/// TensorFlow aborts if anything goes wrong while it loads a plugin, so all is checked before.
Status registerPlugin() {
  if (isRegistered) return {};
  if (!c::resolve().ok()) return c::resolve();
  if (Status status = checkNoOtherOptimizer(); !status.ok()) return status;
  Dl_info self;
  dladdr(&isRegistered, &self);
  const c::Outcome outcome;
  c::loadPlugin(self.dli_fname, outcome);
  return outcome.toStatus();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): TensorFlow fixes two names, and the rest follow.
#pragma GCC visibility push(default)
extern "C" {

void TF_InitGraph(c::OptimizerRegistration* registration, c::Status*) {
  describeOptimizer(*registration);
}

void TF_InitKernel() {
  if (isRegistered.exchange(true)) return;
  const Status status = c::resolve().ok() ? registerLaunchOp() : c::resolve();
  if (!status.ok()) Ledger::instance().noteProblem(status.message());
}

int MeshwrightSetOptions(const char* request, Reply reply) {
  return answer(reply, [&] { return adoptOptions(request); });
}

int MeshwrightSetSettings(const char* request, Reply reply) {
  return answer(reply, [&] { return adoptSettings(request); });
}

int MeshwrightRegister(const char*, Reply reply) { return answer(reply, registerPlugin); }

int MeshwrightReport(const char*, Reply reply) {
  return answer(reply, [&] {
    reply(Ledger::instance().toJson().c_str());
    return Status();
  });
}

int MeshwrightStartProfile(const char*, Reply reply) { return answer(reply, startRecording); }

int MeshwrightStopProfile(const char*, Reply reply) {
  return answer(reply, [&] {
    for (const std::string& form : finishProfile()) reply(form.c_str());
    return Status();
  });
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

}  // namespace meshwright::tf
