#include "cli/output_set.h"

#include <unistd.h>

#include "cli/program_file.h"

namespace meshwright::cli {
namespace {

namespace fs = std::filesystem;

/// Absolute, without links and without a final slash. It need not exist.
fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  const fs::path whole = weakly_canonical(absolute(path, ignored), ignored);
  return whole.has_filename() ? whole : whole.parent_path();
}

Status cannotWrite(const std::string& path, const std::string& cause) {
  return {StatusCode::InvalidArgument, path + ": cannot write it: " + cause};
}

Status fillFolder(const fs::path& folder, const std::map<std::string, SharedBytes>& files) {
  for (const auto& [name, contents] : files) {
    std::error_code ignored;
    create_directories((folder / name).parent_path(), ignored);
    const Result<std::unique_ptr<AtomicFile>> file = AtomicFile::create(folder / name);
    if (!file.ok()) return file.status();
    (*file)->write(contents.view);
    if (Status status = (*file)->commit(); !status.ok()) return status;
  }
  return {};
}

}  // namespace

OutputSet::OutputSet(const std::string& model, std::vector<std::string> inputs)
    : inputs_(std::move(inputs)) {
  std::error_code ignored;
  const fs::path path = absolute(fs::path(model), ignored);
  if (is_directory(path, ignored)) {
    modelFolder_ = resolved(path);
  } else if (path.stem() == "saved_model" &&
             (path.extension() == ".pb" || path.extension() == ".pbtxt")) {
    modelFolder_ = resolved(path.parent_path());
  }
}

Status OutputSet::checkOutsideModel(const std::string& path) const {
  if (modelFolder_.empty()) return {};
  for (fs::path above = resolved(path); above.has_relative_path(); above = above.parent_path()) {
    if (!isSameFile(above, modelFolder_)) continue;
    return {StatusCode::InvalidArgument, path + ": writing it would change the input " +
                                             modelFolder_.string() +
                                             "; choose a name outside that folder"};
  }
  return {};
}

Result<AtomicFile*> OutputSet::add(const std::string& path) {
  if (Status status = checkOutsideModel(path); !status.ok()) return status;
  for (const auto& [earlier, file] : files_) {
    if (isSameFile(earlier, path))
      return Status(StatusCode::InvalidArgument, path + " is named as an output twice");
  }
  Result<std::unique_ptr<AtomicFile>> file = createOutput(path, inputs_);
  if (!file.ok()) return file.status();
  return (files_[path] = *std::move(file)).get();
}

Status OutputSet::commit() {
  for (const auto step : {&AtomicFile::flush, &AtomicFile::commit}) {
    for (const auto& [path, file] : files_) {
      if (Status status = (*file.*step)(); !status.ok()) return status;
    }
  }
  return {};
}

Status OutputSet::writeFolder(const std::string& path,
                              const std::map<std::string, SharedBytes>& files) const {
  if (Status status = checkOutsideModel(path); !status.ok()) return status;
  const fs::path target = resolved(path);
  std::error_code error;
  if (exists(target, error) && !(is_directory(target, error) && is_empty(target, error)))
    return cannotWrite(path, "it exists, and is not an empty folder");
  const fs::path draft = target.parent_path() / (".meshwright-" + std::to_string(getpid()));
  if (!create_directory(draft, error))
    return cannotWrite(path, error ? error.message() : draft.string() + " is in the way");
  Status status = fillFolder(draft, files);
  if (status.ok()) rename(draft, target, error);
  if (status.ok() && error) status = cannotWrite(path, error.message());
  if (!status.ok()) remove_all(draft, error);
  return status;
}

}  // namespace meshwright::cli
