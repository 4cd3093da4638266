#include "runtime/kernels/copy.h"

#include <cstdlib>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/copy.cpp"
#include <hwy/foreach_target.h>

#include "runtime/kernels/int8-inl.h"

HWY_BEFORE_NAMESPACE();
namespace meshwright::kernels::HWY_NAMESPACE {
namespace {

enum class Half : uint16_t {};
enum class Brain : uint16_t {};

template <typename From>
HWY_INLINE Vector<uint32_t> loadBits(const From* from) {
  const hn::Rebind<uint16_t, Tag<float>> narrow;
  return hn::PromoteTo(Tag<uint32_t>(), hn::LoadU(narrow, reinterpret_cast<const uint16_t*>(from)));
}

HWY_INLINE Vector<float> loadWidened(const int8_t* from) { return loadInt8(from); }

HWY_INLINE Vector<float> loadWidened(const Brain* from) {
  return hn::BitCast(Tag<float>(), hn::ShiftLeft<16>(loadBits(from)));
}

HWY_INLINE Vector<float> loadWidened(const Half* from) {
  const Tag<float> d;
#if HWY_TARGET <= HWY_AVX2
  const hn::Rebind<hwy::float16_t, Tag<float>> narrow;
  return hn::PromoteTo(d, hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(from)));
#else
  // Highway's emulation turns infinities and NaNs into finite numbers.
  const Vector<int32_t> bits = hn::BitCast(Tag<int32_t>(), loadBits(from));
  const Vector<int32_t> magnitude = hn::And(bits, splat(0x7fff));
  const Vector<int32_t> bias =
      hn::IfThenElse(hn::Lt(magnitude, splat(0x7c00)), splat(112 << 23), splat(224 << 23));
  const Vector<int32_t> normal = hn::Add(hn::ShiftLeft<13>(magnitude), bias);
  const Vector<int32_t> subnormal =
      hn::BitCast(Tag<int32_t>(), hn::Mul(hn::ConvertTo(d, magnitude), splat(0x1p-24F)));
  return hn::BitCast(d, hn::Or(hn::ShiftLeft<16>(hn::Xor(bits, magnitude)),
                               hn::IfThenElse(hn::Lt(magnitude, splat(0x400)), subnormal, normal)));
#endif
}

template <typename T, typename From>
HWY_INLINE Vector<T> read(const From* from, int64_t count) {
  if constexpr (std::is_same_v<T, From>) {
    return loadUpTo(from, count);
  } else {
    if (count >= kLanes<T>) return loadWidened(from);
    From lanes[kLanes<T>] = {};
    std::memcpy(lanes, from, count * sizeof(From));
    return loadWidened(lanes);
  }
}

template <bool kAssign, typename T, typename From>
void copyRows(CopyAxis rows, int64_t columns, const From* from, T* to, Update update) {
  constexpr int64_t kRowsAhead = 8;
  if (kAssign) update = Update::Assign;
  for (int64_t row = 0; row < rows.size; ++row, from += rows.from, to += rows.to) {
    int64_t i = 0;
    for (; i + kLanes<T> <= columns; i += kLanes<T>) {
      prefetchAhead(from + i, kRowsAhead * rows.from);
      updateUpTo(update, read<T>(from + i, kLanes<T>), to + i, kLanes<T>);
    }
    if (i < columns) updateUpTo(update, read<T>(from + i, columns - i), to + i, columns - i);
  }
}

/// `from` is contiguous along `outer`, and `to` along `inner`.
template <typename T, typename From>
void copyTransposed(CopyAxis outer, CopyAxis inner, const From* from, T* to, Update update) {
  constexpr int kSide = kLanes<T>;
  for (int64_t i = 0; i < inner.size; i += kSide) {
    for (int64_t o = 0; o < outer.size; o += kSide) {
      const From* source = from + i * inner.from + o;
      T* target = to + o * outer.to + i;
      const int64_t reads = std::min<int64_t>(kSide, inner.size - i);
      const int64_t writes = std::min<int64_t>(kSide, outer.size - o);
      if (reads == kSide && writes == kSide && update == Update::Assign) {
        Vector<T> square[kSide];
        MESHWRIGHT_UNROLL
        for (int j = 0; j < kSide; ++j) square[j] = read<T>(source + j * inner.from, kSide);
        transpose<T>(square);
        MESHWRIGHT_UNROLL
        for (int j = 0; j < kSide; ++j) store(square[j], target + j * outer.to);
        continue;
      }
      Vector<T> edge[kSide];
      for (int64_t j = 0; j < kSide; ++j) {
        edge[j] = j < reads ? read<T>(source + j * inner.from, writes) : splat<T>(0);
      }
      transpose<T>(edge);
      for (int64_t j = 0; j < writes; ++j)
        updateUpTo(update, edge[j], target + j * outer.to, reads);
    }
  }
}

template <typename T, typename From>
void copyElements(CopyAxis outer, CopyAxis inner, const From* from, T* to, Update update) {
  for (int64_t o = 0; o < outer.size; ++o, from += outer.from, to += outer.to) {
    for (int64_t i = 0; i < inner.size; ++i) {
      if constexpr (std::is_same_v<T, From>) {
        applyUpdate(update, from[i * inner.from], to[i * inner.to]);
      } else {
        const From lanes[kLanes<T>] = {from[i * inner.from]};
        applyUpdate(update, hn::GetLane(loadWidened(lanes)), to[i * inner.to]);
      }
    }
  }
}

template <typename T, typename From>
void copyAny(CopyAxis outer, CopyAxis inner, const From* from, T* to, Update update) {
  if (inner.size == 1 || (outer.to == 1 && outer.size > 1)) std::swap(outer, inner);
  if (inner.to == 1 && inner.from == 1) {
    if (update == Update::Assign) return copyRows<true>(outer, inner.size, from, to, update);
    return copyRows<false>(outer, inner.size, from, to, update);
  }
  const int64_t used =
      std::min<int64_t>(outer.size, kLanes<T>) * std::min<int64_t>(inner.size, kLanes<T>);
  if (inner.to == 1 && outer.from == 1 && used > 3 * kLanes<T>) {
    return copyTransposed(outer, inner, from, to, update);
  }
  if (inner.size < 8 && outer.size > inner.size) std::swap(outer, inner);
  copyElements(outer, inner, from, to, update);
}

}  // namespace

