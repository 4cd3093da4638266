// Reading files whole, and writing them so that nobody ever sees half of one.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "support/status.h"

namespace meshwright {

/// Bytes that stay valid while any copy of this lives.
struct SharedBytes {
  static SharedBytes own(std::string text);

  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Maps a regular file, or reads a pipe to its end.
Result<SharedBytes> readFile(const std::string& path);

/// Whether two paths lead to one file, which need not exist yet.
bool isSameFile(const std::string& first, const std::string& second);

/// A file that appears under its name, complete, at `commit`, or not at all.
class AtomicFile {
 public:
  static Result<std::unique_ptr<AtomicFile>> create(const std::string& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// A failure is kept for `flush` and `commit` to report.
  void write(std::string_view bytes);
  /// Waits until all that was written is on the disk.
  Status flush();
  Status commit();
  /// After a loss of power, the file may have its name and not its contents.
  Status commitWithoutWaiting();

  explicit AtomicFile(std::string path) : path_(std::move(path)) {}

 private:
  Status open();
  Status failure(int error) const;

  std::string path_;
  std::filesystem::path target_, temporary_;
  int descriptor_ = -1;
  int error_ = 0;
  bool temporaryExists_ = false;
};

}  // namespace meshwright
