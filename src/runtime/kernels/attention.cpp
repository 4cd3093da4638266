// A task takes a few rows through the keys a block at a time. It keeps each row's greatest score so
// far, and scales down what it has summed whenever that rises.
//
// Keys that the mask hides from all its rows are left until last, and then skipped if they cannot
// change the result: their weights would be exactly zero, and their values are finite.
#include "runtime/kernels/attention.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "runtime/kernels/copy.h"
#include "runtime/kernels/product.h"
#include "runtime/kernels/softmax_block.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

/// Multiples of the register tile on every instruction set. The scores fit the level 2 cache.
constexpr int64_t kBlockRows = 48, kBlockKeys = 256;
/// The exponential of anything less is zero.
constexpr float kUnderflow = -104;

ProductPlan planWithRightOperand(int64_t columns, int64_t columnStride, int64_t depth,
                                 int64_t depthStride) {
  using enum ElementType;
  return planPackedProduct({F32,
                            F32,
                            F32,
                            {kBlockRows, depth, 0, columns},
                            {columns, 0, columnStride, 1},
                            {depth, 1, depthStride, 0}});
}

/// The keys from `begin` up to `end`.
struct KeyRange {
  int64_t begin, end;
};

bool isAllHidden(const uint8_t* mask, int64_t count) {
  uint8_t any = 0;
  for (int64_t i = 0; i < count; ++i) any |= mask[i];
  return any == 0;
}

class Worker {
 public:
  /// What it keeps from one task to the next.
  struct Packed {
    int64_t keyOffset = -1, valueOffset = -1;
    bool valuesAreFinite = false;
  };

  explicit Worker(const Attention& a)
      : a_(a),
        keyPlan_(planWithRightOperand(a.keys.size, a.keys.key, a.depth.size, a.depth.key)),
        valuePlan_(
            planWithRightOperand(a.features.size, a.features.value, a.keys.size, a.keys.value)),
        width_(roundUp(a.features.size, valuePlan_.panelWidth())),
        keyElements_(a.depth.size * roundUp(a.keys.size, keyPlan_.panelWidth())) {}

  int64_t scratchBytes() const {
    return arrayBytes<Packed>(1) + arrayBytes<float>(keyElements_) +
           arrayBytes<float>(a_.keys.size * width_) + arrayBytes<float>(kBlockRows * kScoreStride) +
           arrayBytes<float>(kBlockRows * width_);
  }

  void run(int64_t task, std::span<const void* const> inputs, float* result, std::byte* scratch) {
    Packed& packed = *takeArray<Packed>(scratch, 1);
    keys_ = takeArray<float>(scratch, keyElements_);
    values_ = takeArray<float>(scratch, a_.keys.size * width_);
    const AttentionAxis at = locate(task);
    query_ = static_cast<const float*>(inputs[0]) + at.query;
    block_ = {.rows = at.size,
              .scores = takeArray<float>(scratch, kBlockRows * kScoreStride),
              .scoreStride = kScoreStride,
              .scale = std::bit_cast<float>(a_.scaleBits),
              .fill = std::bit_cast<float>(a_.fillBits),
              .maskStride = a_.rows.mask,
              .biasStride = a_.rows.bias,
              .greatest = greatest_,
              .sums = sums_,
              .totals = takeArray<float>(scratch, kBlockRows * width_),
              .totalWidth = width_};
    mask_ = a_.keys.mask != 0 ? static_cast<const uint8_t*>(inputs[3]) + at.mask : nullptr;
    bias_ = a_.keys.bias != 0 ? static_cast<const float*>(inputs[4]) + at.bias : nullptr;
    pack(packed, at, inputs);
    attendToAll(packed.valuesAreFinite);

    for (int64_t row = 0; row < block_.rows; ++row) {
      float* total = block_.totals + row * width_;
      const float sum = sums_[row];
      for (int64_t i = 0; i < a_.features.size; ++i) total[i] /= sum;
    }
    copyMatrix({block_.rows, width_, a_.rows.result}, {a_.features.size, 1, a_.features.result},
               ElementType::F32, block_.totals, result + at.result);
  }

 private:
  /// An odd number of cache lines keeps rows out of each other's sets.
  static constexpr int64_t kScoreStride = kBlockKeys + 16;

  /// The offsets of the task's first row, and as the size, how many rows it has.
  AttentionAxis locate(int64_t task) const {
    const int64_t blocks = ceilDiv(a_.rows.size, kBlockRows), row = task % blocks * kBlockRows;
    AttentionAxis at = {std::min(kBlockRows, a_.rows.size - row)};
    const auto step = [&](const AttentionAxis& axis, int64_t index) {
      for (auto array : {&AttentionAxis::query, &AttentionAxis::key, &AttentionAxis::value,
                         &AttentionAxis::mask, &AttentionAxis::bias, &AttentionAxis::result}) {
        at.*array += index * axis.*array;
      }
    };
    step(a_.rows, row);
    int64_t item = task / blocks;
    for (auto axis = a_.batch.rbegin(); axis != a_.batch.rend(); item /= axis->size, ++axis)
      step(*axis, item % axis->size);
    return at;
  }

