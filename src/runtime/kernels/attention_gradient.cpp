// A task has the keys and values of one head. It takes the rows a few at a time: works out their
// weights again, and from those the gradient of their scores. That gives the rows' own gradient,
// and a term of the keys' and of the values', which it sums in scratch memory.
//
// Keys that the mask hides from all those rows are skipped if every term for them is exactly zero.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/kernels/attention_blocks.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/tasks.h"

namespace meshwright::kernels {
namespace {

/// Of the keys, in one product. A multiple of the register tile on every instruction set.
constexpr int64_t kBlockKeys = 256;

bool isFinite(const PackedMatrix::Rows& rows, int64_t depth) {
  bool spoiled = false;
  for (int64_t row = 0; row < rows.count; ++row) {
    const float* numbers = rows.first + row * rows.rowStride;
    for (int64_t i = 0; i < depth; ++i) spoiled |= !std::isfinite(numbers[i * rows.depthStride]);
  }
  return !spoiled;
}

/// Rows of keys have room for whole vectors. An odd number of cache lines keeps them out of each
/// other's sets.
int64_t strideOfKeys(const Attention& a) { return roundUp(a.keys.size, 16) | 16; }

/// The gradient of one head's keys and then that of its values, each transposed.
int64_t sumElements(const Attention& a) {
  return (a.depth.size + a.features.size) * strideOfKeys(a);
}

class Worker {
 public:
  explicit Worker(const Attention& a)
      : a_(a),
        stride_(strideOfKeys(a)),
        keysAsColumns_({a.depth.size, a.depth.key}, {a.keys.size, a.keys.key}),
        valuesAsColumns_({a.features.size, a.features.value}, {a.keys.size, a.keys.value}),
        keysAsRows_({a.keys.size, a.keys.key}, {a.depth.size, a.depth.key}) {}

  int64_t scratchBytes() const {
    return keysAsColumns_.bytes() + valuesAsColumns_.bytes() + keysAsRows_.bytes() +
           2 * arrayBytes<float>(kAttentionRows * stride_) +
           arrayBytes<float>(kAttentionRows * keysAsRows_.width());
  }

  void beginHead(std::span<const void* const> inputs, const AttentionAxis& at, float* sums,
                 std::byte* scratch) {
    for (PackedMatrix* each : {&keysAsColumns_, &valuesAsColumns_, &keysAsRows_})
      each->place(scratch);
    weights_ = takeArray<float>(scratch, kAttentionRows * stride_);
    slopes_ = takeArray<float>(scratch, kAttentionRows * stride_);
    queryGradient_ = takeArray<float>(scratch, kAttentionRows * keysAsRows_.width());
    keysAsColumns_.pack(static_cast<const float*>(inputs[1]) + at.key);
    keysAsRows_.pack(static_cast<const float*>(inputs[1]) + at.key);
    valuesAsColumns_.pack(static_cast<const float*>(inputs[2]) + at.value);
    maySkip_ = a_.keys.mask != 0 && keysAsRows_.isFinite() && valuesAsColumns_.isFinite();
    sums_ = sums;
    std::fill_n(sums, sumElements(a_), 0.0F);
  }

  void addRows(RowBlock& rows, const float* resultGradient, float* queryGradient) const {
    const int64_t count = rows.softmax.rows, width = keysAsRows_.width();
    const PackedMatrix::Rows query = {rows.query, count, a_.rows.query, a_.depth.query};
    const PackedMatrix::Rows incoming = {resultGradient + rows.at.result, count, a_.rows.result,
                                         a_.features.result};
    rows.softmax.scores = weights_;
    rows.softmax.scoreStride = stride_;

    const IndexRange all = {0, a_.keys.size};
    IndexRange keys = maySkip_ ? rows.visibleKeys(keysAsColumns_.panelWidth()) : all;
    weighKeys(rows, query, keys);
    if (keys.size() < all.size() &&
        !(rows.outweighsHiddenKeys() && isFinite(query, a_.depth.size) &&
          isFinite(incoming, a_.features.size))) {
      rows.restart();
      weighKeys(rows, query, keys = all);
    }
    valuesAsColumns_.multiply(incoming, {0, a_.features.size}, keys, slopes_, stride_,
                              Update::Assign);
    differentiate(rows.softmax, slopes_);

    for (int64_t done = 0; done < keys.size(); done += kBlockKeys) {
      const IndexRange part = {keys.begin + done,
                               std::min(keys.begin + done + kBlockKeys, keys.end)};
      keysAsRows_.multiply({slopes_ + done, count, stride_, 1}, part, {0, width}, queryGradient_,
                           width, done == 0 ? Update::Assign : Update::Add);
      addTransposedProduct(query, a_.depth.size, slopes_ + done, part, sums_);
      addTransposedProduct(incoming, a_.features.size, weights_ + done, part,
                           sums_ + a_.depth.size * stride_);
    }
    copyMatrix({count, width, a_.rows.query}, {a_.depth.size, 1, a_.depth.query}, ElementType::F32,
               queryGradient_, queryGradient + rows.at.query);
  }

