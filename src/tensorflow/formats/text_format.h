// The text format of protocol buffers, as in `.pbtxt` files.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace meshwright::tf {

struct EncodedMessage {
  /// A message of `schema.h`.
  std::string_view type;
  std::string bytes;
};

/// Encodes `text` as the first of `types` that has its first field. The contents of an expanded
/// `Any` are dropped. Throws `protobuf::Malformed`, whose cause starts with the line and column.
EncodedMessage encodeText(std::string_view text, std::span<const std::string_view> types);

/// The inverse, which drops the fields that `schema.h` lacks. Throws `protobuf::Malformed`.
std::string printText(std::string_view bytes, std::string_view type);

}  // namespace meshwright::tf
