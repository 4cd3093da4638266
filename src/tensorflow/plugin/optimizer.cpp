#include "tensorflow/plugin/optimizer.h"

#include <cstring>
#include <mutex>

#include <dlfcn.h>
#include <link.h>

#include "support/catch_all.h"
#include "tensorflow/plugin/configuration.h"
#include "tensorflow/plugin/rewrite.h"

namespace meshwright::tf {
namespace {

constexpr char kDeviceType[] = "CPU";

Result<NameSet> namesIn(const c::Item* item, decltype(c::countFetched) count,
                        decltype(c::listFetched) list) {
  const c::Outcome outcome;
  int size = 0;
  size_t bytes = 0;
  count(item, &size, &bytes, outcome);
  std::vector<char*> starts(size);
  std::vector<size_t> lengths(size);
  std::string storage(bytes, '\0');
  if (outcome.ok()) list(item, starts.data(), lengths.data(), size, storage.data(), bytes, outcome);
  if (!outcome.ok()) return outcome.toStatus();
  NameSet names;
  for (int i = 0; i < size; ++i) {
    // A fetch may name one output of its node.
    const std::string_view name(starts[i], lengths[i]);
    names.emplace(name.substr(0, name.find(':')));
  }
  return names;
}

/// Leaves `result` empty if the graph stays as it is.
Status rewrite(const c::Buffer& graph, const c::Item* item, c::Buffer& result) {
  Result<NameSet> preserved = namesIn(item, c::countPreserved, c::listPreserved);
  if (!preserved.ok()) return preserved.status();
  Result<NameSet> fetched = namesIn(item, c::countFetched, c::listFetched);
  if (!fetched.ok()) return fetched.status();

  // Graphs take turns, so that they share the fuel.
  static std::mutex turn;
  const std::lock_guard lock(turn);
  Result<Configuration> configuration = currentConfiguration();
  if (!configuration.ok()) return configuration.status();
  const int64_t spentBefore = configuration->fuel.spent();
  configuration->options.clustering.fuel = &configuration->fuel;
  const auto rewritten = rewriteGraph({{static_cast<const char*>(graph.data), graph.size},
                                       *std::move(preserved),
                                       *std::move(fetched),
                                       c::definitionOf},
                                      configuration->options.clustering, Ledger::instance());
  if (!rewritten.ok() || !*rewritten) return rewritten.status();
  spendFuel(configuration->fuel.spent() - spentBefore);

  const std::string& bytes = **rewritten;
  char* copy = new char[bytes.size()];
  result = {copy, bytes.copy(copy, bytes.size()),
            [](void* data, size_t) { delete[] static_cast<char*>(data); }};
  return {};
}

void optimize(void*, const c::Buffer* graph, const c::Item* item, c::Buffer* result,
              c::Status* status) {
  const Status outcome = catchAll([&] { return rewrite(*graph, item, *result); });
  if (!outcome.ok()) Ledger::instance().noteProblem(outcome.message());
  // This is how an optimizer says that it did nothing.
  if (!result->data) c::setStatus(status, c::Code::Aborted, "nothing to do");
}

std::vector<std::string> loadedLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

/// TensorFlow does not say which optimizers it has, so we ask the library as TensorFlow did.
bool offersOtherOptimizer(void* library) {
  const auto describe = reinterpret_cast<void (*)(c::OptimizerRegistration*, c::Status*)>(
      dlsym(library, "TF_InitGraph"));
  if (!describe) return false;
  c::OptimizerToggles toggles;
  c::Optimizer optimizer;
  c::OptimizerRegistration registration = {.toggles = &toggles, .optimizer = &optimizer};
  describe(&registration, c::Outcome());
  return registration.deviceType && std::strcmp(registration.deviceType, kDeviceType) == 0 &&
         optimizer.optimize != optimize;
}

}  // namespace

void describeOptimizer(c::OptimizerRegistration& registration) {
  registration.structSize = sizeof registration;
  registration.deviceType = kDeviceType;
  // Remapping would fuse convolutions and matmuls into ops of TensorFlow's own. The memory
  // optimizer would accumulate large sums in temporary variables, which cut a training step into
  // pieces.
  *registration.toggles = {.remapping = c::Toggle::Off, .memory = c::Toggle::Off};
  *registration.optimizer = {.optimize = optimize};
}

Status checkNoOtherOptimizer() {
  for (const std::string& path : loadedLibraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!library) continue;
    const bool isRival = offersOtherOptimizer(library);
    dlclose(library);
    if (!isRival) continue;
    return {
        StatusCode::FailedPrecondition,
        "TensorFlow takes only one graph optimizer plugin for the CPU, and already has " + path};
  }
  return {};
}

}  // namespace meshwright::tf
