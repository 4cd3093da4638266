// Files of arrays, in any of the formats that Meshwright knows.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "arrays/host_array.h"

namespace meshwright {

enum class ArrayFormat { Npy, Npz, Safetensors };

struct ArrayFile {
  /// By number if the names differ only in a final number, as `arr_9` and `arr_10` do. Otherwise
  /// as the format's own parser returns them.
  std::vector<HostArray> arrays;
  /// Whether nothing in the file says which array comes first, so they are in order of name.
  bool orderIsAssumed = false;
};

std::optional<ArrayFormat> formatOfContents(std::string_view contents);

/// Tells the format from the content. An error starts with its byte offset.
/// `leaveOnFile` is as for `parseSafetensors`.
Result<ArrayFile> parseArrayFile(std::string_view contents, bool leaveOnFile = false);

/// Puts arrays in the order in which they would be read from a file that they are written to.
void sortAsRead(ArrayFormat format, std::vector<HostArray>& arrays);

/// The format that the extension of `path` asks for.
Result<ArrayFormat> arrayFormatOf(const std::string& path);

Status checkCanHold(ArrayFormat format, std::span<const Shape> shapes);

/// The arrays' shapes must have passed `checkCanHold`.
void writeArrayFile(ArrayFormat format, std::span<const HostArray> arrays, ByteSink sink);

}  // namespace meshwright
