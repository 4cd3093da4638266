// The arguments of a run: from files, or made up.
#pragma once

#include <span>
#include <vector>

#include "arrays/host_array.h"
#include "runtime/spill/block_cache.h"

namespace meshwright::cli {

class Inputs {
 public:
  /// Each source is a file, for all of its arrays, or `FILE:NAME`, for one of an archive's. Either
  /// may follow `ARGUMENT=`.
  /// With `leaveOnFile`, some may have no address until `fetch` is called.
  static Result<Inputs> read(std::span<const std::string> sources, bool leaveOnFile);
  static Result<Inputs> random(std::span<const Shape> shapes, uint64_t seed);

  /// Puts each array that is for a named argument in its place, and the others in the places left.
  /// `names` is empty if the program has none.
  Status arrange(std::span<const std::string> names);

  Status checkAgainst(std::span<const Shape> arguments) const;

  /// Reads the arrays that were left on file, but for those that `mayStay` there.
  Status fetch(const std::shared_ptr<BlockCache>& cache, FunctionRef<bool(size_t)> mayStay);

  const std::vector<std::string>& files() const { return files_; }
  std::vector<Shape> shapes() const;
  std::vector<const void*> addresses() const;
  /// Null for each that has an address.
  std::vector<FiledArray*> filedArrays() const;

 private:
  struct Input {
    std::shared_ptr<const HostArray> array;
    std::string origin;
    std::shared_ptr<File> file;
    std::shared_ptr<FiledArray> filed;
    /// The argument that the user said it is for, if any.
    std::string argument;
  };

  std::vector<Input> inputs_;
  std::vector<std::string> files_;
  /// About the order of arrays, should that decide their places.
  std::string notes_;
};

}  // namespace meshwright::cli