 private:
  void weighKeys(RowBlock& rows, const PackedMatrix::Rows& query, IndexRange keys) const {
    rows.aimAt(keys);
    keysAsColumns_.multiply(query, {0, a_.depth.size}, keys, weights_, stride_, Update::Assign);
    weigh(rows.softmax);
  }

  /// Sums over the rows.
  void addTransposedProduct(const PackedMatrix::Rows& lhs, int64_t depth, const float* rhs,
                            IndexRange keys, float* sums) const {
    multiply(TileProduct<float>{depth, keys.size(), lhs.count, lhs.first, lhs.depthStride,
                                lhs.rowStride, rhs, stride_, tileGeometry<float>().panelColumns,
                                true, sums + keys.begin, stride_, Update::Add});
  }

  const Attention& a_;
  int64_t stride_;
  PackedMatrix keysAsColumns_, valuesAsColumns_, keysAsRows_;
  float *weights_ = nullptr, *slopes_ = nullptr, *queryGradient_ = nullptr, *sums_ = nullptr;
  bool maySkip_ = false;
};

/// If there are too few heads to keep the workers busy, the rows of each are dealt out in parts.
struct Division {
  Division(const Attention& a, int workers) {
    const auto sharing = std::ranges::find(a.batch, 0, &AttentionAxis::key);
    heads = {a.batch.begin(), sharing};
    sharers = {sharing, a.batch.end()};
    headCount = positionCount(heads);
    blocksOfOne = ceilDiv(a.rows.size, kAttentionRows);
    blocks = positionCount(sharers) * blocksOfOne;
    if (headCount < int64_t{4} * workers)
      parts = std::min(blocks, workers / std::gcd<int64_t>(headCount, workers));
    sumCount = parts == 1 ? workers : headCount * parts;
  }

  /// The batch axes along which the keys vary, and the others.
  std::span<const AttentionAxis> heads, sharers;
  int64_t headCount, blocksOfOne, blocks, parts = 1;
  /// How many sums are under way at once.
  int64_t sumCount;
};

void storeSums(const Attention& a, const AttentionAxis& at, const float* sums,
               std::span<void* const> results, Update update) {
  const int64_t stride = strideOfKeys(a);
  copyMatrix({a.keys.size, 1, a.keys.key}, {a.depth.size, stride, a.depth.key}, ElementType::F32,
             sums, static_cast<float*>(results[1]) + at.key, update);
  copyMatrix({a.keys.size, 1, a.keys.value}, {a.features.size, stride, a.features.value},
             ElementType::F32, sums + a.depth.size * stride,
             static_cast<float*>(results[2]) + at.value, update);
}

}  // namespace

int64_t workspaceBytes(const AttentionGradient& gradient, int workers) {
  const Attention& a = gradient.attention;
  return workspaceForUpTo(workers, [&](int count) {
    return arrayBytes<float>(Division(a, count).sumCount * sumElements(a)) +
           count * Worker(a).scratchBytes();
  });
}

void run(const AttentionGradient& gradient, std::span<const void* const> inputs,
         std::span<void* const> results, std::byte* workspace, Workers& workers) {
  const Attention& a = gradient.attention;
  const Division division(a, workers.count());
  const int64_t parts = division.parts;
  float* const sums = takeArray<float>(workspace, division.sumCount * sumElements(a));
  const auto placeOf = [&](int64_t head) {
    AttentionAxis at;
    moveAlong(division.heads, head, at);
    return at;
  };

  workers.forEach(division.headCount * parts, [&](int64_t task, int number) {
    const AttentionAxis head = placeOf(task / parts);
    float* const own = sums + (parts == 1 ? number : task) * sumElements(a);
    Worker worker(a);
    worker.beginHead(inputs, head, own, workspace + number * worker.scratchBytes());
    for (int64_t block = task % parts; block < division.blocks; block += parts) {
      AttentionAxis at = head;
      moveAlong(division.sharers, block / division.blocksOfOne, at);
      RowBlock rows(a, inputs, at, block % division.blocksOfOne);
      worker.addRows(rows, static_cast<const float*>(inputs[5]), static_cast<float*>(results[0]));
    }
    if (parts == 1) storeSums(a, head, own, results, Update::Assign);
  });
  if (parts == 1) return;
  workers.forEach(division.headCount, [&](int64_t head, int) {
    for (int64_t part = 0; part < parts; ++part) {
      storeSums(a, placeOf(head), sums + (head * parts + part) * sumElements(a), results,
                part == 0 ? Update::Assign : Update::Add);
    }
  });
}

}  // namespace meshwright::kernels
