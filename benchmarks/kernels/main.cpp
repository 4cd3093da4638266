// Times the kernels on typical shapes, beside the measured peak of the same threads.
//
//   kernels_benchmark [--avx2] [--threads=N] [part of a name]...
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <hwy/targets.h>
#include <sys/mman.h>

#include "runtime/kernels/convolution.h"
#include "runtime/kernels/fft.h"
#include "runtime/kernels/matmul.h"
#include "runtime/kernels/sort.h"
#include "runtime/kernels/top_k.h"
#include "runtime/kernels/triangular.h"
#include "runtime/machine_limits.h"
#include "runtime/thread_pool.h"

namespace meshwright::kernels {
namespace {

using enum ElementType;

/// On huge pages, as the runtime's large buffers are.
class Memory {
 public:
  explicit Memory(int64_t bytes) {
    constexpr int64_t kHugePage = 2 << 20;
    bytes = roundUp(bytes + 1, kHugePage);
    data_.reset(static_cast<std::byte*>(std::aligned_alloc(kHugePage, bytes)));
    madvise(data_.get(), bytes, MADV_HUGEPAGE);
  }

  template <typename T = std::byte>
  T* as() const {
    return reinterpret_cast<T*>(data_.get());
  }

 private:
  std::unique_ptr<std::byte, decltype(&std::free)> data_{nullptr, std::free};
};

/// Of about unit size, and finite in whichever floating-point type they are read.
Memory randomNumbers(int64_t count, ElementType type = F32) {
  Memory memory(count * bytesOf(type) + 4);
  std::minstd_rand random;
  const auto next = [&] {
    return static_cast<double>(static_cast<int64_t>(random()) - static_cast<int64_t>(random())) *
           0x1p-30;
  };
  if (type == F64) std::generate_n(memory.as<double>(), count, next);
  if (type == F32) std::generate_n(memory.as<float>(), count, next);
  if (type == BF16)
    std::generate_n(memory.as<uint16_t>(), count, [&] { return 0x3f00 + random() % 256; });
  return memory;
}

/// The best of several bursts.
template <typename Call>
double seconds(const Call& call) {
  using Clock = std::chrono::steady_clock;
  double best = 1e9, total = 0;
  for (int64_t burst = 0, calls = 1; total < 0.1 || burst < 6; ++burst) {
    const auto start = Clock::now();
    for (int64_t i = 0; i < calls; ++i) call();
    const double elapsed = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, elapsed / static_cast<double>(calls));
    total += elapsed;
    if (elapsed < 2e-3) calls *= 2;
  }
  return best;
}

struct Layer {
  int64_t batch, side, inputs, outputs, window, stride = 1, groups = 1;
  bool channelsFirst = false;
};

Convolution forward(const Layer& l) {
  const int64_t out = ceilDiv(l.side, l.stride), inputs = l.inputs / l.groups,
                taps = l.window * l.window;
  const int64_t pad = std::max<int64_t>((out - 1) * l.stride + l.window - l.side, 0) / 2;
  const bool first = l.channelsFirst;
  Convolution c{F32,
                {l.batch, l.side * l.side * l.inputs},
                {l.inputs, first ? l.side * l.side : 1},
                {inputs, first ? taps : l.outputs},
                {l.outputs, first ? inputs * taps : 1},
                {l.batch, out * out * l.outputs},
                {l.outputs, first ? out * out : 1},
                {},
                l.groups};
  for (const bool rows : {true, false}) {
    c.spatial.push_back({{l.side, (rows ? l.side : 1) * (first ? 1 : l.inputs)},
                         {l.window, (rows ? l.window : 1) * (first ? 1 : inputs * l.outputs)},
                         {out, (rows ? out : 1) * (first ? 1 : l.outputs)},
                         l.stride,
                         pad});
  }
  return c;
}

Convolution inputGradient(const Convolution& f) {
  Convolution c{F32,           f.resultBatch, f.resultFeature, f.kernelOutput,
                f.kernelInput, f.inputBatch,  f.inputFeature};
  for (const SpatialAxis& a : f.spatial) {
    c.spatial.push_back(
        {a.result, a.kernel, a.input, 1, a.kernel.size - 1 - a.padLow, a.windowStride, 1, true});
  }
  return c;
}

Convolution kernelGradient(const Convolution& f) {
  Convolution c{F32,
                f.inputFeature,
                f.inputBatch,
                f.resultBatch,
                f.resultFeature,
                f.kernelInput,
                f.kernelOutput,
                {},
                1,
                f.featureGroups};
  for (const SpatialAxis& a : f.spatial)
    c.spatial.push_back({a.input, a.result, a.kernel, 1, a.padLow, 1, a.windowStride});
  return c;
}

class Benchmarks {
 public:
  Benchmarks(int threads, std::vector<std::string_view> filters)
      : pool_(threads), filters_(std::move(filters)) {
    peak_ = measureMachineLimits(threads).operations;
    std::printf("%d threads, peak %.0f GFLOP/s in f32\n", threads, peak_ / 1e9);
  }

