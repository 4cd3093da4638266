#include "tensorflow/plugin/configuration.h"

#include <mutex>

namespace meshwright::tf {
namespace {

struct State {
  Status adopt(const SettingValues& values) {
    const Result<Settings> settings = Settings::fromEnvironment(values);
    if (!settings.ok()) return settings.status();
    const Settings old = std::exchange(configuration.settings, *settings);
    if (old.memory != settings->memory || old.spillDirectory != settings->spillDirectory)
      configuration.budget = MemoryBudget::create(*settings);
    hasSettings = true;
    return {};
  }

  std::mutex mutex;
  Configuration configuration;
  bool hasSettings = false;
};

State& state() {
  // Never destroyed, since TensorFlow's threads may outlive `main`.
  static auto* instance = new State;
  return *instance;
}

}  // namespace

Result<Configuration> currentConfiguration() {
  const std::lock_guard lock(state().mutex);
  if (Status status = state().hasSettings ? Status() : state().adopt({}); !status.ok())
    return status;
  return state().configuration;
}

void setOptions(const PluginOptions& options) {
  const std::lock_guard lock(state().mutex);
  state().configuration.options = options;
  state().configuration.fuel = Fuel(options.fuel);
}

Status setSettings(const SettingValues& values) {
  const std::lock_guard lock(state().mutex);
  return state().adopt(values);
}

void spendFuel(int64_t amount) {
  const std::lock_guard lock(state().mutex);
  for (int64_t unit = 0; unit < amount; ++unit) state().configuration.fuel.spend();
}

}  // namespace meshwright::tf
