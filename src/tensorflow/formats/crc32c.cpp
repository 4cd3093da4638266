#include "tensorflow/formats/crc32c.h"

#include <array>
#include <bit>
#include <cstring>

namespace meshwright::tf {
namespace {

/// `kTables[n][b]` is the remainder of the byte `b` followed by `n` zero bytes.
constexpr auto kTables = [] {
  constexpr uint32_t kPolynomial = 0x82F63B78;
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * kPolynomial;
      table[byte] = remainder;
    }
  }
  return tables;
}();

}  // namespace

uint32_t crc32c(std::string_view bytes, uint32_t before) {
  uint32_t state = ~before;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    uint64_t word;
    std::memcpy(&word, bytes.data(), sizeof word);
    word ^= state;
    state = 0;
    for (int i = 0; i < 8; ++i) state ^= kTables[7 - i][word >> 8 * i & 0xFF];
  }
  for (const uint8_t byte : bytes) state = state >> 8 ^ kTables[0][(state ^ byte) & 0xFF];
  return ~state;
}

uint32_t maskChecksum(uint32_t checksum) { return std::rotr(checksum, 15) + 0xA282EAD8; }

bool isStoredAs(uint32_t checksum, uint32_t stored) { return maskChecksum(checksum) == stored; }

}  // namespace meshwright::tf
