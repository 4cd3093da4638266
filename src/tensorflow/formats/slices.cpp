#include "tensorflow/formats/slices.h"

#include <algorithm>
#include <bit>
#include <sstream>

#include "support/shape.h"

namespace meshwright::tf {
namespace {

// Keys use encodings that sort as their values do.

void appendBigEndian(std::string& key, int64_t value, int bytes) {
  for (int i = bytes; i-- > 0;) key += static_cast<char>(value >> std::min(8 * i, 63));
}

void appendOrderedCount(std::string& key, uint32_t value) {
  const int bytes = (static_cast<int>(std::bit_width(value)) + 7) / 8;
  key += static_cast<char>(bytes);
  appendBigEndian(key, value, bytes);
}

/// The number of leading bits that are flipped is the number of bytes.
void appendOrderedSigned(std::string& key, int64_t value) {
  const int bytes = static_cast<int>(std::bit_width<uint64_t>(value < 0 ? ~value : value)) / 7 + 1;
  const size_t start = key.size();
  appendBigEndian(key, value, bytes);
  for (int bit = 0; bit < bytes; ++bit) key[start + bit / 8] ^= static_cast<char>(0x80 >> bit % 8);
}

void appendOrderedString(std::string& key, std::string_view text) {
  for (const char letter : text) {
    key += letter;
    if (letter == '\0' || letter == '\xFF') key += static_cast<char>(~letter);
  }
  key.append("\0\1", 2);
}

}  // namespace

std::optional<Slice> Slice::parse(std::string_view text) {
  std::istringstream extents(std::string(text.substr(text.rfind(' ') + 1)));
  Slice slice;
  for (std::string extent; std::getline(extents, extent, ':');) {
    int64_t &start = slice.starts.emplace_back(0), &length = slice.lengths.emplace_back(-1);
    char comma = 0;
    if (extent == "-") continue;
    if (!(std::istringstream(extent) >> start >> comma >> length) || comma != ',') {
      return std::nullopt;
    }
  }
  return slice;
}

std::optional<std::vector<int64_t>> Slice::dimensionsWithin(std::span<const int64_t> whole) const {
  if (starts.size() != whole.size()) return std::nullopt;
  std::vector<int64_t> dimensions = lengths;
  for (size_t i = 0; i < whole.size(); ++i) {
    if (dimensions[i] == -1) dimensions[i] = whole[i];
    if (starts[i] < 0 || dimensions[i] < 0 || dimensions[i] > whole[i] - starts[i]) {
      return std::nullopt;
    }
  }
  return dimensions;
}

void Slice::forEachRun(std::span<const int64_t> whole,
                       FunctionRef<void(int64_t, int64_t, int64_t)> visit) const {
  const Shape part = {.dimensions = *dimensionsWithin(whole)};
  const int64_t count = part.elementCount(), run = whole.empty() ? 1 : part.dimensions.back();
  for (int64_t inSlice = 0; inSlice < count; inSlice += run) {
    int64_t inWhole = 0, stride = 1, rest = inSlice;
    for (size_t i = whole.size(); i-- > 0;) {
      inWhole += (starts[i] + rest % part.dimensions[i]) * stride;
      rest /= part.dimensions[i];
      stride *= whole[i];
    }
    visit(inWhole, inSlice, run);
  }
}

std::string Slice::keyWithin(std::string_view key) const {
  std::string encoded;
  appendOrderedCount(encoded, 0);
  appendOrderedString(encoded, key);
  appendOrderedCount(encoded, starts.size());
  for (size_t i = 0; i < starts.size(); ++i) {
    appendOrderedSigned(encoded, starts[i]);
    appendOrderedSigned(encoded, lengths[i]);
  }
  return encoded;
}

}  // namespace meshwright::tf
