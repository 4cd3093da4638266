// Reads 8-bit integers as vectors of floats, once for each instruction set.

#if defined(MESHWRIGHT_KERNELS_INT8_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MESHWRIGHT_KERNELS_INT8_INL_H
#undef MESHWRIGHT_KERNELS_INT8_INL_H
#else
#define MESHWRIGHT_KERNELS_INT8_INL_H
#endif

#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {

HWY_INLINE Vector<float> loadInt8(const int8_t* from) {
  const hn::Rebind<int8_t, Tag<float>> narrow;
  return hn::ConvertTo(Tag<float>(), hn::PromoteTo(Tag<int32_t>(), hn::LoadU(narrow, from)));
}

/// Reads at most `count` elements. The other lanes are zero.
HWY_INLINE Vector<float> loadInt8UpTo(const int8_t* from, int64_t count) {
  if (count >= kLanes<float>) return loadInt8(from);
  int8_t lanes[kLanes<float>] = {};
  std::memcpy(lanes, from, count);
  return loadInt8(lanes);
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
