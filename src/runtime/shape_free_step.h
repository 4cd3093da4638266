// A loop nest that needs no code for its own shape.
//
// Its generated functions work on flat runs of elements, so one compilation serves all shapes. The
// step walks the shape itself, and gathers into small blocks what does not lie flat in memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/address.h"
#include "support/workers.h"

namespace meshwright {

struct ShapeFreeStep {
  /// Its functions take a multiple of `kGrain` elements, and at most `kMostElements`, at a time.
  static constexpr int64_t kGrain = 64, kMostElements = 4096;
  static constexpr size_t kMostInputs = 32, kMostVaryingInputs = 8;

  /// The bytes of one element.
  struct Literal {
    std::string bytes;
  };
  /// Stands for an endless array of `int32_t` that counts from 0.
  struct Counter {};
  /// An `int32_t` in memory that shifts a window, once it is clamped.
  struct MovingStart {
    Address address;
    int64_t most = 0, stride = 0;
  };
  enum class Access : uint8_t { Uniform, Dense, Gathered };

  /// Offsets and strides are in elements.
  struct Input {
    std::variant<Address, Literal, Counter> source;
    int64_t elementBytes = 1;
    int64_t offset = 0;
    std::vector<int64_t> strides;
    std::vector<MovingStart> starts;
    Access access = Access::Uniform;
  };

  /// The reduced dimensions are all first in the shape, or all last.
  struct Reduction {
    /// Of two runs of elements.
    FunctionId combine = 0;
    int64_t length = 1;
    bool isLast = false;
    Literal init, identity;
  };

  /// Of the inputs, of which the uniform ones are single elements.
  FunctionId map = 0;
  std::vector<int64_t> shape;
  std::vector<Input> inputs;
  Address result;
  int64_t resultElementBytes = 1;
  std::optional<Reduction> reduction;
};

/// `bases` are those of the addresses, and `functions` those of the schedule.
void run(const ShapeFreeStep& step, std::byte* const* bases, void* const* functions,
         Workers& workers);

}  // namespace meshwright
