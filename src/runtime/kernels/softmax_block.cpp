#include "runtime/kernels/softmax_block.h"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/softmax_block.cpp"
#include <hwy/foreach_target.h>

#include "runtime/kernels/finiteness-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {
namespace {

using Floats = Vector<float>;
constexpr int64_t kWidth = kLanes<float>;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// For `x` that is not positive, or NaN. Results below the normal numbers are zero.
HWY_INLINE Floats exponential(Floats x) {
  // Adding this leaves an integer in the low bits, biased as an exponent is.
  const Floats shifter = splat(0x1.8p23F + 127);
  const Floats shifted = hn::MulAdd(x, splat(0x1.715476p0F), shifter);
  const Floats power = hn::Sub(shifted, shifter);
  Floats rest = hn::MulAdd(power, splat(-0x1.62e4p-1F), x);
  rest = hn::MulAdd(power, splat(-0x1.7f7d1cp-20F), rest);
  // The polynomial of least relative error, about 3e-9, among those that start with 1 + x.
  Floats series = splat(0.00138146F);
  for (const float term : {0.00836871564F, 0.041668389F, 0.166665211F, 0.49999994F, 1.0F, 1.0F})
    series = hn::MulAdd(series, rest, splat(term));
  const Floats scale =
      hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(hn::BitCast(Tag<int32_t>(), shifted)));
  return hn::IfThenZeroElse(hn::Lt(x, splat(-87.3F)), hn::Mul(series, scale));
}

HWY_INLINE hn::Mask<Tag<float>> loadHidden(const uint8_t* mask, int64_t count) {
  const hn::Rebind<uint8_t, Tag<float>> bytes;
  uint8_t padded[kWidth] = {};
  if (count < kWidth) mask = static_cast<const uint8_t*>(std::memcpy(padded, mask, count));
  const auto words = hn::PromoteTo(Tag<int32_t>(), hn::LoadU(bytes, mask));
  return hn::RebindMask(Tag<float>(), hn::Eq(words, hn::Zero(Tag<int32_t>())));
}

/// Returns the greatest of the row's scores, unless one is NaN, which then spoils its sum instead.
template <bool kMasked, bool kBiased>
HWY_INLINE float finishScores(const SoftmaxBlock& b, int64_t row) {
  float* const scores = b.scores + row * b.scoreStride;
  const float* const bias = kBiased ? b.bias + row * b.biasStride : nullptr;
  const uint8_t* const mask = kMasked ? b.mask + row * b.maskStride : nullptr;
  const Floats scale = splat(b.scale), fill = splat(b.fill);
  const int64_t keys = b.keys;
  Floats greatest = splat(-kInfinity);
  for (int64_t key = 0; key < keys; key += kWidth) {
    const int64_t count = keys - key;
    Floats score = hn::Mul(load(scores + key), scale);
    if constexpr (kBiased) score = hn::Add(score, loadUpTo(bias + key, count));
    if constexpr (kMasked) score = hn::IfThenElse(loadHidden(mask + key, count), fill, score);
    if (count < kWidth)
      score = hn::IfThenElse(hn::FirstN(Tag<float>(), count), score, splat(-kInfinity));
    store(score, scores + key);
    greatest = hn::Max(score, greatest);
  }
  return hn::GetLane(hn::MaxOfLanes(Tag<float>(), greatest));
}

template <bool kMasked, bool kBiased>
void weighRows(const SoftmaxBlock& b) {
  const int64_t keys = b.keys;
  for (int64_t row = 0; row < b.rows; ++row) {
    const float before = b.greatest[row];
    const float greatest = b.greatest[row] =
        std::max(before, finishScores<kMasked, kBiased>(b, row));
    // While all scores are minus infinity, all weights are zero.
    const Floats origin = splat(greatest == -kInfinity ? 0 : greatest);
    float* const scores = b.scores + row * b.scoreStride;
    Floats sum = splat(0.0F);
    for (int64_t key = 0; key < keys; key += kWidth) {
      const Floats weight = exponential(hn::Sub(load(scores + key), origin));
      store(weight, scores + key);
      sum = hn::Add(sum, weight);
    }
    if (greatest != before) {
      const Floats decay = exponential(hn::Sub(splat(before), origin));
      float* const totals = b.totals + row * b.totalWidth;
      for (int64_t i = 0; i < b.totalWidth; i += kWidth)
        store(hn::Mul(load(totals + i), decay), totals + i);
      b.sums[row] *= hn::GetLane(decay);
    }
    b.sums[row] += hn::GetLane(hn::SumOfLanes(Tag<float>(), sum));
  }
}

}  // namespace

void weighBlock(const SoftmaxBlock& block) {
  if (block.mask) return block.bias ? weighRows<true, true>(block) : weighRows<true, false>(block);
  block.bias ? weighRows<false, true>(block) : weighRows<false, false>(block);
}

void differentiateBlock(const SoftmaxBlock& b, float* slopes) {
  const int64_t keys = b.keys;
  const Floats scale = splat(b.scale);
  for (int64_t row = 0; row < b.rows; ++row, slopes += b.scoreStride) {
    float* const weights = b.scores + row * b.scoreStride;
    const uint8_t* const mask = b.mask ? b.mask + row * b.maskStride : nullptr;
    const Floats share = splat(1 / b.sums[row]);
    Floats mean = splat(0.0F);
    for (int64_t key = 0; key < keys; key += kWidth) {
      const Floats weight = hn::Mul(load(weights + key), share);
      store(weight, weights + key);
      mean = hn::MulAdd(weight, loadUpTo(slopes + key, keys - key), mean);
    }
    mean = hn::SumOfLanes(Tag<float>(), mean);
    for (int64_t key = 0; key < keys; key += kWidth) {
      const Floats excess = hn::Sub(loadUpTo(slopes + key, keys - key), mean);
      Floats slope = hn::Mul(hn::Mul(load(weights + key), scale), excess);
      if (mask) slope = hn::IfThenZeroElse(loadHidden(mask + key, keys - key), slope);
      store(slope, slopes + key);
    }
  }
}

bool areFinite(const float* numbers, int64_t count) {
  Floats spoiled = splat(0.0F);
  for (int64_t i = 0; i < count; i += kWidth)
    spoiled = spoilIfNotFinite(load(numbers + i), spoiled);
  return isUnspoiled(spoiled);
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshwright::kernels {

HWY_EXPORT(weighBlock);
HWY_EXPORT(differentiateBlock);
HWY_EXPORT(areFinite);

void weigh(const SoftmaxBlock& block) { HWY_DYNAMIC_DISPATCH(weighBlock)(block); }

void differentiate(const SoftmaxBlock& block, float* slopes) {
  HWY_DYNAMIC_DISPATCH(differentiateBlock)(block, slopes);
}

bool isAllFinite(const float* numbers, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(areFinite)(numbers, count);
}

}  // namespace meshwright::kernels
#endif
