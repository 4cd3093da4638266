#include "driver/cache_folder.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

namespace meshwright {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".mwcache";

/// The number is the format's version. An entry of another is a miss.
std::string headerOf(const std::string& key, std::string_view value) {
  const uint64_t checksum = llvm::xxh3_64bits(llvm::StringRef(value));
  return "meshwright cache 1 " + key + " " + llvm::utohexstr(checksum, true, 16) + "\n";
}

/// A copy and not a mapping, which would fault if somebody cut the file short.
std::optional<std::string> readWhole(const fs::path& path, int64_t mostBytes) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  if (error || std::cmp_greater(size, mostBytes)) return std::nullopt;
  std::string contents(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), std::ssize(contents)))
    return std::nullopt;
  return contents;
}

}  // namespace

fs::path CacheFolder::pathOf(const std::string& key) const {
  return folder_ / (key + std::string(kExtension));
}

std::optional<SharedBytes> CacheFolder::find(const std::string& key) const {
  std::optional<std::string> contents = readWhole(pathOf(key), mostBytes_);
  const size_t headerBytes = headerOf(key, "").size();
  if (!contents || contents->size() < headerBytes) return std::nullopt;
  SharedBytes entry = SharedBytes::own(*std::move(contents));
  if (!entry.view.starts_with(headerOf(key, entry.view.substr(headerBytes)))) return std::nullopt;
  entry.view.remove_prefix(headerBytes);
  std::error_code ignored;
  fs::last_write_time(pathOf(key), fs::file_time_type::clock::now(), ignored);
  return entry;
}

void CacheFolder::store(const std::string& key, std::string_view value) const {
  const std::string header = headerOf(key, value);
  if (std::ssize(header) + std::ssize(value) > mostBytes_) return;
  std::error_code ignored;
  // Entries hold machine code, which nobody else should be able to replace.
  if (fs::create_directories(folder_, ignored))
    fs::permissions(folder_, fs::perms::owner_all, ignored);
  if (fs::is_symlink(pathOf(key), ignored)) fs::remove(pathOf(key), ignored);
  const Result<std::unique_ptr<AtomicFile>> file = AtomicFile::create(pathOf(key));
  if (!file.ok()) return;
  (*file)->write(header);
  (*file)->write(value);
  if ((*file)->commitWithoutWaiting().ok()) trim();
}

void CacheFolder::trim() const {
  struct Entry {
    fs::file_time_type used;
    int64_t bytes;
    fs::path path;
  };
  std::vector<Entry> entries;
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; !error && file != end;
       file.increment(error)) {
    if (file->path().extension() != kExtension) continue;
    std::error_code gone;
    const auto bytes = static_cast<int64_t>(file->file_size(gone));
    if (gone) continue;
    entries.push_back({file->last_write_time(gone), bytes, file->path()});
    total += bytes;
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  // Listing the folder takes longer than compiling, once it has many more files than this.
  constexpr size_t kMostEntries = 2048;
  for (; total > mostBytes_ || entries.size() > kMostEntries; entries.pop_back()) {
    fs::remove(entries.back().path, error);
    total -= entries.back().bytes;
  }
}

}  // namespace meshwright
