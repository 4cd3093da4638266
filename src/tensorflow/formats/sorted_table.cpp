#include "tensorflow/formats/sorted_table.h"

#include <iterator>

#include "support/binary.h"
#include "support/protobuf.h"
#include "tensorflow/formats/crc32c.h"

namespace meshwright::tf {
namespace {

using protobuf::Malformed;
using protobuf::takeVarint;
using Entries = std::map<std::string, std::string_view>;

constexpr uint64_t kMagic = 0xDB4775248B80FB57;
constexpr size_t kFooterBytes = 48, kMagicBytes = 8;
/// After each block: how it is compressed, and a checksum.
constexpr size_t kTrailerBytes = 5;
constexpr size_t kBlockBytes = 256 << 10;
/// Writers spell out every sixteenth key, so keys that share much more are made to exhaust memory.
constexpr size_t kMostKeyBytesPerByte = 64;

/// Takes an offset and a size from the front of `handle`, and returns the block that they locate.
std::string_view takeBlock(std::string_view& handle, std::string_view file) {
  const std::string_view where = handle;
  const uint64_t offset = takeVarint(handle), size = takeVarint(handle);
  if (!holdsRange(file, offset, size) || !holdsRange(file, offset + size, kTrailerBytes)) {
    throw Malformed("a block lies beyond the end of the file", where);
  }
  const std::string_view block = file.substr(offset, size);
  if (!isStoredAs(crc32c(file.substr(offset, size + 1)),
                  loadLittleEndian(file, offset + size + 1, 4))) {
    throw Malformed("a block's checksum does not match; the file is damaged", block);
  }
  if (file[offset + size] != 0) {
    throw Malformed("a block is compressed; save it again with TensorFlow 1.1 or later", block);
  }
  return block;
}

/// Adds entries, which must follow those that are there.
void readBlock(std::string_view block, Entries& entries) {
  const uint64_t restarts = block.size() < 4 ? 0 : loadLittleEndian(block, block.size() - 4, 4);
  if (4 * (restarts + 1) > block.size()) throw Malformed("a block is too short", block);
  size_t room = kMostKeyBytesPerByte * block.size();
  block.remove_suffix(4 * (restarts + 1));
  for (std::string key; !block.empty();) {
    const std::string_view where = block;
    const uint64_t shared = takeVarint(block), added = takeVarint(block), size = takeVarint(block);
    if (shared > key.size() || !holdsRange(block, added, size) || shared + added > room) {
      throw Malformed("an entry does not fit its block", where);
    }
    key.replace(shared, std::string::npos, block.substr(0, added));
    room -= key.size();
    if (!entries.empty() && key <= entries.rbegin()->first) {
      throw Malformed("the key " + quote(key) + " is out of order", where);
    }
    entries.emplace_hint(entries.end(), key, block.substr(added, size));
    block.remove_prefix(added + size);
  }
}

void appendVarint(std::string& bytes, uint64_t value) {
  protozero::write_varint(std::back_inserter(bytes), value);
}

/// Spells out every key, and so makes each a point where a search can restart.
class BlockWriter {
 public:
  void add(std::string_view key, std::string_view value) {
    appendLittleEndian(restarts_, entries_.size(), 4);
    for (const size_t length : {size_t{0}, key.size(), value.size()})
      appendVarint(entries_, length);
    entries_.append(key).append(value);
  }

  size_t size() const { return entries_.size(); }

  /// Appends the block to `file`, starts another, and returns the former's handle.
  std::string flush(std::string& file) {
    const size_t offset = file.size();
    if (restarts_.empty()) appendLittleEndian(restarts_, 0, 4);
    appendLittleEndian(file.append(entries_).append(restarts_), restarts_.size() / 4, 4);
    std::string handle;
    appendVarint(handle, offset);
    appendVarint(handle, file.size() - offset);
    file += '\0';
    appendLittleEndian(file, maskChecksum(crc32c(std::string_view(file).substr(offset))), 4);
    *this = {};
    return handle;
  }

 private:
  std::string entries_, restarts_;
};

}  // namespace

std::map<std::string, std::string_view> readSortedTable(std::string_view file) {
  if (file.size() < kFooterBytes ||
      loadLittleEndian(file, file.size() - kMagicBytes, kMagicBytes) != kMagic) {
    throw Malformed("it does not end as a checkpoint's index does; is it truncated?");
  }
  std::string_view footer = file.substr(file.size() - kFooterBytes, kFooterBytes - kMagicBytes);
  takeBlock(footer, file);  // For filters, which checkpoints do not use.
  Entries handles, entries;
  readBlock(takeBlock(footer, file), handles);
  const char* end = file.data();
  for (auto& [key, handle] : handles) {
    const std::string_view block = takeBlock(handle, file);
    if (block.data() < end) throw Malformed("two blocks overlap", block);
    end = block.data() + block.size();
    readBlock(block, entries);
  }
  return entries;
}

std::string writeSortedTable(const std::map<std::string, std::string>& entries) {
  std::string file;
  BlockWriter block, handles;
  for (size_t left = entries.size(); const auto& [key, value] : entries) {
    block.add(key, value);
    if (--left == 0 || block.size() >= kBlockBytes) handles.add(key, block.flush(file));
  }
  std::string footer = BlockWriter().flush(file);
  footer += handles.flush(file);
  footer.resize(kFooterBytes - kMagicBytes);
  appendLittleEndian(footer, kMagic, kMagicBytes);
  return file + footer;
}

}  // namespace meshwright::tf
