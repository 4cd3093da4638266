// The process's compute threads.
//
// `forEach` deals each worker a contiguous range of tasks, the same one for the same task count, so
// consecutive kernels find their data in the worker's own cache. A worker takes tasks from the
// front of its range, and then from the back of the others'. The caller waits for tasks and never
// for threads: a helper that is asleep or descheduled only has its range taken.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "support/rounding.h"
#include "support/workers.h"

namespace meshwright {

class ThreadPool final : public Workers {
 public:
  /// Starts `threads - 1` helpers, or as many as the system allows.
  explicit ThreadPool(int threads);
  ~ThreadPool() override;

  int count() const override { return static_cast<int>(helpers_.size()) + 1; }

  /// Tasks treat denormals as the caller does. While the helpers serve one caller, any other runs
  /// its tasks alone.
  void forEach(int64_t tasks, Task task) override;

 private:
  struct Lane;

  void runBatch(int64_t first, int64_t tasks, Task task);
  void serve(int worker);
  void work(int worker, int64_t claimed);
  void wakeChildren(int worker, int participants);

  std::unique_ptr<Lane[]> lanes_;
  std::vector<std::thread> helpers_;
  std::atomic<bool> stopping_ = false;
  alignas(kBufferAlignment) std::atomic<bool> busy_ = false;
  alignas(kBufferAlignment) std::atomic<int64_t> unfinished_ = 0;
};

}  // namespace meshwright
