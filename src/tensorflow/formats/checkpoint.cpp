#include "tensorflow/formats/checkpoint.h"

#include <algorithm>

#include "tensorflow/formats/crc32c.h"
#include "tensorflow/formats/graph_file.h"
#include "tensorflow/formats/schema.h"
#include "tensorflow/formats/sorted_table.h"
#include "tensorflow/formats/values.h"

namespace meshwright::tf {
namespace {

using protobuf::Field;
using protobuf::Fields;
using protobuf::integerIn;
using protobuf::Malformed;
using protobuf::Message;
using schema::field;

constexpr char kBadChecksum[] = "does not match its checksum; the file is damaged";

std::string shardSuffix(int64_t shard, int64_t count) {
  const auto padded = [](int64_t number) {
    const std::string digits = std::to_string(number);
    return std::string(5 - std::min<size_t>(5, digits.size()), '0') + digits;
  };
  return ".data-" + padded(shard) + "-of-" + padded(count);
}

Slice decodeSlice(std::string_view message) {
  Slice slice;
  for (const auto extent : protobuf::repeatedIn(message, field("TensorSliceProto", "extent"))) {
    slice.starts.push_back(integerIn(extent, field("Extent", "start")));
    slice.lengths.push_back(-1);
    for (const Field& each : Fields(extent)) {
      if (each.number == field("Extent", "length")) slice.lengths.back() = each.integer();
    }
  }
  return slice;
}

Checkpoint::Entry decodeEntry(std::string_view message) {
  Checkpoint::Entry entry = {
      .type = static_cast<DataType>(integerIn(message, field("BundleEntryProto", "dtype"))),
      .dimensions =
          decodeDimensions(protobuf::bytesIn(message, field("BundleEntryProto", "shape"))),
      .shard = integerIn(message, field("BundleEntryProto", "shard_id")),
      .offset = integerIn(message, field("BundleEntryProto", "offset")),
      .size = integerIn(message, field("BundleEntryProto", "size")),
      .encoded = std::string(message)};
  for (const Field& each : Fields(message)) {
    if (each.number == field("BundleEntryProto", "crc32c")) entry.checksum = each.fixed32();
    if (each.number != field("BundleEntryProto", "slices")) continue;
    if (!entry.slices.emplace_back(decodeSlice(each.bytes())).dimensionsWithin(entry.dimensions)) {
      throw Malformed("a slice lies outside its tensor", each.encoded);
    }
  }
  return entry;
}

/// Lengths, a checksum of them, and then the characters. Absent if the checksum of all is wrong,
/// which takes each length as a word instead of the varint that it is stored as.
std::optional<std::vector<std::string>> decodeStrings(std::string_view bytes, int64_t count,
                                                      uint32_t checksum) {
  std::vector<uint64_t> lengths;
  std::string words;
  while (std::ssize(lengths) < count) {
    const uint64_t length = lengths.emplace_back(protobuf::takeVarint(bytes));
    appendLittleEndian(words, length, length > UINT32_MAX ? 8 : 4);
  }
  if (bytes.size() < 4 || !isStoredAs(crc32c(bytes, crc32c(words)), checksum)) {
    return std::nullopt;
  }
  bytes.remove_prefix(4);
  std::vector<std::string> strings;
  for (const uint64_t length : lengths) {
    if (length > bytes.size()) throw Malformed("a string runs past its tensor", bytes);
    strings.emplace_back(bytes.substr(0, length));
    bytes.remove_prefix(length);
  }
  return strings;
}

std::string cut(const Tensor& whole, const Slice& slice) {
  const int64_t width = bytesOf(whole.shape()->type);
  std::string part;
  slice.forEachRun(whole.dimensions, [&](int64_t inWhole, int64_t, int64_t count) {
    part.append(*whole.bytes, inWhole * width, count * width);
  });
  return part;
}

Tensor withAllElements(const Tensor& tensor) {
  const Shape shape = *tensor.shape();
  if (std::ssize(*tensor.bytes) == shape.bytes()) return tensor;
  std::string bytes;
  while (std::ssize(bytes) < shape.bytes()) bytes += *tensor.bytes;
  return Tensor::ofBytes(shape, std::move(bytes));
}

/// Without the fields that say where its bytes are and what they add up to.
Message withoutPlace(std::string_view entry) {
  Message message;
  for (const Field& each : Fields(entry)) {
    if (each.number != field("BundleEntryProto", "shard_id") &&
        each.number != field("BundleEntryProto", "offset") &&
        each.number != field("BundleEntryProto", "crc32c")) {
      message.append(each.encoded);
    }
  }
  return message;
}

}  // namespace

Result<Checkpoint> Checkpoint::open(const std::string& prefix, const FileReader& read) {
  Checkpoint checkpoint;
  checkpoint.prefix_ = prefix;
  const Result<SharedBytes> index = read(checkpoint.indexPath());
  if (!index.ok()) return index.status();
  const Result<int64_t> shards = catchMalformed(checkpoint.indexPath(), index->view, [&] {
    const std::map<std::string, std::string_view> table = readSortedTable(index->view);
    if (!table.contains("")) throw Malformed("it has no header");
    const std::string_view header = table.at("");
    if (integerIn(header, field("BundleHeaderProto", "endianness")) != 0) {
      throw Malformed("it was written on a big-endian machine");
    }
    checkpoint.header_ = header;
    const int64_t count = integerIn(header, field("BundleHeaderProto", "num_shards"));
    for (const auto& [key, value] : table) {
      if (key.empty()) continue;
      const Entry& entry = checkpoint.entries_[key] = decodeEntry(value);
      if (entry.shard < 0 || entry.shard >= count) {
        throw Malformed("tensor " + quote(key) + " is in a shard that the header does not count");
      }
    }
    return count;
  });
  if (!shards.ok()) return shards.status();
  for (int64_t i = 0; i < *shards; ++i) {
    Result<SharedBytes> shard = read(prefix + shardSuffix(i, *shards));
    if (!shard.ok()) return shard.status();
    checkpoint.shards_.push_back(*std::move(shard));
  }
  return checkpoint;
}

std::vector<std::string> Checkpoint::paths() const {
  std::vector<std::string> paths = {indexPath()};
  for (int64_t i = 0; i < std::ssize(shards_); ++i) {
    paths.push_back(prefix_ + shardSuffix(i, std::ssize(shards_)));
  }
  return paths;
}

Status Checkpoint::blameIndex(std::string_view key, const std::string& cause) const {
  return {StatusCode::InvalidArgument, indexPath() + ": tensor " + quote(key) + " " + cause};
}

Status Checkpoint::blameShard(std::string_view key, const Entry& entry,
                              const std::string& cause) const {
  return {StatusCode::InvalidArgument, prefix_ + shardSuffix(entry.shard, std::ssize(shards_)) +
                                           ": tensor " + quote(key) + " " + cause};
}

Result<const Checkpoint::Entry*> Checkpoint::find(std::string_view key) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return blameIndex(key, "is missing");
  return &found->second;
}

