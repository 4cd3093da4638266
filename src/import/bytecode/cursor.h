// Reads the primitives of MLIR bytecode from bytes that may be anything.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/Twine.h>

namespace meshwright {

/// What the cursors over one file share.
struct BytecodeFile {
  llvm::StringRef bytes;
  /// The first fault found, with its offset; empty if there is none.
  std::string fault;
};

/// After a fault anywhere in the file, every read gives zero or nothing, so loops end and callers
/// need only check `ok` before they use a number as an index.
class Cursor {
 public:
  Cursor(BytecodeFile& file, llvm::StringRef bytes) : file_(&file), rest_(bytes) {}

  bool ok() const { return file_->fault.empty(); }
  bool atEnd() const { return rest_.empty() || !ok(); }
  llvm::StringRef rest() const { return rest_; }
  /// From the start of the file.
  size_t offset() const { return rest_.data() - file_->bytes.data(); }
  /// Records `fault` unless `holds`, and returns `ok()`.
  bool require(bool holds, const llvm::Twine& fault) {
    if (!holds) fail(fault);
    return ok();
  }
  void fail(const llvm::Twine& fault);

  uint8_t byte();
  uint64_t number();
  int64_t signedNumber();
  /// A number whose lowest bit is a flag.
  std::pair<uint64_t, bool> flaggedNumber();
  /// The length of a list whose items follow, and so take at least a byte each.
  uint64_t count() { return boundedCount(number()); }
  uint64_t boundedCount(uint64_t count);

  Cursor take(uint64_t size);
  /// Bytes after their count.
  Cursor blob() { return take(number()); }
  llvm::StringRef terminatedString();
  /// The identifier and content of a section.
  std::pair<uint8_t, Cursor> section();

  /// The entry of `table` at `index`, or a default one after a fault.
  template <typename T>
  T entryOf(const std::vector<T>& table, uint64_t index, const char* what) {
    return require(index < table.size(), "no such " + llvm::Twine(what)) ? table[index] : T{};
  }

 private:
  BytecodeFile* file_;
  llvm::StringRef rest_;
};

}  // namespace meshwright
