#include "runtime/kernels/bf16_pairs.h"

#include <cstdlib>

#include "support/denormals.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/bf16_pairs.cpp"
#include <hwy/foreach_target.h>

#include "runtime/kernels/register_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_AVX3

struct PairProduct : TileProduct<float> {};

template <>
struct Accumulation<PairProduct> {
  static HWY_INLINE Vector<float> add(Vector<float> left, Vector<float> right, Vector<float> sum) {
    // Highway has no target with this instruction.
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
    return sum;
  }
};

bool pairsPay() {
  // It doubles the arithmetic of a cycle on AMD's cores. It has not been measured on others.
  return __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
}

void multiplyPairTiles(const TileProduct<float>& product) {
  multiplyTiles<float>(PairProduct{product}, product.columns);
}

#else

bool pairsPay() { return false; }
void multiplyPairTiles(const TileProduct<float>&) { std::abort(); }

#endif

/// Packs one step of pairs. `second` may be null.
void interleave(CopyAxis lines, const uint16_t* first, const uint16_t* second, float* to) {
  const auto write = [&](int64_t from, int64_t at) {
    const uint32_t pair = first[from] | (second ? uint32_t{second[from]} << 16 : 0);
    std::memcpy(to + at, &pair, sizeof pair);
  };
  if (lines.from == 1 && lines.to == 1 && second) {
    for (int64_t i = 0; i < lines.size; ++i) write(i, i);
  } else {
    for (int64_t i = 0; i < lines.size; ++i) write(i * lines.from, i * lines.to);
  }
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshwright::kernels {

HWY_EXPORT(pairsPay);
HWY_EXPORT(multiplyPairTiles);
HWY_EXPORT(interleave);

bool canMultiplyPairs() {
  return DenormalScope::current() == Denormals::Flush && HWY_DYNAMIC_DISPATCH(pairsPay)();
}

void packPairs(CopyAxis lines, CopyAxis depth, const void* from, float* to) {
  const auto* halves = static_cast<const uint16_t*>(from);
  int64_t pair = 0;
  if (depth.from == 1 && depth.to == 1) {
    pair = depth.size / 2;
    for (int64_t i = 0; i < lines.size; ++i)
      std::memcpy(to + i * lines.to, halves + i * lines.from, pair * sizeof(float));
  } else if (depth.from == 1 && depth.size > 1 && lines.from % 2 == 0 &&
             reinterpret_cast<uintptr_t>(from) % sizeof(float) == 0) {
    pair = depth.size / 2;
    copyMatrix({lines.size, lines.from / 2, lines.to}, {pair, 1, depth.to}, ElementType::F32, from,
               to);
  }
  const auto interleaveStep = HWY_DYNAMIC_DISPATCH(interleave);
  for (; 2 * pair < depth.size; ++pair) {
    const uint16_t* first = halves + 2 * pair * depth.from;
    interleaveStep(lines, first, 2 * pair + 1 < depth.size ? first + depth.from : nullptr,
                   to + pair * depth.to);
  }
}

void multiplyPairs(const TileProduct<float>& product) {
  HWY_DYNAMIC_DISPATCH(multiplyPairTiles)(product);
}

}  // namespace meshwright::kernels
#endif