Result<std::string_view> Checkpoint::storedBytes(std::string_view key, const Entry& entry) const {
  const std::string_view shard = shards_[entry.shard].view;
  if (holdsRange(shard, entry.offset, entry.size)) return shard.substr(entry.offset, entry.size);
  return blameShard(
      key, entry,
      "lies beyond the file's " + std::to_string(shard.size()) + " bytes; is it truncated?");
}

Result<std::string_view> Checkpoint::verifiedElements(std::string_view key,
                                                      const Shape& shape) const {
  const Result<const Entry*> found = find(key);
  if (!found.ok()) return found.status();
  const Entry& entry = **found;
  if (entry.size != shape.bytes()) {
    return blameIndex(
        key, "is " + shape.toString() + ", but has " + std::to_string(entry.size) + " bytes");
  }
  Result<std::string_view> bytes = storedBytes(key, entry);
  if (!bytes.ok() || isStoredAs(crc32c(*bytes), entry.checksum)) return bytes;
  return blameShard(key, entry, kBadChecksum);
}

Result<std::string> Checkpoint::joinSlices(std::string_view key, const Entry& entry,
                                           const Shape& shape) const {
  std::vector<std::string_view> parts;
  int64_t missing = shape.bytes();
  for (const Slice& slice : entry.slices) {
    const Result<std::string_view> part = verifiedElements(
        slice.keyWithin(key), {shape.type, *slice.dimensionsWithin(shape.dimensions)});
    if (!part.ok()) return part.status();
    missing -= std::ssize(parts.emplace_back(*part));
  }
  const Status gaps = blameIndex(key, "has slices that overlap or leave gaps");
  if (missing != 0) return gaps;
  const int64_t width = bytesOf(shape.type);
  std::string whole(shape.bytes(), '\0');
  std::vector<bool> isFilled(shape.elementCount());
  for (size_t i = 0; i < parts.size(); ++i) {
    entry.slices[i].forEachRun(shape.dimensions, [&](int64_t to, int64_t from, int64_t count) {
      parts[i].copy(&whole[to * width], count * width, from * width);
      std::fill_n(isFilled.begin() + to, count, true);
    });
  }
  if (std::ranges::find(isFilled, false) != isFilled.end()) return gaps;
  return whole;
}

