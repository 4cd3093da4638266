// A bounded store of byte strings in a folder, which any number of processes may share.
//
// It needs no lock. An entry appears whole by a rename, and its checksum covers its key, so one
// that is damaged or misplaced is only a miss. No failure is reported, since a cache can be done
// without.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "support/files.h"

namespace meshwright {

class CacheFolder {
 public:
  CacheFolder(std::filesystem::path folder, int64_t mostBytes)
      : folder_(std::move(folder)), mostBytes_(mostBytes) {}

  /// A key is part of a file's name.
  std::optional<SharedBytes> find(const std::string& key) const;
  /// Makes room by removing the entries that were used longest ago, and never any other file.
  void store(const std::string& key, std::string_view value) const;

 private:
  std::filesystem::path pathOf(const std::string& key) const;
  void trim() const;

  std::filesystem::path folder_;
  int64_t mostBytes_;
};

}  // namespace meshwright
