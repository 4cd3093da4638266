// Protocol buffers, field by field. They are built on protozero, which is all inline and so has no
// symbol that could clash with those of a framework in the same process.
#pragma once

#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace meshwright::protobuf {

using WireType = protozero::pbf_wire_type;

/// All that reading throws. A reader catches it at its boundary, and returns a `Status`.
struct Malformed : std::runtime_error {
  explicit Malformed(const std::string& cause, std::string_view where = {})
      : runtime_error(cause), where(where) {}

  /// The part of the input that starts at the mistake, if that is known.
  std::string_view where;
};

/// Removes a varint from the front of `bytes`.
inline uint64_t takeVarint(std::string_view& bytes) {
  const char* next = bytes.data();
  try {
    const uint64_t value = protozero::decode_varint(&next, bytes.data() + bytes.size());
    bytes.remove_prefix(next - bytes.data());
    return value;
  } catch (const protozero::exception&) {
    throw Malformed("a number is cut short or too long", bytes);
  }
}

struct Field {
  uint32_t number = 0;
  WireType type = WireType::unknown;
  /// With its key, as it would be written again.
  std::string_view encoded;
  /// Which of these holds the value depends on the wire type.
  uint64_t bits = 0;
  std::string_view payload;

  std::string_view bytes() const { return expect(WireType::length_delimited).payload; }
  std::string text() const { return std::string(bytes()); }
  int64_t integer() const { return static_cast<int64_t>(expect(WireType::varint).bits); }
  uint32_t fixed32() const { return expect(WireType::fixed32).bits; }

  /// Calls `visit(uint64_t)` for the numbers of a repeated field, which come packed or one by one.
  template <typename Visit>
  void forEachNumber(WireType element, const Visit& visit) const {
    if (type == element) return visit(bits);
    const size_t width = element == WireType::fixed32 ? 4 : 8;
    for (std::string_view rest = bytes(); !rest.empty();) {
      if (element == WireType::varint) {
        visit(takeVarint(rest));
        continue;
      }
      if (rest.size() < width) throw Malformed("a number is cut short", rest);
      uint64_t value = 0;
      rest.copy(reinterpret_cast<char*>(&value), width);
      rest.remove_prefix(width);
      visit(value);
    }
  }

 private:
  const Field& expect(WireType wanted) const {
    if (type == wanted) return *this;
    throw Malformed("field " + std::to_string(number) + " has the wrong wire type", encoded);
  }
};

/// The fields of a message, for a range-based loop.
class Fields {
 public:
  explicit Fields(std::string_view message) : rest_(message) { ++*this; }

  Fields begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  const Field& operator*() const { return field_; }
  bool operator==(std::default_sentinel_t) const { return field_.number == 0; }

  Fields& operator++() {
    field_ = {};
    try {
      if (!rest_.empty()) takeField();
    } catch (const protozero::end_of_buffer_exception&) {
      throw Malformed("a field runs past the end; the data is truncated or damaged", rest_);
    } catch (const protozero::exception&) {
      throw Malformed("no protocol buffer field starts like this", rest_);
    }
    return *this;
  }

 private:
  void takeField() {
    protozero::pbf_reader reader(rest_.data(), rest_.size());
    reader.next();
    field_.number = reader.tag();
    field_.type = reader.wire_type();
    if (field_.type == WireType::varint) {
      field_.bits = reader.get_uint64();
    } else if (field_.type == WireType::fixed32) {
      field_.bits = reader.get_fixed32();
    } else if (field_.type == WireType::fixed64) {
      field_.bits = reader.get_fixed64();
    } else {
      const protozero::data_view view = reader.get_view();
      field_.payload = {view.data(), view.size()};
    }
    field_.encoded = rest_.substr(0, rest_.size() - reader.length());
    rest_.remove_prefix(field_.encoded.size());
  }

  std::string_view rest_;
  Field field_;
};

/// The last value of a string or message field, which is empty if there is none.
inline std::string_view bytesIn(std::string_view message, uint32_t number) {
  std::string_view value;
  for (const Field& field : Fields(message)) {
    if (field.number == number) value = field.bytes();
  }
  return value;
}

/// All values of a repeated string or message field.
inline std::vector<std::string_view> repeatedIn(std::string_view message, uint32_t number) {
  std::vector<std::string_view> values;
  for (const Field& each : Fields(message)) {
    if (each.number == number) values.push_back(each.bytes());
  }
  return values;
}

/// The last value of a varint field, which is 0 if there is none.
inline int64_t integerIn(std::string_view message, uint32_t number) {
  int64_t value = 0;
  for (const Field& field : Fields(message)) {
    if (field.number == number) value = field.integer();
  }
  return value;
}

/// In an entry of any map.
inline constexpr uint32_t kKey = 1, kValue = 2;

/// Writes every field that it is given, even one with a default value.
class Message {
 public:
  Message& bytes(uint32_t number, std::string_view value) {
    protozero::pbf_writer(encoded_).add_bytes(number, value.data(), value.size());
    return *this;
  }
  Message& message(uint32_t number, const Message& value) { return bytes(number, value.encoded_); }
  Message& number(uint32_t number, WireType type, uint64_t bits) {
    protozero::pbf_writer writer(encoded_);
    if (type == WireType::varint) writer.add_uint64(number, bits);
    if (type == WireType::fixed32) writer.add_fixed32(number, bits);
    if (type == WireType::fixed64) writer.add_fixed64(number, bits);
    return *this;
  }
  Message& integer(uint32_t field, int64_t value) { return number(field, WireType::varint, value); }
  /// Appends fields that are encoded already.
  Message& append(std::string_view fields) {
    encoded_ += fields;
    return *this;
  }

  std::string_view view() const { return encoded_; }
  std::string take() { return std::move(encoded_); }

 private:
  std::string encoded_;
};

}  // namespace meshwright::protobuf
