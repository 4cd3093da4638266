// A test of many vectors for infinities and NaNs, at one instruction each.

#if defined(MESHWRIGHT_KERNELS_FINITENESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef MESHWRIGHT_KERNELS_FINITENESS_INL_H
#undef MESHWRIGHT_KERNELS_FINITENESS_INL_H
#else
#define MESHWRIGHT_KERNELS_FINITENESS_INL_H
#endif

#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {

/// `spoiled` starts as zeros. Zero times anything but a finite number is NaN.
HWY_INLINE Vector<float> spoilIfNotFinite(Vector<float> numbers, Vector<float> spoiled) {
  return hn::MulAdd(numbers, splat(0.0F), spoiled);
}

HWY_INLINE bool isUnspoiled(Vector<float> spoiled) {
  return hn::AllTrue(Tag<float>(), hn::Eq(spoiled, splat(0.0F)));
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
