#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "pjrt/abi.h"
#include "support/status.h"

namespace meshwright::pjrt {

/// An order of dimensions. Arrays are always stored row-major, and only remember the order that was
/// asked for: JAX insists on getting it back, and can see no bytes of an array that has another.
struct LayoutHandle {
  /// No layout means row-major.
  static Result<LayoutHandle> from(const abi::Layout* layout, size_t rank);
  /// Reads XLA's spelling, such as `{0,1}`. An empty text means row-major.
  static Result<LayoutHandle> parse(std::string_view text, size_t rank);

  bool isRowMajor() const { return reordering.empty(); }
  std::vector<int64_t> majorToMinor() const;

  size_t rank = 0;
  /// From major to minor. Empty for row-major.
  std::vector<int64_t> reordering;
};

}  // namespace meshwright::pjrt
