// How steps name memory and code.
#pragma once

#include <cstdint>

namespace meshwright {

/// A place in the memory of a run. The bases are the arena, the constants, each argument and then
/// each result. Temporaries on file have a base of their own.
struct Address {
  static constexpr int kSpill = -1, kArena = 0, kConstants = 1, kFirstArgument = 2;

  int base = kArena;
  int64_t offset = 0;
};

/// The position of a generated function in `Schedule::functions`.
using FunctionId = int;

/// Computes rows [begin, end) of a fusion, given its inputs and then its results.
using StageFunction = void (*)(void* const* operands, int64_t begin, int64_t end);

}  // namespace meshwright
