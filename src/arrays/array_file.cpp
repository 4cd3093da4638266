#include "arrays/array_file.h"

#include <algorithm>

#include <llvm/ADT/StringRef.h>

#include "arrays/npy.h"
#include "arrays/npz.h"
#include "arrays/safetensors.h"
#include "support/binary.h"

namespace meshwright {
namespace {

llvm::StringRef stemOf(const HostArray& array) {
  return llvm::StringRef(array.name).rtrim("0123456789");
}

/// Returns false, and changes nothing, unless the names differ only in a final number.
bool sortByNumber(std::vector<HostArray>& arrays) {
  const bool numbered = std::ranges::all_of(
      arrays, [&](const HostArray& array) { return stemOf(array) == stemOf(arrays.front()); });
  if (!numbered) return false;
  std::ranges::sort(arrays, {}, [](const HostArray& array) {
    const llvm::StringRef digits =
        llvm::StringRef(array.name).substr(stemOf(array).size()).ltrim('0');
    return std::tuple(digits.size(), std::string_view(digits), std::string_view(array.name));
  });
  return true;
}

}  // namespace

std::optional<ArrayFormat> formatOfContents(std::string_view contents) {
  if (contents.starts_with(kNpyMagic)) return ArrayFormat::Npy;
  if (contents.starts_with("PK\3\4") || contents.starts_with("PK\5\6")) return ArrayFormat::Npz;
  // The high bytes of the header's length, and the header's first character.
  if (contents.size() > 8 && contents.substr(6).starts_with(std::string_view("\0\0{", 3))) {
    return ArrayFormat::Safetensors;
  }
  return std::nullopt;
}

Result<ArrayFile> parseArrayFile(std::string_view contents, bool leaveOnFile) {
  const std::optional<ArrayFormat> format = formatOfContents(contents);
  if (!format) {
    return errorAtByte(0, contents.empty() ? "the file is empty"
                                           : "this is not a .npy, .npz or .safetensors file");
  }
  ArrayFile file;
  if (format == ArrayFormat::Npy) {
    Result<HostArray> array = parseNpy(contents);
    if (!array.ok()) return array.status();
    file.arrays.push_back(*std::move(array));
    return file;
  }
  const bool isNpz = format == ArrayFormat::Npz;
  Result<std::vector<HostArray>> arrays =
      isNpz ? parseNpz(contents) : parseSafetensors(contents, leaveOnFile);
  if (!arrays.ok()) return arrays.status();
  file.arrays = *std::move(arrays);
  file.orderIsAssumed = !sortByNumber(file.arrays) && !isNpz;
  return file;
}

void sortAsRead(ArrayFormat format, std::vector<HostArray>& arrays) {
  if (!sortByNumber(arrays) && format == ArrayFormat::Safetensors)
    std::ranges::sort(arrays, {}, &HostArray::name);
}

Result<ArrayFormat> arrayFormatOf(const std::string& path) {
  const llvm::StringRef name = path;
  if (name.ends_with_insensitive(".npy")) return ArrayFormat::Npy;
  if (name.ends_with_insensitive(".npz")) return ArrayFormat::Npz;
  if (name.ends_with_insensitive(".safetensors")) return ArrayFormat::Safetensors;
  return Status(StatusCode::InvalidArgument,
                path + ": the name must end in .npy, .npz or .safetensors, to choose the format");
}

Status checkCanHold(ArrayFormat format, std::span<const Shape> shapes) {
  if (format == ArrayFormat::Npy && shapes.size() != 1) {
    return {StatusCode::InvalidArgument, "a .npy file holds one array, not " +
                                             std::to_string(shapes.size()) +
                                             "; use .npz, or name one file for each"};
  }
  for (const Shape& shape : shapes) {
    if (format == ArrayFormat::Safetensors && !safetensorsCanHold(shape.type)) {
      return {StatusCode::InvalidArgument,
              "a .safetensors file cannot hold " + shape.toString() + "; use .npz"};
    }
  }
  return {};
}

void writeArrayFile(ArrayFormat format, std::span<const HostArray> arrays, ByteSink sink) {
  if (format == ArrayFormat::Npz) return writeNpz(arrays, sink);
  if (format == ArrayFormat::Safetensors) return writeSafetensors(arrays, sink);
  sink(npyHeader(arrays.front().shape));
  sink(arrays.front().bytes());
}

}  // namespace meshwright
