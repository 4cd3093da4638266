#include "import/bytecode/cursor.h"

#include <bit>

namespace meshwright {

void Cursor::fail(const llvm::Twine& fault) {
  if (!ok()) return;
  file_->fault = ("invalid bytecode at byte " + llvm::Twine(offset()) + ": " + fault).str();
}

uint8_t Cursor::byte() {
  if (!require(!rest_.empty(), "the data ends early")) return 0;
  uint8_t value = rest_.front();
  rest_ = rest_.drop_front();
  return value;
}

// The trailing zeros of the first byte count the bytes that follow it.
uint64_t Cursor::number() {
  uint8_t first = byte();
  if (first & 1) return first >> 1;
  int following = std::countr_zero(first);
  uint64_t high = 0;
  for (int i = 0; i < following; ++i) high |= uint64_t{byte()} << (8 * i);
  if (!ok()) return 0;
  return following == 8 ? high : (high << 8 | first) >> (following + 1);
}

int64_t Cursor::signedNumber() {
  uint64_t zigzag = number();
  return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
}

std::pair<uint64_t, bool> Cursor::flaggedNumber() {
  uint64_t value = number();
  return {value >> 1, value & 1};
}

uint64_t Cursor::boundedCount(uint64_t count) {
  return require(count <= rest_.size(), "a length exceeds the data that remains") ? count : 0;
}

Cursor Cursor::take(uint64_t size) {
  Cursor part(*file_, rest_.take_front(boundedCount(size)));
  rest_ = rest_.drop_front(part.rest_.size());
  return part;
}

llvm::StringRef Cursor::terminatedString() {
  llvm::StringRef text = take(rest_.find('\0')).rest();
  byte();
  return text;
}

std::pair<uint8_t, Cursor> Cursor::section() {
  constexpr uint8_t kAligned = 0x80;
  uint8_t header = byte();
  uint64_t size = number();
  if (header & kAligned) {
    uint64_t alignment = number();
    if (require(std::has_single_bit(alignment), "an alignment is not a power of two")) {
      take(-offset() & (alignment - 1));
    }
  }
  return {header & ~kAligned, take(size)};
}

}  // namespace meshwright
