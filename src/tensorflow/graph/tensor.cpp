#include "tensorflow/graph/tensor.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace meshwright::tf {
namespace {

constexpr std::pair<DataType, ElementType> kNumericTypes[] = {
    {DataType::Bool, ElementType::Bool},       {DataType::Int8, ElementType::I8},
    {DataType::Int16, ElementType::I16},       {DataType::Int32, ElementType::I32},
    {DataType::Int64, ElementType::I64},       {DataType::UInt8, ElementType::U8},
    {DataType::UInt16, ElementType::U16},      {DataType::UInt32, ElementType::U32},
    {DataType::UInt64, ElementType::U64},      {DataType::BFloat16, ElementType::BF16},
    {DataType::Half, ElementType::F16},        {DataType::Float, ElementType::F32},
    {DataType::Double, ElementType::F64},      {DataType::Complex64, ElementType::C64},
    {DataType::Complex128, ElementType::C128},
};

template <typename Element>
std::vector<int64_t> widened(const Tensor& tensor) {
  std::vector<int64_t> values(tensor.elementCount());
  const size_t stride = tensor.bytes->size() == sizeof(Element) ? 0 : sizeof(Element);
  for (size_t i = 0; i < values.size(); ++i) {
    Element element;
    std::memcpy(&element, tensor.bytes->data() + i * stride, sizeof element);
    values[i] = static_cast<int64_t>(+element);
  }
  return values;
}

}  // namespace

std::optional<ElementType> elementTypeOf(DataType type) {
  for (auto [theirs, ours] : kNumericTypes) {
    if (theirs == type) return ours;
  }
  return std::nullopt;
}

DataType dataTypeOf(ElementType type) {
  for (auto [theirs, ours] : kNumericTypes) {
    if (ours == type) return theirs;
  }
  return DataType::Invalid;
}

bool PartialShape::isStatic() const {
  return dimensions && std::ranges::all_of(*dimensions, [](int64_t size) { return size >= 0; });
}

Tensor Tensor::ofBytes(const Shape& shape, std::string bytes) {
  return {dataTypeOf(shape.type), shape.dimensions,
          std::make_shared<const std::string>(std::move(bytes))};
}

Tensor Tensor::ofIntegers(DataType type, std::vector<int64_t> dimensions,
                          std::span<const int64_t> values) {
  const Shape shape{elementTypeOf(type).value_or(ElementType::I64), std::move(dimensions)};
  std::string bytes;
  // On a little-endian processor a narrower integer is the start of a wider one.
  for (const int64_t& value : values) {
    bytes.append(reinterpret_cast<const char*>(&value), bytesOf(shape.type));
  }
  return ofBytes(shape, std::move(bytes));
}

int64_t Tensor::elementCount() const { return Shape{.dimensions = dimensions}.elementCount(); }

std::optional<Shape> Tensor::shape() const {
  const std::optional<ElementType> element = elementTypeOf(type);
  if (!element) return std::nullopt;
  return Shape{*element, dimensions};
}

std::optional<std::vector<int64_t>> Tensor::integers() const {
  switch (type) {
    case DataType::Bool:
    case DataType::UInt8:
      return widened<uint8_t>(*this);
    case DataType::Int8:
      return widened<int8_t>(*this);
    case DataType::Int16:
      return widened<int16_t>(*this);
    case DataType::UInt16:
      return widened<uint16_t>(*this);
    case DataType::Int32:
      return widened<int32_t>(*this);
    case DataType::UInt32:
      return widened<uint32_t>(*this);
    case DataType::Int64:
    case DataType::UInt64:
      return widened<int64_t>(*this);
    default:
      return std::nullopt;
  }
}

bool Tensor::operator==(const Tensor& other) const {
  return type == other.type && dimensions == other.dimensions &&
         (bytes == other.bytes || (bytes && other.bytes && *bytes == *other.bytes));
}

}  // namespace meshwright::tf
