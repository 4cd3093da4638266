#include "support/files.h"

#include <array>
#include <cerrno>
#include <random>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/byte_size.h"

namespace meshwright {
namespace {

constexpr size_t kMostPipedBytes = size_t{4} << 30;

std::string describe(int error) { return std::generic_category().message(error); }

Status cannotRead(const std::string& path, const std::string& cause) {
  return {StatusCode::InvalidArgument, path + ": cannot read it: " + cause};
}

Result<SharedBytes> readToEnd(int descriptor, const std::string& path) {
  std::string text;
  std::array<char, 1 << 14> piece;
  while (text.size() <= kMostPipedBytes) {
    const ssize_t count = read(descriptor, piece.data(), piece.size());
    if (count == 0) return SharedBytes::own(std::move(text));
    if (count < 0 && errno != EINTR) return cannotRead(path, describe(errno));
    if (count > 0) text.append(piece.data(), count);
  }
  return cannotRead(path, "a pipe may carry " + formatBytes(kMostPipedBytes) + "; use a file");
}

Result<SharedBytes> readOpenFile(int descriptor, const std::string& path) {
  struct stat facts = {};
  if (fstat(descriptor, &facts) != 0) return cannotRead(path, describe(errno));
  if (S_ISDIR(facts.st_mode)) return cannotRead(path, "it is a folder, not a file");
  if (S_ISCHR(facts.st_mode) || S_ISBLK(facts.st_mode)) {
    return cannotRead(path, "it is a device, not a file");
  }
  const size_t size = facts.st_size;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (start == MAP_FAILED) return readToEnd(descriptor, path);
  return SharedBytes{{static_cast<const char*>(start), size},
                     std::shared_ptr<void>(start, [size](void* pages) { munmap(pages, size); })};
}

std::filesystem::path resolve(const std::string& path) {
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  const std::filesystem::path canonical = weakly_canonical(absolute, error);
  return error ? absolute : canonical;
}

std::string linkTo(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

}  // namespace

SharedBytes SharedBytes::own(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  return {*owner, owner};
}

Result<SharedBytes> readFile(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return cannotRead(path, describe(errno));
  Result<SharedBytes> contents = readOpenFile(descriptor, path);
  close(descriptor);
  return contents;
}

bool isSameFile(const std::string& first, const std::string& second) {
  std::error_code error;
  return std::filesystem::equivalent(first, second, error) || resolve(first) == resolve(second);
}

Result<std::unique_ptr<AtomicFile>> AtomicFile::create(const std::string& path) {
  auto file = std::make_unique<AtomicFile>(path);
  if (Status status = file->open(); !status.ok()) return status;
  return file;
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (temporaryExists_) unlink(temporary_.c_str());
}

Status AtomicFile::open() {
  target_ = resolve(path_);
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  if (!replaces && errno != ENOENT) return failure(errno);
  if (replaces && !S_ISREG(old.st_mode)) {
    return {StatusCode::InvalidArgument, path_ + ": cannot write it: it is not a regular file"};
  }
  if (replaces && access(target_.c_str(), W_OK) != 0) return failure(errno);

  const std::filesystem::path folder = target_.parent_path();
  temporary_ = folder / (".meshwright-" + std::to_string(getpid()) + "-" +
                         std::to_string(std::random_device()()));
  // A file with no name leaves nothing behind even if the process is killed, but not every file
  // system has them.
  if (access("/proc/self/fd", X_OK) == 0) {
    descriptor_ = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    descriptor_ = ::open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor_ < 0) return failure(errno);
    temporaryExists_ = true;
  }
  if (replaces) fchmod(descriptor_, old.st_mode & 0777);
  return {};
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty() && error_ == 0) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) error_ = errno;
    if (count > 0) bytes.remove_prefix(count);
  }
}

Status AtomicFile::flush() {
  if (error_ == 0 && fsync(descriptor_) != 0) error_ = errno;
  return error_ == 0 ? Status() : failure(error_);
}

Status AtomicFile::commit() {
  if (Status status = flush(); !status.ok()) return status;
  return commitWithoutWaiting();
}

Status AtomicFile::commitWithoutWaiting() {
  if (error_ != 0) return failure(error_);
  if (!temporaryExists_ && linkat(AT_FDCWD, linkTo(descriptor_).c_str(), AT_FDCWD,
                                  temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    return failure(errno);
  }
  temporaryExists_ = rename(temporary_.c_str(), target_.c_str()) != 0;
  return temporaryExists_ ? failure(errno) : Status();
}

Status AtomicFile::failure(int error) const {
  return {StatusCode::InvalidArgument, path_ + ": cannot write it: " + describe(error)};
}

}  // namespace meshwright
