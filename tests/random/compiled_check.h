#pragma once

#include "driver/compile.h"
#include "testing/random_program.h"

namespace meshwright::testing {

/// Compiles and runs `program`, and says what went wrong: a refusal, a wrong element, a write to an
/// argument that was not donated or just outside a buffer, or a second run that gives other bits.
/// A sharded program runs on devices of its own, with garbage in its arguments' padding; its
/// layouts must be those asked for, and its replicas must agree. A program whose loops do not end
/// passes unrun.
std::optional<std::string> checkCompiled(const TestProgram& program, const CompileOptions& options,
                                         Workers& workers);

/// Some seeds leave constants unfolded, so that kernels meet them too; some run out of fuel; and
/// some get the vectors of older processors.
inline CompileOptions optionsFor(uint64_t seed, int threads) {
  constexpr int kVectorBytes[] = {64, 32, 64, 32, 16};
  return {.threads = threads,
          .fuel = seed % 7 == 0 ? std::optional<int64_t>(seed % 61) : std::nullopt,
          .foldConstants = seed % 4 != 0,
          .mostVectorBytes = kVectorBytes[seed % 5],
          .mostShapeFreeKernels = seed % 3 == 0 ? 1000 : 0,
          .verifyEachPass = true};
}

}  // namespace meshwright::testing
