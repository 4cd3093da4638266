#include "runtime/kernels/winograd_transforms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/winograd_transforms.cpp"
#include <hwy/foreach_target.h>

#include "runtime/kernels/finiteness-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {
namespace {

using Floats = Vector<float>;

// Each transform applies a function of one dimension along the rows, and then down the columns.

HWY_INLINE void spreadInputs(Floats a, Floats b, Floats c, Floats d, Floats (&to)[4]) {
  to[0] = hn::Sub(a, c);
  to[1] = hn::Add(b, c);
  to[2] = hn::Sub(c, b);
  to[3] = hn::Sub(b, d);
}

HWY_INLINE void spreadTaps(Floats a, Floats b, Floats c, Floats (&to)[4]) {
  const Floats ends = hn::Add(a, c), half = splat(0.5F);
  to[0] = a;
  to[1] = hn::Mul(hn::Add(ends, b), half);
  to[2] = hn::Mul(hn::Sub(ends, b), half);
  to[3] = c;
}

HWY_INLINE void collect(Floats a, Floats b, Floats c, Floats d, Floats (&to)[2]) {
  to[0] = hn::Add(hn::Add(b, c), a);
  to[1] = hn::Sub(hn::Sub(b, c), d);
}

HWY_INLINE void storeColumn(const Floats (&column)[4], float* plane, int64_t planeStride) {
  MESHWRIGHT_UNROLL
  for (int y = 0; y < 4; ++y) store(column[y], plane + planeStride * 4 * y);
}

HWY_INLINE void transformInputVector(const float* const* pixels, int64_t first, int64_t count,
                                     float* planes, int64_t planeStride) {
  Floats rows[4][4];
  MESHWRIGHT_UNROLL
  for (int y = 0; y < 4; ++y, pixels += 4) {
    spreadInputs(loadUpTo(pixels[0] + first, count), loadUpTo(pixels[1] + first, count),
                 loadUpTo(pixels[2] + first, count), loadUpTo(pixels[3] + first, count), rows[y]);
  }
  MESHWRIGHT_UNROLL
  for (int x = 0; x < 4; ++x) {
    Floats column[4];
    spreadInputs(rows[0][x], rows[1][x], rows[2][x], rows[3][x], column);
    storeColumn(column, planes + x * planeStride + first, planeStride);
  }
}

}  // namespace

void inputTile(const float* const* pixels, int64_t features, float* planes, int64_t planeStride) {
  int64_t first = 0;
  for (; first + kLanes<float> <= features; first += kLanes<float>)
    transformInputVector(pixels, first, kLanes<float>, planes, planeStride);
  if (first < features) transformInputVector(pixels, first, features - first, planes, planeStride);
}

void taps(float* planes, int64_t count, int64_t planeStride) {
  for (const float* end = planes + count; planes < end; planes += kLanes<float>) {
    Floats rows[3][4];
    MESHWRIGHT_UNROLL
    for (int y = 0; y < 3; ++y) {
      const float* row = planes + planeStride * 3 * y;
      spreadTaps(load(row), load(row + planeStride), load(row + 2 * planeStride), rows[y]);
    }
    MESHWRIGHT_UNROLL
    for (int x = 0; x < 4; ++x) {
      Floats column[4];
      spreadTaps(rows[0][x], rows[1][x], rows[2][x], column);
      storeColumn(column, planes + x * planeStride, planeStride);
    }
  }
}

bool products(const float* planes, int64_t planeStride, int64_t features, float* const* pixels) {
  Floats spoiled = splat(0.0F);
  for (int64_t first = 0; first < features; first += kLanes<float>) {
    Floats rows[4][2];
    MESHWRIGHT_UNROLL
    for (int y = 0; y < 4; ++y) {
      const float* row = planes + planeStride * 4 * y + first;
      collect(load(row), load(row + planeStride), load(row + 2 * planeStride),
              load(row + 3 * planeStride), rows[y]);
    }
    MESHWRIGHT_UNROLL
    for (int x = 0; x < 2; ++x) {
      Floats column[2];
      collect(rows[0][x], rows[1][x], rows[2][x], rows[3][x], column);
      MESHWRIGHT_UNROLL
      for (int y = 0; y < 2; ++y) {
        spoiled = spoilIfNotFinite(column[y], spoiled);
        if (float* pixel = pixels[2 * y + x]) storeUpTo(column[y], pixel + first, features - first);
      }
    }
  }
  return isUnspoiled(spoiled);
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshwright::kernels {

HWY_EXPORT(inputTile);
HWY_EXPORT(taps);
HWY_EXPORT(products);

void transformInputTile(const float* const* pixels, int64_t features, float* planes,
                        int64_t planeStride) {
  HWY_DYNAMIC_DISPATCH(inputTile)(pixels, features, planes, planeStride);
}

void transformTaps(float* planes, int64_t count, int64_t planeStride) {
  HWY_DYNAMIC_DISPATCH(taps)(planes, count, planeStride);
}

bool transformProducts(const float* planes, int64_t planeStride, int64_t features,
                       float* const* pixels) {
  return HWY_DYNAMIC_DISPATCH(products)(planes, planeStride, features, pixels);
}

}  // namespace meshwright::kernels
#endif
