// Parts of tensors, which a checkpoint may store separately.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/function_ref.h"

namespace meshwright::tf {

/// A start and a length in each dimension. A length of -1 is all of it.
struct Slice {
  std::vector<int64_t> starts, lengths;

  /// As a restoring op is given it: `"6 4 0,3:-"` is the first three rows of a 6×4 tensor.
  static std::optional<Slice> parse(std::string_view text);

  /// Absent unless it lies within a tensor of these dimensions.
  std::optional<std::vector<int64_t>> dimensionsWithin(std::span<const int64_t> whole) const;

  /// Calls `visit(inWhole, inSlice, count)` for each run of elements that is contiguous in both.
  void forEachRun(std::span<const int64_t> whole,
                  FunctionRef<void(int64_t, int64_t, int64_t)> visit) const;

  /// The key of the entry that holds this part of the tensor `key`.
  std::string keyWithin(std::string_view key) const;
};

}  // namespace meshwright::tf
