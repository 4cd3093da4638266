// A task takes a few rows through the keys a block at a time. It keeps each row's greatest score so
// far, and scales down what it has summed whenever that rises.
//
// Keys that the mask hides from all its rows are left until last, and then skipped if they cannot
// change the result: their weights would be exactly zero, and their values are finite.
#include "runtime/kernels/attention.h"

#include <algorithm>
#include <utility>

#include "runtime/kernels/attention_blocks.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

/// A multiple of the register tile on every instruction set. The scores fit the level 2 cache.
constexpr int64_t kBlockKeys = 256;
/// An odd number of cache lines keeps rows out of each other's sets.
constexpr int64_t kScoreStride = kBlockKeys + 16;

class Worker {
 public:
  /// What it keeps from one task to the next.
  struct Packed {
    int64_t keyOffset = -1, valueOffset = -1;
    bool valuesAreFinite = false;
  };

  explicit Worker(const Attention& a)
      : a_(a),
        keys_({a.depth.size, a.depth.key}, {a.keys.size, a.keys.key}),
        values_({a.keys.size, a.keys.value}, {a.features.size, a.features.value}) {}

  int64_t scratchBytes() const {
    return arrayBytes<Packed>(1) + keys_.bytes() + values_.bytes() +
           arrayBytes<float>(kAttentionRows * kScoreStride) +
           arrayBytes<float>(kAttentionRows * values_.width());
  }

  void run(int64_t item, int64_t block, std::span<const void* const> inputs, float* result,
           std::byte* scratch) {
    Packed& packed = *takeArray<Packed>(scratch, 1);
    keys_.place(scratch);
    values_.place(scratch);
    AttentionAxis at;
    moveAlong(a_.batch, item, at);
    pack(packed, at, inputs);

    RowBlock rows(a_, inputs, at, block);
    SoftmaxBlock& softmax = rows.softmax;
    const int64_t width = softmax.totalWidth = values_.width();
    softmax.scores = takeArray<float>(scratch, kAttentionRows * kScoreStride);
    softmax.scoreStride = kScoreStride;
    softmax.totals = takeArray<float>(scratch, kAttentionRows * width);
    std::fill_n(softmax.totals, softmax.rows * width, 0.0F);

    const IndexRange visible = rows.visibleKeys(keys_.panelWidth());
    attend(rows, visible);
    if (!packed.valuesAreFinite || !rows.outweighsHiddenKeys()) {
      attend(rows, {0, visible.begin});
      attend(rows, {visible.end, a_.keys.size});
    }

    for (int64_t row = 0; row < softmax.rows; ++row) {
      float* total = softmax.totals + row * width;
      const float sum = softmax.sums[row];
      for (int64_t i = 0; i < a_.features.size; ++i) total[i] /= sum;
    }
    copyMatrix({softmax.rows, width, a_.rows.result}, {a_.features.size, 1, a_.features.result},
               ElementType::F32, softmax.totals, result + rows.at.result);
  }

 private:
  void pack(Packed& packed, const AttentionAxis& at, std::span<const void* const> inputs) {
    if (std::exchange(packed.keyOffset, at.key) != at.key)
      keys_.pack(static_cast<const float*>(inputs[1]) + at.key);
    if (std::exchange(packed.valueOffset, at.value) == at.value) return;
    values_.pack(static_cast<const float*>(inputs[2]) + at.value);
    packed.valuesAreFinite = a_.keys.mask != 0 && values_.isFinite();
  }

  void attend(RowBlock& rows, IndexRange range) const {
    const SoftmaxBlock& softmax = rows.softmax;
    for (int64_t first = range.begin; first < range.end; first += kBlockKeys) {
      const IndexRange keys = {first, std::min(first + kBlockKeys, range.end)};
      rows.aimAt(keys);
      keys_.multiply({rows.query, softmax.rows, a_.rows.query, a_.depth.query}, {0, a_.depth.size},
                     keys, softmax.scores, kScoreStride, Update::Assign);
      weigh(softmax);
      values_.multiply({softmax.scores, softmax.rows, kScoreStride, 1}, keys,
                       {0, softmax.totalWidth}, softmax.totals, softmax.totalWidth, Update::Add);
    }
  }

  const Attention& a_;
  PackedMatrix keys_, values_;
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
  const int64_t blocks = ceilDiv(attention.rows.size, kAttentionRows);
  workers.forEach(positionCount(attention.batch) * blocks, [&](int64_t task, int worker) {
    Worker(attention).run(task / blocks, task % blocks, inputs, static_cast<float*>(result),
                          workspace + worker * scratchBytes);
  });
}

}  // namespace meshwright::kernels