  /// `layout` has a letter for each operand: `t` if it is transposed. With `copies` of the right
  /// operand in turn, it comes from memory and not from cache.
  void matmul(std::string_view layout, int64_t m, int64_t n, int64_t k, ElementType type = F32,
              int64_t batch = 1, int64_t copies = 1) {
    if (!selected("matmul " + std::string(layout) + " " + std::string(nameOf(type)) +
                      (copies > 1 ? " cold" : ""),
                  {batch, m, n, k}))
      return;
    const bool lt = layout[0] == 't', rt = layout[1] == 't';
    const Matmul p{type,
                   type,
                   type == F64 ? F64 : F32,
                   {{batch, m * k, k * n, m * n}},
                   {m, lt ? 1 : k, 0, n},
                   {n, 0, rt ? k : 1, 1},
                   {k, lt ? m : 1, rt ? 1 : n, 0}};
    const Memory lhs = randomNumbers(batch * m * k, type),
                 rhs = randomNumbers(copies * batch * k * n, type);
    const Memory result(batch * m * n * 8), workspace(workspaceBytes(p, pool_.count()));
    const double time = seconds([&] {
      for (int64_t copy = 0; copy < copies; ++copy)
        run(p, lhs.as(), rhs.as() + copy * batch * k * n * bytesOf(type), result.as(),
            workspace.as(), pool_);
    });
    report(time / copies, 2.0 * batch * m * n * k, type,
           batch * ((m + n) * k * bytesOf(type) + m * n * bytesOf(p.resultType)));
  }

  /// Both products of attention, a tile of `rows` queries at a time.
  void attention(int64_t heads, int64_t length, int64_t width, int64_t rows) {
    if (!selected("rows attention", {heads, length, width, rows})) return;
    const int64_t all = heads * width;
    const MatmulRows score{
        {.m = {length, all, 0, length}, .n = {length, 0, all, 1}, .k = {width, 1, 1, 0}}};
    const MatmulRows mix{
        {.m = {length, length, 0, all}, .n = {width, 0, 1, 1}, .k = {length, 1, all, 0}}};
    const Memory input = randomNumbers(length * all), result(length * all * 4);
    const int64_t stageBytes = std::max(workspaceBytes(score), workspaceBytes(mix));
    const int64_t workerBytes = 2 * stageBytes + rows * length * 4;
    const Memory workspace(pool_.count() * workerBytes);
    report(seconds([&] {
             pool_.forEach(heads, [&](int64_t head, int worker) {
               std::byte* scratch = workspace.as() + worker * workerBytes;
               auto* scores = reinterpret_cast<float*>(scratch + 2 * stageBytes);
               const float* operand = input.as<float>() + head * width;
               for (int64_t row = 0; row < length; row += rows) {
                 const int64_t count = std::min(rows, length - row);
                 run(score, operand + row * all, operand, scores, 0, count, scratch, row > 0);
                 run(mix, scores, operand, result.as<float>() + row * all + head * width, 0, count,
                     scratch + stageBytes, row > 0);
               }
             });
           }),
           4.0 * heads * length * length * width);
  }

  void layer(const Layer& l) {
    const Convolution f = forward(l);
    const int64_t weights = l.window * l.window * l.inputs / l.groups * l.outputs;
    const int64_t largest =
        std::max(weights, l.batch * l.side * l.side * std::max(l.inputs, l.outputs));
    const auto time = [&](const std::string& pass, const Convolution& c) {
      if (!selected("conv " + pass + (l.channelsFirst ? " NCHW" : " NHWC") +
                        (l.groups > 1 ? " grouped" : ""),
                    {l.batch, l.side, l.inputs, l.outputs, l.window, l.stride}))
        return;
      const Memory input = randomNumbers(largest), kernel = randomNumbers(largest),
                   result(largest * 4);
      const Memory workspace(workspaceBytes(c, pool_.count()));
      report(seconds([&] { run(c, input.as(), kernel.as(), result.as(), workspace.as(), pool_); }),
             2.0 * l.batch * f.spatial[0].result.size * f.spatial[1].result.size * weights);
    };
    time("forward", f);
    if (l.groups == 1) time("input gradient", inputGradient(f));
    time("kernel gradient", kernelGradient(f));
  }

