// What the user has asked of the plugin. Safe for concurrent use.
#pragma once

#include <memory>
#include <optional>

#include "runtime/spill/memory_budget.h"
#include "support/settings.h"
#include "tensorflow/clustering/options.h"

namespace meshwright::tf {

/// The arguments of `meshwright.tensorflow.enable`.
struct PluginOptions {
  ClusteringOptions clustering;
  /// For all graphs together.
  std::optional<int64_t> fuel;
  /// The most programs that one cluster keeps.
  int cacheSize = 16;
};

struct Configuration {
  Settings settings;
  /// Null if the settings have none.
  std::shared_ptr<MemoryBudget> budget;
  PluginOptions options;
  /// What is left of the options' fuel.
  Fuel fuel;
};

/// Fails if a variable of the environment has a value that is not allowed.
Result<Configuration> currentConfiguration();

void setOptions(const PluginOptions& options);
/// These take precedence over the environment.
Status setSettings(const SettingValues& values);
void spendFuel(int64_t amount);

}  // namespace meshwright::tf
