// The files that a command makes from a model. None appears until all are on the disk.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "support/files.h"

namespace meshwright::cli {

class OutputSet {
 public:
  /// `model` is as the user named it, and `inputs` are all the files that were read.
  OutputSet(const std::string& model, std::vector<std::string> inputs);

  /// Fails if writing `path` would replace an input or another output, or change the model's
  /// folder.
  Result<AtomicFile*> add(const std::string& path);
  Status commit();

  /// Makes a new folder of `files`, whose names are relative to it, or leaves none.
  Status writeFolder(const std::string& path,
                     const std::map<std::string, SharedBytes>& files) const;

  /// Empty unless the model is a SavedModel.
  const std::filesystem::path& modelFolder() const { return modelFolder_; }

 private:
  Status checkOutsideModel(const std::string& path) const;

  std::filesystem::path modelFolder_;
  std::vector<std::string> inputs_;
  std::map<std::string, std::unique_ptr<AtomicFile>> files_;
};

}  // namespace meshwright::cli