  void sort(int64_t rows, int64_t length, ElementType type = F32) {
    if (!selected("sort " + std::string(nameOf(type)), {rows, length})) return;
    const SortByKey p{{rows, length, 1, {4}}, type == F32 ? U32 : U64};
    const Memory keys = randomNumbers(rows * length, type), result(rows * length * 4),
                 workspace(workspaceBytes(p, pool_.count()));
    const void* inputs[] = {keys.as()};
    void* results[] = {result.as()};
    report(seconds([&] { run(p, keys.as(), inputs, results, workspace.as(), pool_); }));
  }

  void topK(int64_t rows, int64_t length, int64_t k) {
    if (!selected("top_k", {rows, length, k})) return;
    const TopK p{F32, rows, length, k};
    const Memory input = randomNumbers(rows * length), values(rows * k * 4), indices(rows * k * 4),
                 workspace(workspaceBytes(p, pool_.count()));
    report(seconds(
        [&] { run(p, input.as(), values.as(), indices.as<int32_t>(), workspace.as(), pool_); }));
  }

  void fft(Fft::Kind kind, int64_t batch, std::vector<int64_t> lengths) {
    const Fft p{kind, false, batch, lengths};
    lengths.insert(lengths.begin(), batch);
    if (!selected(std::array{"fft", "ifft", "rfft", "irfft"}[static_cast<int>(kind)], lengths))
      return;
    const int64_t count =
        2 * std::reduce(lengths.begin(), lengths.end(), int64_t{1}, std::multiplies());
    const Memory input = randomNumbers(count), result(count * 4),
                 workspace(workspaceBytes(p, pool_.count()));
    report(seconds([&] { run(p, input.as(), result.as(), workspace.as(), pool_); }));
  }

  void triangular(int64_t order, int64_t columns) {
    const Cholesky cholesky{F64, 1, order};
    const TriangularSolve solve{F64, 1, order, columns};
    const int64_t count = order * std::max(order, columns);
    const Memory a = randomNumbers(count, F64), result(count * 8);
    const Memory workspace(
        std::max(workspaceBytes(cholesky, pool_.count()), workspaceBytes(solve, pool_.count())));
    for (int64_t i = 0; i < order; ++i) a.as<double>()[i * order + i] = 2.0 * order;
    if (order == columns && selected("cholesky f64", {order})) {
      report(seconds([&] { run(cholesky, a.as(), result.as(), workspace.as(), pool_); }),
             order * order * order / 3.0, F64);
    }
    if (selected("solve f64", {order, columns})) {
      report(seconds([&] { run(solve, a.as(), a.as(), result.as(), workspace.as(), pool_); }),
             1.0 * order * order * columns, F64);
    }
  }

 private:
  /// Starts the line of a benchmark that is to run.
  bool selected(std::string name, const std::vector<int64_t>& sizes) const {
    for (size_t i = 0; i < sizes.size(); ++i)
      name += (i == 0 ? " " : "x") + std::to_string(sizes[i]);
    const auto matches = [&](std::string_view filter) {
      return name.find(filter) != std::string::npos;
    };
    if (!filters_.empty() && std::ranges::none_of(filters_, matches)) return false;
    std::printf("%-52s", name.c_str());
    return true;
  }

  void report(double time, double operations = 0, ElementType type = F32, int64_t bytes = 0) const {
    std::printf("%11.2f us", time * 1e6);
    if (operations > 0)
      std::printf("%7.1f GFLOP/s%4.0f%%", operations / time / 1e9,
                  100 * operations / time / peak_ * (type == F64 ? 2 : 1));
    if (bytes > 0) std::printf("%7.1f GB/s", static_cast<double>(bytes) / time / 1e9);
    std::printf("\n");
  }

