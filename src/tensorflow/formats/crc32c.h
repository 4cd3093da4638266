#pragma once

#include <cstdint>
#include <string_view>

namespace meshwright::tf {

/// The Castagnoli checksum of `bytes`, following data whose checksum was `before`.
uint32_t crc32c(std::string_view bytes, uint32_t before = 0);

/// As checkpoints store a checksum, since the data that it covers may hold others.
uint32_t maskChecksum(uint32_t checksum);
bool isStoredAs(uint32_t checksum, uint32_t stored);

}  // namespace meshwright::tf