void copyToF32(const CopyAxis& outer, const CopyAxis& inner, ElementType type, const void* from,
               float* to, Update update) {
  switch (type) {
    case ElementType::I8:
      return copyAny(outer, inner, static_cast<const int8_t*>(from), to, update);
    case ElementType::F16:
      return copyAny(outer, inner, static_cast<const Half*>(from), to, update);
    case ElementType::BF16:
      return copyAny(outer, inner, static_cast<const Brain*>(from), to, update);
    default:
      return copyAny(outer, inner, static_cast<const float*>(from), to, update);
  }
}

void copyToF64(const CopyAxis& outer, const CopyAxis& inner, const void* from, double* to,
               Update update) {
  copyAny(outer, inner, static_cast<const double*>(from), to, update);
}

}  // namespace meshwright::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshwright::kernels {
namespace {

/// Drops axes of size 1, orders the rest major first and joins those that form one run.
std::span<CopyAxis> simplify(std::span<CopyAxis> axes) {
  size_t count = 0;
  for (const CopyAxis axis : axes) {
    if (axis.size == 1) continue;
    size_t place = count++;
    for (; place > 0 && axes[place - 1].to < axis.to; --place) axes[place] = axes[place - 1];
    axes[place] = axis;
  }
  size_t joined = 0;
  for (const CopyAxis axis : axes.first(count)) {
    if (joined > 0 && axes[joined - 1].from == axis.size * axis.from &&
        axes[joined - 1].to == axis.size * axis.to) {
      axes[joined - 1] = {axes[joined - 1].size * axis.size, axis.from, axis.to};
    } else {
      axes[joined++] = axis;
    }
  }
  return axes.first(joined);
}

template <typename T, typename From>
void copyNested(std::span<const CopyAxis> axes, const From* from, T* to, Update update) {
  if (axes.size() <= 2) {
    return copyMatrix(axes.size() == 2 ? axes.front() : CopyAxis{},
                      axes.empty() ? CopyAxis{} : axes.back(), kTypeOf<From>, from, to, update);
  }
  for (int64_t i = 0; i < axes[0].size; ++i) {
    copyNested(axes.subspan(1), from + i * axes[0].from, to + i * axes[0].to, update);
  }
}

}  // namespace

HWY_EXPORT(copyToF32);
HWY_EXPORT(copyToF64);

void copyMatrix(CopyAxis outer, CopyAxis inner, ElementType type, const void* from, float* to,
                Update update) {
  HWY_DYNAMIC_DISPATCH(copyToF32)(outer, inner, type, from, to, update);
}

void copyMatrix(CopyAxis outer, CopyAxis inner, ElementType /*type*/, const void* from, double* to,
                Update update) {
  HWY_DYNAMIC_DISPATCH(copyToF64)(outer, inner, from, to, update);
}

template <typename T, typename From>
void copyArray(std::span<CopyAxis> axes, const From* from, T* to, Update update) {
  axes = simplify(axes);
  // The last two axes should be those along which the two arrays are contiguous.
  for (size_t i = 0; i + 2 < axes.size(); ++i) {
    if (axes[i].from == 1) std::swap(axes[i], axes[i + 1]);
  }
  copyNested<T>(axes, from, to, update);
}

template void copyArray(std::span<CopyAxis>, const float*, float*, Update);
template void copyArray(std::span<CopyAxis>, const int8_t*, float*, Update);
template void copyArray(std::span<CopyAxis>, const double*, double*, Update);

}  // namespace meshwright::kernels
#endif
