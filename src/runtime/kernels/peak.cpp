#include "runtime/kernels/peak.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/peak.cpp"
#include <hwy/foreach_target.h>

#include "runtime/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {

double multiplyAdd(int64_t iterations) {
  constexpr int kChains = kVectorRegisters * 3 / 4;
  volatile float opaque = 0.37F;
  const Vector<float> factor = splat<float>(opaque);
  Vector<float> sums[kChains];
  for (Vector<float>& sum : sums) sum = splat<float>(opaque);
  for (int64_t i = 0; i < iterations; ++i) {
    _Pragma("GCC unroll 24") for (Vector<float>& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
  for (const Vector<float>& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(Tag<float>(), sum));
  return 2.0 * kChains * kLanes<float> * static_cast<double>(iterations);
}

void readStreams(const float* array, int64_t count) {
  constexpr int kStreams = 4;
  const int64_t length = count / kStreams / kLanes<float> * kLanes<float>;
  Vector<float> sums[kStreams];
  for (Vector<float>& sum : sums) sum = splat<float>(0);
  for (int64_t i = 0; i < length; i += kLanes<float>) {
    MESHWRIGHT_UNROLL
    for (int s = 0; s < kStreams; ++s) sums[s] = hn::Add(sums[s], load(array + s * length + i));
  }
  [[maybe_unused]] volatile float opaque = 0;
  for (const Vector<float>& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(Tag<float>(), sum));
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshwright::kernels {

HWY_EXPORT(multiplyAdd);
HWY_EXPORT(readStreams);

double multiplyAddAtPeak(int64_t iterations) {
  return HWY_DYNAMIC_DISPATCH(multiplyAdd)(iterations);
}

void readAtPeak(const float* array, int64_t count) {
  HWY_DYNAMIC_DISPATCH(readStreams)(array, count);
}

}  // namespace meshwright::kernels
#endif
