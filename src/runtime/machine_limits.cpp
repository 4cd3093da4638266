#include "runtime/machine_limits.h"

#include <algorithm>
#include <chrono>
#include <memory>

#include "runtime/kernels/peak.h"
#include "runtime/thread_pool.h"

namespace meshwright {
namespace {

constexpr int kTrials = 4;
constexpr int64_t kTasksPerThread = 8;
/// More than the last cache of most processors.
constexpr int64_t kStreamBytes = 256 << 20;

double leastSeconds(Workers& workers, int64_t tasks, Workers::Task task) {
  auto least = std::chrono::steady_clock::duration::max();
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    workers.forEach(tasks, task);
    least = std::min(least, std::chrono::steady_clock::now() - start);
  }
  return std::chrono::duration<double>(least).count();
}

}  // namespace

MachineLimits measureMachineLimits(int threads) {
  ThreadPool pool(threads);
  const int64_t tasks = kTasksPerThread * pool.count();
  MachineLimits limits;

  constexpr int64_t kIterations = 200'000;
  limits.operations =
      kernels::multiplyAddAtPeak(kIterations) * static_cast<double>(tasks) /
      leastSeconds(pool, tasks, [](int64_t, int) { kernels::multiplyAddAtPeak(kIterations); });

  const int64_t share = kStreamBytes / tasks / int64_t{sizeof(float)};
  const auto stream = std::make_unique_for_overwrite<float[]>(share * tasks);
  pool.forEach(tasks, [&](int64_t task, int) { std::fill_n(&stream[task * share], share, 1.0F); });
  limits.bytes = kStreamBytes / leastSeconds(pool, tasks, [&](int64_t task, int) {
                   kernels::readAtPeak(&stream[task * share], share);
                 });
  return limits;
}

}  // namespace meshwright
