// Whether the processor computes with denormal numbers, which can be a hundred times slower.
#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace meshwright {

enum class Denormals : uint8_t {
  Keep,   ///< As IEEE 754 says.
  Flush,  ///< Denormal operands and results become zero, as under XLA's CPU back end.
};

/// Sets the calling thread's treatment of denormals until the end of the scope.
class DenormalScope {
 public:
  explicit DenormalScope(Denormals mode) : saved_(readControl()) {
    writeControl(mode == Denormals::Flush ? saved_ | kFlushBits : saved_ & ~kFlushBits);
  }
  ~DenormalScope() { writeControl(saved_); }
  DenormalScope(const DenormalScope&) = delete;
  DenormalScope& operator=(const DenormalScope&) = delete;

  static Denormals current() {
    return (readControl() & kFlushBits) != 0 ? Denormals::Flush : Denormals::Keep;
  }

 private:
#if defined(__x86_64__)
  /// MXCSR's flush-to-zero and denormals-are-zero bits.
  static constexpr uint64_t kFlushBits = 0x8040;
  static uint64_t readControl() { return _mm_getcsr(); }
  static void writeControl(uint64_t control) { _mm_setcsr(control); }
#elif defined(__aarch64__)
  /// FPCR's FZ bit.
  static constexpr uint64_t kFlushBits = uint64_t{1} << 24;
  static uint64_t readControl() {
    uint64_t control;
    asm volatile("mrs %0, fpcr" : "=r"(control));
    return control;
  }
  static void writeControl(uint64_t control) { asm volatile("msr fpcr, %0" : : "r"(control)); }
#else
#error "Meshwright supports x86-64 and AArch64"
#endif

  uint64_t saved_;
};

}  // namespace meshwright
