// Checkpoints, which TensorFlow calls tensor bundles: `PREFIX.index` says where in the shards
// `PREFIX.data-00000-of-0000N` each tensor is.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/status.h"
#include "tensorflow/formats/slices.h"
#include "tensorflow/graph/tensor.h"

namespace meshwright::tf {

class Checkpoint {
 public:
  struct Entry {
    DataType type = DataType::Invalid;
    std::vector<int64_t> dimensions;
    int64_t shard = 0, offset = 0, size = 0;
    uint32_t checksum = 0;
    /// If there are any, the elements are in entries of their own, whose keys start with a zero.
    std::vector<Slice> slices;
    /// The whole `BundleEntryProto`.
    std::string encoded;
  };

  /// The files of a checkpoint, by what follows the prefix in their names.
  using Files = std::map<std::string, std::string>;
  using FileReader = std::function<Result<SharedBytes>(const std::string& path)>;

  /// Verifies the index. A tensor's checksum is verified when it is read.
  static Result<Checkpoint> open(const std::string& prefix, const FileReader& read = readFile);

  /// By key, including those that hold slices.
  const std::map<std::string, Entry, std::less<>>& entries() const { return entries_; }
  /// The index and the shards.
  std::vector<std::string> paths() const;

  /// All elements of a numeric tensor, put together from its slices if it has any.
  Result<Tensor> read(std::string_view key) const;
  Result<Tensor> read(std::string_view key, const Slice& slice) const;
  Result<std::vector<std::string>> readStrings(std::string_view key) const;

  /// The same checkpoint in one shard, with other elements for some numeric tensors. These keep
  /// their types and dimensions.
  Result<Files> rewrite(const std::map<std::string, Tensor>& replacements) const;

 private:
  std::string indexPath() const { return prefix_ + ".index"; }
  Status blameIndex(std::string_view key, const std::string& cause) const;
  Status blameShard(std::string_view key, const Entry& entry, const std::string& cause) const;
  Result<const Entry*> find(std::string_view key) const;
  Result<std::string_view> storedBytes(std::string_view key, const Entry& entry) const;
  Result<std::string_view> verifiedElements(std::string_view key, const Shape& shape) const;
  Result<std::string> joinSlices(std::string_view key, const Entry& entry,
                                 const Shape& shape) const;

  std::string prefix_, header_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::vector<SharedBytes> shards_;
};

}  // namespace meshwright::tf
