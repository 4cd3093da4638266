#include "tensorflow/formats/values.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "support/binary.h"
#include "tensorflow/formats/schema.h"

namespace meshwright::tf {
namespace {

using protobuf::Field;
using protobuf::Fields;
using protobuf::Malformed;
using protobuf::Message;
using protobuf::WireType;
using schema::field;

constexpr int64_t kMostElements = int64_t{1} << 56;
/// The most that a tensor may grow to by repeating its last element, as TensorFlow has it do.
constexpr int64_t kMostPaddedBytes = int64_t{1} << 30;

/// The repeated field of `TensorProto` that lists elements of a type.
struct ValueField {
  uint32_t number;
  WireType wire;
  /// The bytes that one value takes in memory. A complex element is two values.
  int width;
  bool isSigned = false;
};

ValueField valueFieldOf(ElementType type) {
  using enum ElementType;
  const int width = static_cast<int>(bytesOf(type));
  switch (type) {
    case F32:
      return {field("TensorProto", "float_val"), WireType::fixed32, 4};
    case F64:
      return {field("TensorProto", "double_val"), WireType::fixed64, 8};
    case C64:
      return {field("TensorProto", "scomplex_val"), WireType::fixed32, 4};
    case C128:
      return {field("TensorProto", "dcomplex_val"), WireType::fixed64, 8};
    case F16:
    case BF16:
      return {field("TensorProto", "half_val"), WireType::varint, width};
    case Bool:
      return {field("TensorProto", "bool_val"), WireType::varint, width};
    case I64:
      return {field("TensorProto", "int64_val"), WireType::varint, width};
    case U32:
      return {field("TensorProto", "uint32_val"), WireType::varint, width};
    case U64:
      return {field("TensorProto", "uint64_val"), WireType::varint, width};
    default:
      return {field("TensorProto", "int_val"), WireType::varint, width, type != U8 && type != U16};
  }
}

/// No values mean zeros, and the last of too few stands for the rest.
void completeListedElements(std::string& bytes, const Shape& shape) {
  const size_t size = bytesOf(shape.type), whole = shape.bytes();
  if (bytes.size() % size != 0) throw Malformed("a complex tensor has half an element");
  if (bytes.empty()) bytes.assign(size, '\0');
  if (bytes.size() > whole) bytes.resize(whole);
  if (bytes.size() == size || bytes.size() == whole) return;
  if (shape.bytes() > kMostPaddedBytes) {
    throw Malformed("a tensor " + shape.toString() + " lists too few elements for its size");
  }
  const size_t listed = bytes.size();
  bytes.resize(whole);
  for (size_t i = listed; i < whole; ++i) bytes[i] = bytes[i - size];
}

/// Absent if it has a field that `Tensor` has no place for.
std::optional<Tensor> decodeTensor(std::string_view message) {
  Tensor tensor = {
      static_cast<DataType>(protobuf::integerIn(message, field("TensorProto", "dtype"))),
      decodeDimensions(protobuf::bytesIn(message, field("TensorProto", "tensor_shape")))};
  const std::optional<Shape> shape = tensor.shape();
  if (!shape) {
    tensor.bytes = std::make_shared<const std::string>(message);
    return tensor;
  }
  const ValueField values = valueFieldOf(shape->type);
  std::string_view content;
  std::string bytes;
  for (const Field& each : Fields(message)) {
    if (each.number == values.number) {
      each.forEachNumber(values.wire,
                         [&](uint64_t bits) { appendLittleEndian(bytes, bits, values.width); });
    } else if (each.number == field("TensorProto", "tensor_content")) {
      content = each.bytes();
    } else if (each.number != field("TensorProto", "dtype") &&
               each.number != field("TensorProto", "tensor_shape") &&
               each.number != field("TensorProto", "version_number")) {
      return std::nullopt;
    }
  }
  if (content.empty()) {
    completeListedElements(bytes, *shape);
  } else if (std::ssize(content) == shape->bytes()) {
    bytes = content;
  } else {
    throw Malformed("a tensor " + shape->toString() + " needs " + std::to_string(shape->bytes()) +
                    " bytes, but has " + std::to_string(content.size()));
  }
  if (shape->type == ElementType::Bool) {
    for (char& element : bytes) element = static_cast<char>(element != 0);
  }
  return Tensor::ofBytes(*shape, std::move(bytes));
}

Message encodeTensor(const Tensor& tensor) {
  Message message;
  const std::string_view bytes = tensor.bytes ? *tensor.bytes : std::string_view();
  const std::optional<Shape> shape = tensor.shape();
  if (!shape) return message.append(bytes);
  message.integer(field("TensorProto", "dtype"), static_cast<int>(tensor.type))
      .message(field("TensorProto", "tensor_shape"), encodeShape({tensor.dimensions}));
  if (shape->elementCount() == 0) return message;
  if (std::ssize(bytes) != bytesOf(shape->type)) {
    message.bytes(field("TensorProto", "tensor_content"), bytes);
    return message;
  }
  const ValueField values = valueFieldOf(shape->type);
  const int spare = 64 - 8 * values.width;
  for (size_t offset = 0; offset < bytes.size(); offset += values.width) {
    uint64_t bits = loadLittleEndian(bytes, offset, values.width);
    if (values.isSigned) bits = static_cast<int64_t>(bits << spare) >> spare;
    message.number(values.number, values.wire, bits);
  }
  return message;
}

Callee decodeCallee(std::string_view message) {
  Callee callee;
  for (const Field& each : Fields(message)) {
    if (each.number == field("NameAttrList", "name")) {
      callee.name = each.text();
    } else {
      callee.unknownFields += each.encoded;
    }
  }
  return callee;
}

float asFloat(uint64_t bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

template <typename Element, typename Convert>
std::vector<Element> numbersIn(std::string_view list, WireType wire, const Convert& convert) {
  std::vector<Element> elements;
  for (const Field& each : Fields(list)) {
    each.forEachNumber(wire, [&](uint64_t bits) { elements.push_back(convert(bits)); });
  }
  return elements;
}

template <typename Element>
std::vector<Element> varintsIn(std::string_view list) {
  return numbersIn<Element>(list, WireType::varint,
                            [](uint64_t bits) { return static_cast<Element>(bits); });
}

template <typename Decode>
auto messagesIn(std::string_view list, const Decode& decode) {
  std::vector<decltype(decode(list))> elements;
  for (const Field& each : Fields(list)) elements.push_back(decode(each.bytes()));
  return elements;
}

std::optional<Attribute> decodeList(std::string_view list) {
  uint32_t kind = 0;
  for (const Field& each : Fields(list)) {
    if (kind != 0 && kind != each.number) return std::nullopt;
    kind = each.number;
  }
  switch (kind) {
    case 0:
    case field("AttrList", "i"):
      return varintsIn<int64_t>(list);
    case field("AttrList", "b"):
      return varintsIn<bool>(list);
    case field("AttrList", "type"):
      return varintsIn<DataType>(list);
    case field("AttrList", "f"):
      return numbersIn<float>(list, WireType::fixed32, asFloat);
    case field("AttrList", "s"):
      return messagesIn(list, [](std::string_view text) { return std::string(text); });
    case field("AttrList", "shape"):
      return messagesIn(list, decodeShape);
    case field("AttrList", "func"):
      return messagesIn(list, decodeCallee);
    default:
      return std::nullopt;
  }
}

std::optional<Attribute> decodeModelledValue(const Field& value) {
  switch (value.number) {
    case field("AttrValue", "list"):
      return decodeList(value.bytes());
    case field("AttrValue", "s"):
      return value.text();
    case field("AttrValue", "i"):
      return value.integer();
    case field("AttrValue", "f"):
      return asFloat(value.fixed32());
    case field("AttrValue", "b"):
      return value.integer() != 0;
    case field("AttrValue", "type"):
      return static_cast<DataType>(value.integer());
    case field("AttrValue", "shape"):
      return decodeShape(value.bytes());
    case field("AttrValue", "tensor"):
      return decodeTensor(value.bytes());
    case field("AttrValue", "func"):
      return decodeCallee(value.bytes());
    default:
      return std::nullopt;
  }
}

Attribute decodeValue(std::string_view message) {
  const Field first = *Fields(message);
  std::optional<Attribute> value;
  if (first.encoded.size() == message.size()) value = decodeModelledValue(first);
  return value ? *std::move(value) : OpaqueAttribute{std::string(message)};
}

/// Writes an `AttrValue`, or with `isList` the elements of its list.
struct ValueEncoder {
  void operator()(const OpaqueAttribute& value) { message.append(value.bytes); }
  void operator()(bool value) {
    message.integer(isList ? field("AttrList", "b") : field("AttrValue", "b"), value);
  }
  void operator()(int64_t value) {
    message.integer(isList ? field("AttrList", "i") : field("AttrValue", "i"), value);
  }
  void operator()(float value) {
    message.number(isList ? field("AttrList", "f") : field("AttrValue", "f"), WireType::fixed32,
                   std::bit_cast<uint32_t>(value));
  }
  void operator()(const std::string& value) {
    message.bytes(isList ? field("AttrList", "s") : field("AttrValue", "s"), value);
  }
  void operator()(DataType value) {
    message.integer(isList ? field("AttrList", "type") : field("AttrValue", "type"),
                    static_cast<int>(value));
  }
  void operator()(const PartialShape& value) {
    message.message(isList ? field("AttrList", "shape") : field("AttrValue", "shape"),
                    encodeShape(value));
  }
  void operator()(const Tensor& value) {
    message.message(field("AttrValue", "tensor"), encodeTensor(value));
  }
  void operator()(const Callee& value) {
    message.message(
        isList ? field("AttrList", "func") : field("AttrValue", "func"),
        Message().bytes(field("NameAttrList", "name"), value.name).append(value.unknownFields));
  }
  template <typename Element>
  void operator()(const std::vector<Element>& values) {
    ValueEncoder list = {.isList = true};
    for (const auto& value : values) list(value);
    message.message(field("AttrValue", "list"), list.message);
  }

  bool isList = false;
  Message message;
};

OutputSignature decodeOutput(std::string_view message) {
  OutputSignature output;
  for (const Field& each : Fields(message)) {
    switch (each.number) {
      case field("ArgDef", "name"):
        output.name = each.text();
        break;
      case field("ArgDef", "type"):
        output.type = static_cast<DataType>(each.integer());
        break;
      case field("ArgDef", "type_attr"):
      case field("ArgDef", "type_list_attr"):
        output.typeAttribute = each.text();
        break;
      case field("ArgDef", "number_attr"):
        output.countAttribute = each.text();
        break;
      default:
        break;
    }
  }
  return output;
}

}  // namespace

PartialShape decodeShape(std::string_view message) {
  std::vector<int64_t> dimensions;
  for (const Field& each : Fields(message)) {
    if (each.number == field("TensorShapeProto", "unknown_rank") && each.integer()) return {};
    if (each.number != field("TensorShapeProto", "dim")) continue;
    dimensions.push_back(protobuf::integerIn(each.bytes(), field("Dim", "size")));
  }
  return {std::move(dimensions)};
}

std::vector<int64_t> decodeDimensions(std::string_view message) {
  PartialShape shape = decodeShape(message);
  if (!shape.isStatic()) throw Malformed("a tensor has an unknown or negative dimension");
  int64_t room = kMostElements;
  for (const int64_t size : *shape.dimensions) room /= std::max<int64_t>(size, 1);
  if (room == 0) throw Malformed("a tensor has too many elements");
  return *std::move(shape.dimensions);
}

Message encodeShape(const PartialShape& shape) {
  Message message;
  if (!shape.dimensions) return message.integer(field("TensorShapeProto", "unknown_rank"), 1);
  for (const int64_t size : *shape.dimensions) {
    message.message(field("TensorShapeProto", "dim"),
                    Message().integer(field("Dim", "size"), size));
  }
  return message;
}

void decodeAttribute(std::string_view entry, Attributes& attributes) {
  const std::string_view name = protobuf::bytesIn(entry, protobuf::kKey);
  try {
    attributes.insert_or_assign(std::string(name),
                                decodeValue(protobuf::bytesIn(entry, protobuf::kValue)));
  } catch (const Malformed& error) {
    throw Malformed("attribute " + quote(name) + ": " + error.what(), error.where);
  }
}

Message encodeAttribute(std::string_view name, const Attribute& value) {
  ValueEncoder encoder;
  std::visit(encoder, value);
  Message entry;
  entry.bytes(protobuf::kKey, name).message(protobuf::kValue, encoder.message);
  return entry;
}

OpSignature decodeOpDef(std::string_view message) {
  OpSignature signature;
  for (const Field& each : Fields(message)) {
    if (each.number == field("OpDef", "output_arg")) {
      signature.outputs.push_back(decodeOutput(each.bytes()));
    } else if (each.number == field("OpDef", "is_stateful")) {
      signature.isStateful = each.integer() != 0;
    } else if (each.number == field("OpDef", "attr")) {
      const std::string name(protobuf::bytesIn(each.bytes(), field("AttrDef", "name")));
      const auto value = protobuf::bytesIn(each.bytes(), field("AttrDef", "default_value"));
      if (!value.empty()) signature.defaults[name] = decodeValue(value);
    }
  }
  return signature;
}

}  // namespace meshwright::tf
