#include "tensorflow/formats/text_format.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <map>
#include <optional>

#include "support/binary.h"
#include "support/protobuf.h"
#include "tensorflow/formats/schema.h"
#include "tensorflow/formats/text_scanner.h"

namespace meshwright::tf {
namespace {

using protobuf::Message;
using protobuf::WireType;

/// Protobuf's own limit.
constexpr int kDeepestNesting = 100;

struct Type;

struct Member {
  uint32_t number = 0;
  const Type* type = nullptr;
};

struct Type {
  enum class Kind : uint8_t { Scalar, Enum, Message };

  std::string_view name;
  Kind kind = Kind::Scalar;
  std::map<std::string_view, Member> members;
};

/// The schema, with names resolved.
class Types {
 public:
  Types() {
    for (const schema::Declaration& each : schema::kMessages) declare(each, Type::Kind::Message);
    for (const schema::Declaration& each : schema::kEnums) declare(each, Type::Kind::Enum);
  }

  const Type& at(std::string_view name) const { return types_.at(name); }

 private:
  Type& named(std::string_view name) {
    const auto [entry, isNew] = types_.try_emplace(name, Type{.name = name});
    Type& type = entry->second;
    if (const size_t arrow = name.find('>'); isNew && arrow != std::string_view::npos) {
      type = {.name = "an entry of a map",
              .kind = Type::Kind::Message,
              .members = {{"key", {protobuf::kKey, &named(name.substr(0, arrow))}},
                          {"value", {protobuf::kValue, &named(name.substr(arrow + 1))}}}};
    }
    return type;
  }

  void declare(const schema::Declaration& declaration, Type::Kind kind) {
    Type& type = named(declaration.name);
    type.kind = kind;
    for (std::string_view rest = declaration.members; !rest.empty();) {
      const std::string_view text = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(rest.size(), text.size() + 1));
      const size_t equals = text.find('=');
      Member& member = type.members[text.substr(0, equals)];
      const char* end = std::from_chars(&text[equals + 1], text.end(), member.number).ptr;
      if (end != text.end()) member.type = &named({end + 1, text.end()});
    }
  }

  std::map<std::string_view, Type> types_;
};

std::optional<uint64_t> parseInteger(std::string_view word) {
  const bool isNegative = word.starts_with('-');
  word.remove_prefix(isNegative);
  const bool isHex = word.starts_with("0x") || word.starts_with("0X");
  const int base = isHex ? 16 : word.starts_with('0') ? 8 : 10;
  word.remove_prefix(isHex ? 2 : 0);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value, base);
  if (error != std::errc() || end != word.end()) return std::nullopt;
  if (isNegative && value > uint64_t{1} << 63) return std::nullopt;
  return isNegative ? -value : value;
}

std::optional<double> parseReal(std::string_view word) {
  // The wider type reads what overflows or underflows a double, which then rounds.
  long double wide = 0;
  double value = 0;
  std::from_chars_result parsed = std::from_chars(word.begin(), word.end(), value);
  if (parsed.ec == std::errc::result_out_of_range) {
    parsed = std::from_chars(word.begin(), word.end(), wide);
    value = static_cast<double>(wide);
  }
  const std::string_view suffix(parsed.ptr, word.end());
  if (parsed.ec != std::errc() || !(suffix.empty() || suffix == "f" || suffix == "F")) {
    return std::nullopt;
  }
  return value;
}

std::optional<uint64_t> parseBoolean(std::string_view word) {
  if (word == "true" || word == "True" || word == "t" || word == "1") return 1;
  if (word == "false" || word == "False" || word == "f" || word == "0") return 0;
  return std::nullopt;
}

std::optional<uint64_t> parseEnum(std::string_view word, const Type& type) {
  constexpr std::string_view kReference = "_REF";
  const bool isReference = type.name == "DataType" && word.ends_with(kReference);
  const auto found =
      type.members.find(word.substr(0, word.size() - isReference * kReference.size()));
  if (found == type.members.end()) return parseInteger(word);
  return found->second.number + isReference * schema::kReferenceOffset;
}

class Encoder {
 public:
  explicit Encoder(std::string_view text) : scanner_(text) {}

  /// `closer` is 0 for the outermost message.
  Message fields(const Type& type, char closer, int depth) {
    if (depth > kDeepestNesting) scanner_.fail("messages are nested too deeply");
    Message message;
    while (!scanner_.accept(closer)) {
      if (type.name == "Any" && scanner_.accept('[')) {
        scanner_.skipBracketed();
        scanner_.accept(':');
        open();
        scanner_.skipBracketed();
      } else {
        field(type, message, closer, depth);
      }
      if (!scanner_.accept(',')) scanner_.accept(';');
    }
    return message;
  }

 private:
  void field(const Type& type, Message& message, char closer, int depth) {
    const std::string_view name = scanner_.word();
    if (name.empty()) {
      scanner_.failExpecting(closer ? "a field or " + quote({&closer, 1}) : "a field");
    }
    const auto found = type.members.find(name);
    if (found == type.members.end()) {
      scanner_.fail(std::string(type.name) + " has no field " + quote(name));
    }
    const Member& member = found->second;
    if (member.type->kind == Type::Kind::Message) {
      scanner_.accept(':');
    } else {
      scanner_.expect(':');
    }
    if (!scanner_.accept('[')) return value(member, message, depth);
    if (scanner_.accept(']')) return;
    do {
      value(member, message, depth);
    } while (scanner_.accept(','));
    scanner_.expect(']');
  }

