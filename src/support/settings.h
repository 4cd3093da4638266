// What users can adjust. One table serves the environment, flags and `meshwright.configure`.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/status.h"

namespace meshwright {

/// Values as the user typed them, by setting name. An empty value stands for the default.
using SettingValues = std::map<std::string, std::string, std::less<>>;

struct Settings {
  /// Absent for one thread on each core that the process may use.
  std::optional<int> threads;
  /// Absent for one.
  std::optional<int> devices;
  /// In bytes. Absent for no budget.
  std::optional<int64_t> memory;
  std::string spillDirectory;
  /// Empty for no cache of compiled programs.
  std::string cacheDirectory;
  std::optional<int64_t> cacheBytes;
  std::string dumpDirectory;
  std::optional<int64_t> fuel;
  /// The path of the MPI library, or `off`. Empty for the launcher's usual one.
  std::string mpi;
  /// The longest wait for another process.
  std::optional<int> timeoutSeconds;

  /// Reads `MESHWRIGHT_<NAME>` for each setting that `overrides` does not have.
  static Result<Settings> fromEnvironment(const SettingValues& overrides = {});

  /// Changes nothing on failure.
  Status apply(const SettingValues& values);

  bool operator==(const Settings&) const = default;
};

struct SettingDefinition {
  /// In lower case, for example `dump_dir`.
  std::string_view name;
  std::string_view summary;
  std::string_view allowedValues;
  /// Whether the setting shapes the devices, and so cannot change once they exist.
  bool fixedAtStart;
  /// Returns false if `text` is not allowed.
  bool (*parse)(std::string_view text, Settings& settings);

  std::string environmentVariable() const;
};

std::span<const SettingDefinition> settingDefinitions();

}  // namespace meshwright
