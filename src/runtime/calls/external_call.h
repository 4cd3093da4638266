// A call out of a program, as the compiler describes it. See `ir/external_call_op.td`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/shape.h"

namespace meshwright {

/// The target that calls back the `Embedder`. Its attribute `index`, a `u64`, says what to call.
inline constexpr std::string_view kCallbackTarget = "meshwright.callback";
/// The target that does nothing, once its inputs have arrived.
inline constexpr std::string_view kFenceTarget = "meshwright.fence";

struct CallAttribute {
  enum class Kind : uint8_t { Scalar, Array, String, Dictionary };

  /// The position of the dictionary that holds it, which comes earlier; -1 for the outermost.
  int64_t parent = -1;
  std::string name;
  Kind kind = Kind::Scalar;
  ElementType type = ElementType::U8;
  std::string bytes;
};

struct CallArray {
  /// With its dimensions in the target's order.
  Shape shape;
  bool isToken = false;
};

struct ExternalCall {
  std::string target;
  /// The members of each dictionary are in order of name.
  std::vector<CallAttribute> attributes;
  std::vector<CallArray> inputs, results;
  /// For each result, the input that the target expects to find in its memory, or -1.
  std::vector<int64_t> aliases;
};

}  // namespace meshwright
