#include "runtime/shape_free_step.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>

#include "runtime/kernels/tasks.h"

namespace meshwright {
namespace {

using Access = ShapeFreeStep::Access;
using Input = ShapeFreeStep::Input;

constexpr int64_t kGrain = ShapeFreeStep::kGrain, kBlockElements = 256;

struct alignas(kBufferAlignment) Block {
  std::byte bytes[kBlockElements * sizeof(double)];
};

template <typename Word>
void gatherWords(const std::byte* from, int64_t stride, int64_t count, std::byte* to) {
  for (int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * sizeof(Word), from + i * stride * int64_t{sizeof(Word)}, sizeof(Word));
}

void gatherRun(const void* source, int64_t stride, int64_t count, int64_t bytes, std::byte* to) {
  const auto* from = static_cast<const std::byte*>(source);
  if (stride == 1) return void(std::memcpy(to, from, count * bytes));
  if (bytes == 1) return gatherWords<uint8_t>(from, stride, count, to);
  if (bytes == 2) return gatherWords<uint16_t>(from, stride, count, to);
  if (bytes == 4) return gatherWords<uint32_t>(from, stride, count, to);
  gatherWords<uint64_t>(from, stride, count, to);
}

class Walk {
 public:
  Walk(const ShapeFreeStep& step, std::byte* const* bases, void* const* functions)
      : step_(step),
        functions_(functions),
        bytes_(step.resultElementBytes),
        result_(bases[step.result.base] + step.result.offset),
        points_(std::reduce(step.shape.begin(), step.shape.end(), int64_t{1}, std::multiplies())) {
    for (size_t number = 0; number < step.inputs.size(); ++number) {
      const Input& input = step.inputs[number];
      int64_t& offset = offsets_[number] = input.offset;
      for (const auto& [address, most, stride] : input.starts) {
        const auto start = *reinterpret_cast<const int32_t*>(bases[address.base] + address.offset);
        offset += stride * std::clamp<int64_t>(start, 0, most);
      }
      if (const auto* address = std::get_if<Address>(&input.source)) {
        origins_[number] = bases[address->base] + address->offset;
      } else if (const auto* literal = std::get_if<ShapeFreeStep::Literal>(&input.source)) {
        origins_[number] = reinterpret_cast<const std::byte*>(literal->bytes.data());
      }
      gathers_ |= input.access == Access::Gathered;
    }
  }

  void map(Workers& workers) const {
    const int64_t block = gathers_ ? kBlockElements : ShapeFreeStep::kMostElements;
    const int useful = kernels::usefulWorkers(0.5 * static_cast<double>(points_), workers.count());
    kernels::forEachRange(
        workers, useful, ceilDiv(points_, block), [&](int64_t first, int64_t end, int) {
          for (int64_t begin = first * block; begin < std::min(end * block, points_);
               begin += block) {
            const int64_t count = std::min(block, points_ - begin), whole = count / kGrain * kGrain;
            if (whole > 0) evaluate(begin, whole, result_ + begin * bytes_);
            if (whole == count) continue;
            Block rest;
            evaluate(begin + whole, count - whole, rest.bytes);
            std::memcpy(result_ + (begin + whole) * bytes_, rest.bytes, (count - whole) * bytes_);
          }
        });
  }

  /// Adds rows to a row of totals.
  void reduceFirst(const ShapeFreeStep::Reduction& reduction) const {
    const int64_t kept = points_ / reduction.length;
    Block totals, terms;
    for (int64_t begin = 0; begin < kept; begin += kBlockElements) {
      const int64_t count = std::min(kBlockElements, kept - begin);
      fill(totals, 0, roundUp(count, kGrain), reduction.init);
      for (int64_t row = 0; row < reduction.length; ++row) {
        evaluate(row * kept + begin, count, terms.bytes);
        combine(totals, terms, count);
      }
      std::memcpy(result_ + begin * bytes_, totals.bytes, count * bytes_);
    }
  }

