#include "support/settings.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <limits>
#include <memory>

#include <unistd.h>

#include "support/byte_size.h"

namespace meshwright {
namespace {

template <typename Integer>
bool parseInteger(std::string_view text, Integer least, Integer most,
                  std::optional<Integer>& result) {
  result.reset();
  if (text.empty()) return true;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, result.emplace());
  return error == std::errc() && stop == end && *result >= least && *result <= most;
}

bool parseSize(std::string_view text, std::optional<int64_t>& result) {
  const Result<int64_t> bytes = parseBytes(text);
  result = bytes.ok() ? std::optional(*bytes) : std::nullopt;
  return text.empty() || result > 0;
}

/// Whether files can be written under `path`, after creating the folders that are missing.
bool isUsableFolder(std::filesystem::path path) {
  std::error_code error;
  path = std::filesystem::absolute(path, error);
  while (path.has_relative_path() && !exists(path, error)) path = path.parent_path();
  return is_directory(path, error) && access(path.c_str(), W_OK | X_OK) == 0;
}

constexpr std::array kDefinitions = {
    SettingDefinition{
        .name = "threads",
        .summary = "The number of compute threads; by default, one for each usable core",
        .allowedValues = "a whole number from 1 to 1024",
        .fixedAtStart = true,
        .parse = [](std::string_view text,
                    Settings& settings) { return parseInteger(text, 1, 1024, settings.threads); },
    },
    SettingDefinition{
        .name = "devices",
        .summary = "The number of devices, which share the threads; by default, one",
        .allowedValues = "a whole number from 1 to 1024",
        .fixedAtStart = true,
        .parse = [](std::string_view text,
                    Settings& settings) { return parseInteger(text, 1, 1024, settings.devices); },
    },
    SettingDefinition{
        .name = "memory",
        .summary =
            "The RAM for arrays and temporaries, beyond which files are used; by default, no limit",
        .allowedValues = "a size such as 512MiB or 2GiB",
        .fixedAtStart = true,
        .parse = [](std::string_view text,
                    Settings& settings) { return parseSize(text, settings.memory); },
    },
    SettingDefinition{
        .name = "spill_dir",
        .summary = "The folder for what exceeds the memory budget; by default, TMPDIR or /var/tmp",
        .allowedValues = "a folder that can be written to or created",
        .fixedAtStart = true,
        .parse =
            [](std::string_view text, Settings& settings) {
              settings.spillDirectory = text;
              return text.empty() || isUsableFolder(text);
            },
    },
    SettingDefinition{
        .name = "cache_dir",
        .summary = "A folder that keeps compiled programs for later processes; by default, none",
        .allowedValues = "a folder that can be written to or created",
        .parse =
            [](std::string_view text, Settings& settings) {
              settings.cacheDirectory = text;
              return text.empty() || isUsableFolder(text);
            },
    },
    SettingDefinition{
        .name = "cache_size",
        .summary = "The most that the cache folder holds; by default, 1GiB",
        .allowedValues = "a size such as 512MiB or 2GiB",
        .parse = [](std::string_view text,
                    Settings& settings) { return parseSize(text, settings.cacheBytes); },
    },
    SettingDefinition{
        .name = "dump_dir",
        .summary = "A folder that receives the IR after each stage of the compiler",
        .allowedValues = "a folder that can be written to or created",
        .parse =
            [](std::string_view text, Settings& settings) {
              settings.dumpDirectory = text;
              return text.empty() || isUsableFolder(text);
            },
    },
    SettingDefinition{
        .name = "fuel",
        .summary = "The most optional rewrites and fusions in a program; by default, no limit",
        .allowedValues = "a whole number from 0 up",
        .parse =
            [](std::string_view text, Settings& settings) {
              return parseInteger<int64_t>(text, 0, std::numeric_limits<int64_t>::max(),
                                           settings.fuel);
            },
    },
    SettingDefinition{
        .name = "mpi",
        .summary = "The MPI library to use under mpirun, or 'off' for processes that work alone",
        .allowedValues = "the path of a library, or 'off'",
        .fixedAtStart = true,
        .parse =
            [](std::string_view text, Settings& settings) {
              settings.mpi = text;
              return true;
            },
    },
    SettingDefinition{
        .name = "timeout",
        .summary = "The most seconds to wait for another process of an MPI job; by default, 1800",
        .allowedValues = "a whole number of seconds from 1 to 1000000000",
        .parse =
            [](std::string_view text, Settings& settings) {
              return parseInteger(text, 1, 1'000'000'000, settings.timeoutSeconds);
            },
    },
};

/// `spelling` is the name under which the user gave the value.
Status parse(const SettingDefinition& definition, const std::string& spelling,
             const std::string& text, Settings& settings) {
  if (definition.parse(text, settings)) return {};
  return {StatusCode::InvalidArgument,
          spelling + " must be " + std::string(definition.allowedValues) + ", not '" + text + "'"};
}

Status unknownSetting(const std::string& name) {
  std::string names;
  for (const SettingDefinition& definition : kDefinitions) {
    names.append(names.empty() ? "" : ", ").append(definition.name);
  }
  return {StatusCode::InvalidArgument,
          "there is no setting '" + name + "'; the settings are " + names};
}

}  // namespace

std::string SettingDefinition::environmentVariable() const {
  std::string variable = "MESHWRIGHT_";
  for (const char letter : name) variable += static_cast<char>(std::toupper(letter));
  return variable;
}

std::span<const SettingDefinition> settingDefinitions() { return kDefinitions; }

Result<Settings> Settings::fromEnvironment(const SettingValues& overrides) {
  Settings settings;
  for (const SettingDefinition& definition : kDefinitions) {
    const std::string variable = definition.environmentVariable();
    const char* text = std::getenv(variable.c_str());
    if (text == nullptr || overrides.contains(definition.name)) continue;
    if (Status status = parse(definition, variable, text, settings); !status.ok()) return status;
  }
  if (Status status = settings.apply(overrides); !status.ok()) return status;
  return settings;
}

Status Settings::apply(const SettingValues& values) {
  Settings changed = *this;
  for (const auto& [name, text] : values) {
    const auto* definition = std::ranges::find(kDefinitions, name, &SettingDefinition::name);
    if (definition == kDefinitions.end()) return unknownSetting(name);
    if (Status status = parse(*definition, name, text, changed); !status.ok()) return status;
  }
  *this = std::move(changed);
  return {};
}

}  // namespace meshwright
