// TensorFlow's types, shapes and constant values.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/shape.h"

namespace meshwright::tf {

/// The numbers are TensorFlow's. A graph may hold others, which are kept as they are.
enum class DataType : int32_t {
  // clang-format off
  Invalid = 0,
  Float = 1, Double = 2, Int32 = 3, UInt8 = 4, Int16 = 5, Int8 = 6, String = 7, Complex64 = 8,
  Int64 = 9, Bool = 10, BFloat16 = 14, UInt16 = 17, Complex128 = 18, Half = 19, Resource = 20,
  Variant = 21, UInt32 = 22, UInt64 = 23,
  // clang-format on
};

/// Absent for strings, resources, variants and the like.
std::optional<ElementType> elementTypeOf(DataType type);
/// `Invalid` if TensorFlow has no such type.
DataType dataTypeOf(ElementType type);

struct PartialShape {
  /// Absent if even the rank is unknown. An unknown dimension is -1.
  std::optional<std::vector<int64_t>> dimensions;

  bool isStatic() const;
  bool operator==(const PartialShape&) const = default;
};

/// Copies share their elements.
struct Tensor {
  DataType type = DataType::Invalid;
  std::vector<int64_t> dimensions;
  /// For a numeric type: all elements in row-major order, or a single one that they all equal. For
  /// any other: the whole encoded `TensorProto`, which is written back as it came.
  std::shared_ptr<const std::string> bytes;

  static Tensor ofBytes(const Shape& shape, std::string bytes);
  /// `type` is `Bool` or an integer type.
  static Tensor ofIntegers(DataType type, std::vector<int64_t> dimensions,
                           std::span<const int64_t> values);

  int64_t elementCount() const;
  /// Absent unless the type is numeric.
  std::optional<Shape> shape() const;
  /// All elements, if they are integers or booleans.
  std::optional<std::vector<int64_t>> integers() const;

  bool operator==(const Tensor& other) const;
};

}  // namespace meshwright::tf
