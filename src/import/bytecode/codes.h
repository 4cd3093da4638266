// The numbers by which MLIR's bytecode and the VHLO dialect name things.
#pragma once

#include <cstdint>
#include <utility>

#include <llvm/ADT/StringRef.h>

#include "support/shape.h"

namespace meshwright::bytecode {

inline constexpr llvm::StringLiteral kMagic = "ML\xefR";
/// Every release of StableHLO from 1.0 writes this version of the container.
inline constexpr uint64_t kVersion = 6;

namespace section {
enum : uint8_t { kStrings, kDialects, kAttributes, kAttributeSizes, kOps, kProperties = 8, kCount };
}  // namespace section

/// The bits that say which parts an op has.
enum OpPart : uint8_t {
  kHasAttributes = 0x01,
  kHasResults = 0x02,
  kHasOperands = 0x04,
  kHasRegions = 0x10,
  kHasUseOrders = 0x20,
  kHasProperties = 0x40,
  kKnownParts = 0x77,
};

// clang-format off
enum class BuiltinAttribute : uint64_t {
  Array = 0, Dictionary = 1, String = 2, Symbol = 4, Integer = 8, CallSite = 10, FileLineColumn = 11,
  Fused = 12, FusedWithMetadata = 13, Name = 14, UnknownLocation = 15, FileRange = 22,
};

enum class VhloAttribute : uint64_t {
  Array = 1, Boolean = 2, ComparisonDirection = 3, ComparisonType = 4, ApiVersion = 5,
  Dictionary = 6, FftType = 7, Float = 8, Integer = 9, Alias = 10, RngAlgorithm = 12,
  RngDistribution = 13, String = 14, Tensor = 15, Transpose = 16, Type = 17,
  SubAxis = 21, Axis = 22, GroupsAlongAxes = 23, MeshAxis = 24, Mesh = 25,
};

enum class VhloType : uint64_t {
  Complex = 1, Function = 8, Index = 9, Tensor = 20, BoundedTensor = 21, Token = 22, Tuple = 23,
  None = 33, Future = 42,
};

inline constexpr std::pair<uint64_t, ElementType> kVhloElementTypes[] = {
    {0, ElementType::Bool}, {2, ElementType::BF16}, {3, ElementType::F16}, {4, ElementType::F32},
    {5, ElementType::F64}, {6, ElementType::F8E4M3FN}, {7, ElementType::F8E5M2},
    {10, ElementType::I4}, {11, ElementType::I8}, {12, ElementType::I16}, {13, ElementType::I32},
    {14, ElementType::I64}, {15, ElementType::U4}, {16, ElementType::U8}, {17, ElementType::U16},
    {18, ElementType::U32}, {19, ElementType::U64}, {27, ElementType::F8E4M3FNUZ},
    {28, ElementType::F8E5M2FNUZ}, {29, ElementType::F8E4M3B11FNUZ}, {31, ElementType::I2},
    {32, ElementType::U2}, {35, ElementType::F8E4M3}, {36, ElementType::F8E3M4},
    {37, ElementType::F4E2M1FN}, {38, ElementType::F6E2M3FN}, {39, ElementType::F6E3M2FN},
    {40, ElementType::F8E8M0FNU},
};
// clang-format on

inline constexpr const char* kComparisonDirections[] = {"EQ", "NE", "GE", "GT", "LE", "LT"};
inline constexpr const char* kFftTypes[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
inline constexpr const char* kTransposes[] = {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE",
                                              "ADJOINT"};

}  // namespace meshwright::bytecode