  void pack(Packed& packed, const AttentionAxis& at, std::span<const void* const> inputs) const {
    if (std::exchange(packed.keyOffset, at.key) != at.key)
      packPanels(keyPlan_, a_.depth.size, a_.keys.size,
                 static_cast<const float*>(inputs[1]) + at.key, keys_);
    if (std::exchange(packed.valueOffset, at.value) == at.value) return;
    const int64_t count = a_.keys.size * width_;
    if (width_ != a_.features.size) std::fill_n(values_, count, 0.0F);
    packPanels(valuePlan_, a_.keys.size, a_.features.size,
               static_cast<const float*>(inputs[2]) + at.value, values_);
    packed.valuesAreFinite = mask_ && isAllFinite(values_, count);
  }

  /// Covers all that the mask shows to any row, in whole panels.
  KeyRange visibleKeys() const {
    const int64_t count = a_.keys.size, panel = keyPlan_.panelWidth();
    KeyRange visible = {0, count};
    if (!mask_) return visible;
    const auto isHidden = [&](int64_t begin, int64_t end) {
      for (int64_t row = 0; row < (a_.rows.mask == 0 ? 1 : block_.rows); ++row) {
        if (!isAllHidden(mask_ + row * a_.rows.mask + begin, end - begin)) return false;
      }
      return true;
    };
    for (const int64_t step : {kBlockKeys, panel}) {
      const auto lastStart = [&] {
        return std::max(visible.begin, (visible.end - 1) / step * step);
      };
      while (visible.begin < visible.end && isHidden(lastStart(), visible.end))
        visible.end = lastStart();
      while (visible.begin + step < visible.end && isHidden(visible.begin, visible.begin + step))
        visible.begin += step;
    }
    return visible;
  }

  void attendToAll(bool valuesAreFinite) {
    std::fill_n(greatest_, block_.rows, -std::numeric_limits<float>::infinity());
    std::fill_n(sums_, block_.rows, 0.0F);
    std::fill_n(block_.totals, block_.rows * width_, 0.0F);
    const KeyRange visible = visibleKeys();
    attend(visible);
    const auto outweighsFill = [&](float greatest) { return block_.fill - greatest < kUnderflow; };
    if (valuesAreFinite && std::all_of(greatest_, greatest_ + block_.rows, outweighsFill)) return;
    attend({0, visible.begin});
    attend({visible.end, a_.keys.size});
  }

  void attend(KeyRange range) {
    const int64_t keyPanel = keyPlan_.panelWidth(), valuePanel = valuePlan_.panelWidth();
    for (int64_t first = range.begin; first < range.end; first += kBlockKeys) {
      block_.keys = std::min(kBlockKeys, range.end - first);
      block_.mask = mask_ ? mask_ + first : nullptr;
      block_.bias = bias_ ? bias_ + first : nullptr;
      multiply(TileProduct<float>{block_.rows, block_.keys, a_.depth.size, query_, a_.rows.query,
                                  a_.depth.query, keys_ + first * a_.depth.size, keyPanel,
                                  a_.depth.size * keyPanel, true, block_.scores, kScoreStride,
                                  Update::Assign});
      weigh(block_);
      multiply(TileProduct<float>{block_.rows, width_, block_.keys, block_.scores, kScoreStride, 1,
                                  values_ + first * valuePanel, valuePanel,
                                  a_.keys.size * valuePanel, true, block_.totals, width_,
                                  Update::Add});
    }
  }

  const Attention& a_;
  ProductPlan keyPlan_, valuePlan_;
  int64_t width_, keyElements_;

  const float *query_ = nullptr, *bias_ = nullptr;
  const uint8_t* mask_ = nullptr;
  float *keys_ = nullptr, *values_ = nullptr;
  float greatest_[kBlockRows], sums_[kBlockRows];
  SoftmaxBlock block_;
};

}  // namespace

int64_t workspaceBytes(const Attention& attention, int workers) {
  return workers * Worker(attention).scratchBytes();
}

void run(const Attention& attention, std::span<const void* const> inputs, void* result,
         std::byte* workspace, Workers& workers) {
  const int64_t scratchBytes = Worker(attention).scratchBytes();
  for (int worker = 0; worker < workers.count(); ++worker)
    new (workspace + worker * scratchBytes) Worker::Packed;
  int64_t tasks = ceilDiv(attention.rows.size, kBlockRows);
  for (const AttentionAxis& axis : attention.batch) tasks *= axis.size;
  workers.forEach(tasks, [&](int64_t task, int worker) {
    Worker(attention).run(task, inputs, static_cast<float*>(result),
                          workspace + worker * scratchBytes);
  });
}

}  // namespace meshwright::kernels