  /// Returns the bracket that will close it.
  char open() {
    if (scanner_.accept('<')) return '>';
    scanner_.expect('{');
    return '}';
  }

  void value(const Member& member, Message& message, int depth) {
    const Type& type = *member.type;
    if (type.kind == Type::Kind::Message) {
      message.message(member.number, fields(type, open(), depth + 1));
    } else if (type.name == "string") {
      message.bytes(member.number, scanner_.string());
    } else if (type.kind == Type::Kind::Enum) {
      message.integer(member.number,
                      require(parseEnum(scanner_.word(), type), "a " + std::string(type.name)));
    } else if (type.name == "bool") {
      message.integer(member.number, require(parseBoolean(scanner_.word()), "true or false"));
    } else if (type.name == "float") {
      const auto real = static_cast<float>(require(parseReal(scanner_.word()), "a number"));
      message.number(member.number, WireType::fixed32, std::bit_cast<uint32_t>(real));
    } else if (type.name == "double") {
      const double real = require(parseReal(scanner_.word()), "a number");
      message.number(member.number, WireType::fixed64, std::bit_cast<uint64_t>(real));
    } else {
      uint64_t bits = require(parseInteger(scanner_.word()), "an integer");
      if (type.name == "sint64") bits = protozero::encode_zigzag64(static_cast<int64_t>(bits));
      const WireType wire = type.name == "fixed32"   ? WireType::fixed32
                            : type.name == "fixed64" ? WireType::fixed64
                                                     : WireType::varint;
      message.number(member.number, wire, bits);
    }
  }

  template <typename Value>
  Value require(std::optional<Value> parsed, std::string_view expected) const {
    if (!parsed) scanner_.failExpecting(std::string(expected));
    return *parsed;
  }

  TextScanner scanner_;
};

class Printer {
 public:
  void fields(std::string_view bytes, const Type& type, int depth) {
    if (depth > kDeepestNesting) throw protobuf::Malformed("messages are nested too deeply");
    for (const protobuf::Field& field : protobuf::Fields(bytes)) {
      for (const auto& [name, member] : type.members) {
        if (member.number == field.number) value(field, name, *member.type, depth);
      }
    }
  }

  std::string text;

 private:
  void value(const protobuf::Field& field, std::string_view name, const Type& type, int depth) {
    const auto start = [&]() -> std::string& { return text.append(2 * depth, ' ').append(name); };
    if (type.kind == Type::Kind::Message) {
      start() += " {\n";
      fields(field.bytes(), type, depth + 1);
      text.append(2 * depth, ' ') += "}\n";
    } else if (type.name == "string") {
      start().append(": \"").append(escape(field.bytes())) += "\"\n";
    } else {
      const WireType wire = type.name == "float" || type.name == "fixed32"    ? WireType::fixed32
                            : type.name == "double" || type.name == "fixed64" ? WireType::fixed64
                                                                              : WireType::varint;
      field.forEachNumber(wire, [&](uint64_t bits) {
        start().append(": ").append(spell(bits, name, type)) += "\n";
      });
    }
  }

  static std::string escape(std::string_view bytes) {
    std::string escaped;
    for (const uint8_t byte : bytes) {
      if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
        escaped += static_cast<char>(byte);
        continue;
      }
      escaped += '\\';
      for (const int shift : {6, 3, 0}) escaped += static_cast<char>('0' + (byte >> shift & 7));
    }
    return escaped;
  }

  static std::string spell(uint64_t bits, std::string_view field, const Type& type) {
    const auto shortest = [](auto number) {
      std::array<char, 32> digits;
      return std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    };
    for (const auto& [name, member] : type.members) {
      if (member.number == bits) return std::string(name);
    }
    if (type.name == "bool") return bits != 0 ? "true" : "false";
    if (type.name == "float") return shortest(std::bit_cast<float>(static_cast<uint32_t>(bits)));
    if (type.name == "double") return shortest(std::bit_cast<double>(bits));
    if (type.name == "sint64") return shortest(protozero::decode_zigzag64(bits));
    const bool isUnsigned = type.name == "fixed64" || field == "uint64_val" || field == "hash_code";
    return isUnsigned ? shortest(bits) : shortest(static_cast<int64_t>(bits));
  }
};

const Types& allTypes() {
  static const Types all;
  return all;
}

}  // namespace

std::string printText(std::string_view bytes, std::string_view type) {
  Printer printer;
  printer.fields(bytes, allTypes().at(type), 0);
  return std::move(printer.text);
}

EncodedMessage encodeText(std::string_view text, std::span<const std::string_view> types) {
  const Types& all = allTypes();
  const std::string_view first = TextScanner(text).word();
  const auto match = std::ranges::find_if(
      types, [&](std::string_view type) { return all.at(type).members.contains(first); });
  const std::string_view type = match == types.end() ? types.front() : *match;
  return {type, Encoder(text).fields(all.at(type), '\0', 0).take()};
}

}  // namespace meshwright::tf