  ThreadPool pool_;
  std::vector<std::string_view> filters_;
  double peak_;
};

void runMatmuls(Benchmarks& b) {
  for (const char* layout : {"nn", "nt", "tn"}) b.matmul(layout, 1536, 1536, 1536);
  b.matmul("nn", 1536, 1536, 1536, F64);
  b.matmul("nn", 1024, 1024, 1024, BF16);
  b.matmul("nn", 256, 3072, 768, F32, 1, 8);
  b.matmul("nn", 256, 768, 768, F32, 1, 32);
  b.matmul("nt", 256, 3072, 768, F32, 1, 8);
  b.matmul("nn", 1024, 256, 256);
  b.matmul("nt", 1024, 4096, 256);
  b.matmul("tn", 256, 256, 1024);
  b.matmul("tn", 4096, 256, 1024);
  b.matmul("nt", 256, 256, 64, F32, 16);
  b.matmul("tn", 256, 64, 256, F32, 16);
  b.matmul("tn", 32, 32, 100'000);
  b.matmul("tn", 144, 24, 8192);
  for (const int64_t rows : {1, 4, 16, 40}) {
    b.matmul("nn", rows, 3072, 768, F32, 1, 32);
    b.matmul("nt", rows, 50257, 768, F32, 1, 2);
  }
  b.matmul("nn", 1, 768, 768, F32, 1, 128);
  b.matmul("nn", 1, 3072, 768, BF16, 1, 64);
  b.matmul("nt", 1, 3072, 768, BF16, 1, 64);
  b.matmul("nn", 16, 512, 192);
  b.matmul("nt", 16, 192, 512);
  b.matmul("tn", 192, 512, 16);
  b.matmul("nn", 500, 1, 16, F64);
  b.matmul("tn", 16, 1, 500, F64);
  b.matmul("nn", 64, 64, 64);
  b.matmul("nn", 6, 6, 6, F64);
  b.matmul("nn", 3, 3, 3, F32, 10'000);
  b.matmul("nn", 100'000, 3, 3);
  for (const int64_t rows : {24, 48}) b.attention(8, 2048, 64, rows);
}

void runOthers(Benchmarks& b) {
  for (const Layer& layer : std::initializer_list<Layer>{{4, 224, 3, 64, 7, 2},
                                                         {4, 56, 64, 64, 3},
                                                         {4, 56, 64, 128, 3, 2},
                                                         {4, 56, 64, 128, 1, 2},
                                                         {4, 28, 128, 128, 3},
                                                         {4, 14, 256, 256, 3},
                                                         {4, 7, 512, 512, 3},
                                                         {64, 32, 3, 32, 3},
                                                         {64, 16, 32, 64, 3},
                                                         {64, 8, 64, 128, 3},
                                                         {4, 28, 128, 128, 3, 1, 1, true},
                                                         {4, 56, 128, 128, 3, 1, 128},
                                                         {4, 56, 128, 128, 3, 1, 128, true},
                                                         {4, 56, 128, 128, 3, 1, 32},
                                                         {1, 1024, 1, 1, 5},
                                                         {1, 8, 4, 4, 3}}) {
    b.layer(layer);
  }
  for (const int64_t length : {1'000'000, 10'000, 1000, 200, 100, 10})
    b.sort(1'000'000 / length, length);
  b.sort(1, 1'000'000, F64);
  b.topK(64, 50'000, 50);
  b.topK(1, 1'000'000, 10);
  b.topK(64, 50'000, 5000);
  b.topK(10'000, 64, 2);
  using enum Fft::Kind;
  for (const Fft::Kind kind : {RealForward, RealInverse}) b.fft(kind, 8, {512, 512});
  for (const int64_t length : {64, 1024, 1 << 20, 1'000'003}) b.fft(Forward, 1, {length});
  for (const int64_t length : {1024, 1000, 1009}) b.fft(Forward, 1000, {length});
  b.fft(RealForward, 1, {1 << 20});
  b.fft(Forward, 1, {64, 64, 64});
  for (const int64_t order : {3, 32, 256, 2048}) b.triangular(order, order);
  b.triangular(2048, 1);
}

}  // namespace
}  // namespace meshwright::kernels

int main(int argc, char** argv) {
  auto threads = static_cast<int>(std::thread::hardware_concurrency());
  std::vector<std::string_view> filters;
  for (const std::string_view argument : std::span(argv + 1, argc - 1)) {
    if (argument == "--avx2") {
      hwy::DisableTargets(HWY_AVX2 - 1);
    } else if (argument.starts_with("--threads=")) {
      threads = static_cast<int>(std::strtol(&argument[argument.find('=') + 1], nullptr, 10));
    } else {
      filters.push_back(argument);
    }
  }
  meshwright::kernels::Benchmarks benchmarks(std::max(threads, 1), filters);
  runMatmuls(benchmarks);
  runOthers(benchmarks);
}