Result<Tensor> Checkpoint::read(std::string_view key) const {
  const Result<const Entry*> found = find(key);
  if (!found.ok()) return found.status();
  const Entry& entry = **found;
  const std::optional<ElementType> type = elementTypeOf(entry.type);
  if (!type) return blameIndex(key, "holds " + nameOf(entry.type) + ", not numbers");
  const Shape shape = {*type, entry.dimensions};
  if (!entry.slices.empty()) {
    Result<std::string> whole = joinSlices(key, entry, shape);
    if (!whole.ok()) return whole.status();
    return Tensor::ofBytes(shape, *std::move(whole));
  }
  const Result<std::string_view> bytes = verifiedElements(key, shape);
  if (!bytes.ok()) return bytes.status();
  return Tensor::ofBytes(shape, std::string(*bytes));
}

Result<Tensor> Checkpoint::read(std::string_view key, const Slice& slice) const {
  const Result<Tensor> whole = read(key);
  if (!whole.ok()) return whole.status();
  const std::optional<std::vector<int64_t>> dimensions = slice.dimensionsWithin(whole->dimensions);
  if (!dimensions) return blameIndex(key, "is too small for the slice that the graph restores");
  return Tensor::ofBytes({whole->shape()->type, *dimensions}, cut(*whole, slice));
}

Result<std::vector<std::string>> Checkpoint::readStrings(std::string_view key) const {
  const Result<const Entry*> found = find(key);
  if (!found.ok()) return found.status();
  const Entry& entry = **found;
  if (entry.type != DataType::String || !entry.slices.empty()) {
    return blameIndex(key, "is not a whole tensor of strings");
  }
  const Result<std::string_view> bytes = storedBytes(key, entry);
  if (!bytes.ok()) return bytes.status();
  auto strings = catchMalformed(paths()[1 + entry.shard], shards_[entry.shard].view, [&] {
    return decodeStrings(*bytes, Shape{.dimensions = entry.dimensions}.elementCount(),
                         entry.checksum);
  });
  if (!strings.ok()) return strings.status();
  if (!*strings) return blameShard(key, entry, kBadChecksum);
  return **std::move(strings);
}

Result<Checkpoint::Files> Checkpoint::rewrite(
    const std::map<std::string, Tensor>& replacements) const {
  std::map<std::string, Tensor> stored;
  for (const auto& [key, value] : replacements) {
    const Result<Tensor> old = read(key);
    if (!old.ok()) return old.status();
    if (old->shape() != value.shape()) return blameIndex(key, "must keep its type and shape");
    const Tensor whole = withAllElements(value);
    const std::vector<Slice>& slices = entries_.at(key).slices;
    if (slices.empty()) stored[key] = whole;
    for (const Slice& slice : slices) {
      const Shape part = {whole.shape()->type, *slice.dimensionsWithin(whole.dimensions)};
      stored[slice.keyWithin(key)] = Tensor::ofBytes(part, cut(whole, slice));
    }
  }
  std::map<std::string, std::string> table = {
      {"", Message().append(header_).integer(field("BundleHeaderProto", "num_shards"), 1).take()}};
  std::string data;
  for (const auto& [key, entry] : entries_) {
    const auto replaced = stored.find(key);
    const bool isKept = replaced == stored.end();
    const Result<std::string_view> bytes =
        isKept ? storedBytes(key, entry) : std::string_view(*replaced->second.bytes);
    if (!bytes.ok()) return bytes.status();
    table[key] = withoutPlace(entry.encoded)
                     .integer(field("BundleEntryProto", "offset"), std::ssize(data))
                     .number(field("BundleEntryProto", "crc32c"), protobuf::WireType::fixed32,
                             isKept ? entry.checksum : maskChecksum(crc32c(*bytes)))
                     .take();
    data += *bytes;
  }
  Files files = {{".index", writeSortedTable(table)}};
  files[shardSuffix(0, 1)] = std::move(data);
  return files;
}

}  // namespace meshwright::tf
