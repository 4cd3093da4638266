#include "runtime/kernels/attention_blocks.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/kernels/product.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

bool isAllHidden(const uint8_t* mask, int64_t count) {
  uint8_t any = 0;
  for (int64_t i = 0; i < count; ++i) any |= mask[i];
  return any == 0;
}

AttentionAxis movedBy(AttentionAxis at, const AttentionAxis& axis, int64_t steps) {
  for (auto array : {&AttentionAxis::query, &AttentionAxis::key, &AttentionAxis::value,
                     &AttentionAxis::mask, &AttentionAxis::bias, &AttentionAxis::result}) {
    at.*array += steps * axis.*array;
  }
  return at;
}

}  // namespace

void moveAlong(std::span<const AttentionAxis> axes, int64_t item, AttentionAxis& at) {
  for (auto axis = axes.rbegin(); axis != axes.rend(); item /= axis->size, ++axis)
    at = movedBy(at, *axis, item % axis->size);
}

int64_t positionCount(std::span<const AttentionAxis> axes) {
  int64_t count = 1;
  for (const AttentionAxis& axis : axes) count *= axis.size;
  return count;
}

RowBlock::RowBlock(const Attention& a, std::span<const void* const> inputs, AttentionAxis origin,
                   int64_t block)
    : at(movedBy(origin, a.rows, block * kAttentionRows)),
      query(static_cast<const float*>(inputs[0]) + at.query),
      softmax{.rows = std::min(kAttentionRows, a.rows.size - block * kAttentionRows),
              .scale = std::bit_cast<float>(a.scaleBits),
              .fill = std::bit_cast<float>(a.fillBits),
              .maskStride = a.rows.mask,
              .biasStride = a.rows.bias,
              .greatest = greatest_,
              .sums = sums_},
      a_(a),
      mask_(a.keys.mask != 0 ? static_cast<const uint8_t*>(inputs[3]) + at.mask : nullptr),
      bias_(a.keys.bias != 0 ? static_cast<const float*>(inputs[4]) + at.bias : nullptr) {
  restart();
}

IndexRange RowBlock::visibleKeys(int64_t panel) const {
  constexpr int64_t kLongStep = 256;
  IndexRange visible = {0, a_.keys.size};
  if (!mask_) return visible;
  const auto isHidden = [&](int64_t begin, int64_t end) {
    for (int64_t row = 0; row < (a_.rows.mask == 0 ? 1 : softmax.rows); ++row) {
      if (!isAllHidden(mask_ + row * a_.rows.mask + begin, end - begin)) return false;
    }
    return true;
  };
  for (const int64_t step : {kLongStep, panel}) {
    const auto lastStart = [&] { return std::max(visible.begin, (visible.end - 1) / step * step); };
    while (visible.begin < visible.end && isHidden(lastStart(), visible.end))
      visible.end = lastStart();
    while (visible.begin + step < visible.end && isHidden(visible.begin, visible.begin + step))
      visible.begin += step;
  }
  return visible;
}

void RowBlock::aimAt(IndexRange keys) {
  softmax.keys = keys.size();
  softmax.mask = mask_ ? mask_ + keys.begin : nullptr;
  softmax.bias = bias_ ? bias_ + keys.begin : nullptr;
}

void RowBlock::restart() {
  std::ranges::fill(greatest_, -std::numeric_limits<float>::infinity());
  std::ranges::fill(sums_, 0.0F);
}

bool RowBlock::outweighsHiddenKeys() const {
  // The exponential of anything less is zero.
  constexpr float kUnderflow = -104;
  for (int64_t row = 0; row < softmax.rows; ++row) {
    // A sum that is zero or NaN spoils every weight in its row.
    if (!(softmax.fill - greatest_[row] < kUnderflow && sums_[row] > 0)) return false;
  }
  return true;
}

PackedMatrix::PackedMatrix(Axis depth, Axis columns)
    : plan_(planPackedProduct({ElementType::F32,
                               ElementType::F32,
                               ElementType::F32,
                               {kAttentionRows, depth.size, 0, columns.size},
                               {columns.size, 0, columns.stride, 1},
                               {depth.size, 1, depth.stride, 0}})) {}

int64_t PackedMatrix::bytes() const { return arrayBytes<float>(elements()); }

void PackedMatrix::place(std::byte*& scratch) { panels_ = takeArray<float>(scratch, elements()); }

void PackedMatrix::pack(const float* matrix) {
  const int64_t depth = plan_.product.k.size, columns = plan_.product.n.size;
  if (width() != columns)
    std::fill(panels_ + (width() - panelWidth()) * depth, panels_ + elements(), 0.0F);
  packPanels(plan_, depth, columns, matrix, panels_);
}

bool PackedMatrix::isFinite() const { return isAllFinite(panels_, elements()); }

void PackedMatrix::multiply(Rows lhs, IndexRange depth, IndexRange columns, float* result,
                            int64_t resultStride, Update update) const {
  const int64_t wholeDepth = plan_.product.k.size, panel = panelWidth();
  kernels::multiply(TileProduct<float>{
      lhs.count, columns.size(), depth.size(), lhs.first, lhs.rowStride, lhs.depthStride,
      panels_ + columns.begin * wholeDepth + depth.begin * panel, panel, wholeDepth * panel, true,
      result, resultStride, update});
}

}  // namespace meshwright::kernels