  /// Folds each row into one block, and then that in halves.
  void reduceLast(const ShapeFreeStep::Reduction& reduction) const {
    const int64_t length = reduction.length, width = std::min(length, kBlockElements);
    Block totals, terms = {};
    for (int64_t row = 0; row < points_ / length; ++row) {
      evaluate(row * length, width, totals.bytes);
      for (int64_t begin = width; begin < length; begin += width) {
        const int64_t count = std::min(width, length - begin);
        evaluate(row * length + begin, count, terms.bytes);
        fill(terms, count, width, reduction.identity);
        combine(totals, terms, width);
      }
      for (int64_t left = width; left > 1; left = ceilDiv(left, 2)) {
        const int64_t half = ceilDiv(left, 2);
        std::memcpy(terms.bytes, totals.bytes + half * bytes_, (left - half) * bytes_);
        fill(terms, left - half, half, reduction.identity);
        combine(totals, terms, half);
      }
      fill(terms, 0, 1, reduction.init);
      combine(totals, terms, 1);
      std::memcpy(result_ + row * bytes_, totals.bytes, bytes_);
    }
  }

 private:
  void call(FunctionId function, void* const* operands, int64_t count) const {
    reinterpret_cast<StageFunction>(functions_[function])(operands, 0, roundUp(count, kGrain));
  }

  void fill(Block& block, int64_t begin, int64_t end, const ShapeFreeStep::Literal& value) const {
    gatherRun(value.bytes.data(), 0, end - begin, bytes_, block.bytes + begin * bytes_);
  }

  void combine(Block& totals, Block& terms, int64_t count) const {
    void* const operands[] = {totals.bytes, terms.bytes, totals.bytes};
    call(step_.reduction->combine, operands, count);
  }

  /// Writes whole grains.
  void evaluate(int64_t begin, int64_t count, std::byte* to) const {
    std::array<const void*, ShapeFreeStep::kMostInputs + 1> operands;
    std::array<Block, ShapeFreeStep::kMostVaryingInputs> blocks;
    Block* block = blocks.data();
    for (size_t number = 0; number < step_.inputs.size(); ++number) {
      const Input& input = step_.inputs[number];
      if (input.access == Access::Uniform) {
        operands[number] = origins_[number] + offsets_[number] * input.elementBytes;
      } else if (input.access == Access::Dense && count % kGrain == 0) {
        operands[number] = origins_[number] + (offsets_[number] + begin) * input.elementBytes;
      } else {
        gather(number, begin, count, *block);
        operands[number] = block++->bytes;
      }
    }
    operands[step_.inputs.size()] = to;
    call(step_.map, const_cast<void* const*>(operands.data()), count);
  }

  void gather(size_t number, int64_t begin, int64_t count, Block& block) const {
    const Input& input = step_.inputs[number];
    const int64_t bytes = input.elementBytes, stride = input.strides.back();
    std::memset(block.bytes + count * bytes, 0, (roundUp(count, kGrain) - count) * bytes);
    for (int64_t done = 0; done < count;) {
      int64_t offset = offsets_[number];
      for (int64_t d = std::ssize(step_.shape) - 1, rest = begin + done; rest > 0; --d) {
        offset += rest % step_.shape[d] * input.strides[d];
        rest /= step_.shape[d];
      }
      const int64_t length = step_.shape.back();
      const int64_t run = std::min(count - done, length - (begin + done) % length);
      if (origins_[number]) {
        gatherRun(origins_[number] + offset * bytes, stride, run, bytes,
                  block.bytes + done * bytes);
      } else {
        auto* counts = reinterpret_cast<int32_t*>(block.bytes) + done;
        for (int64_t i = 0; i < run; ++i) counts[i] = static_cast<int32_t>(offset + i * stride);
      }
      done += run;
    }
  }

  const ShapeFreeStep& step_;
  void* const* functions_;
  const int64_t bytes_;
  std::byte* const result_;
  const int64_t points_;
  /// Null for a counter.
  std::array<const std::byte*, ShapeFreeStep::kMostInputs> origins_ = {};
  std::array<int64_t, ShapeFreeStep::kMostInputs> offsets_;
  bool gathers_ = false;
};

}  // namespace

void run(const ShapeFreeStep& step, std::byte* const* bases, void* const* functions,
         Workers& workers) {
  const Walk walk(step, bases, functions);
  if (!step.reduction) return walk.map(workers);
  step.reduction->isLast ? walk.reduceLast(*step.reduction) : walk.reduceFirst(*step.reduction);
}

}  // namespace meshwright
