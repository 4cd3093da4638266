#include "runtime/thread_pool.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <system_error>

#include <pthread.h>

#include "runtime/parker.h"
#include "support/denormals.h"

namespace meshwright {
namespace {

/// Each worker wakes this many others, so that the caller does not pay for waking them all.
constexpr int kWakeFanOut = 4;

/// Tasks that nobody has claimed. Both ends fit one word, so a claim is one atomic operation.
class TaskRange {
 public:
  static constexpr int64_t kMaxTasks = std::numeric_limits<uint32_t>::max();

  void assign(int64_t begin, int64_t end) {
    bounds_.store({static_cast<uint32_t>(begin), static_cast<uint32_t>(end)},
                  std::memory_order_release);
  }

  bool empty() const {
    const Bounds bounds = bounds_.load(std::memory_order_relaxed);
    return bounds.begin == bounds.end;
  }

  std::optional<int64_t> claim(bool fromFront) {
    Bounds seen = bounds_.load(std::memory_order_relaxed);
    while (seen.begin != seen.end) {
      const Bounds rest =
          fromFront ? Bounds{seen.begin + 1, seen.end} : Bounds{seen.begin, seen.end - 1};
      if (bounds_.compare_exchange_weak(seen, rest, std::memory_order_acquire,
                                        std::memory_order_relaxed)) {
        return fromFront ? seen.begin : rest.end;
      }
    }
    return std::nullopt;
  }

 private:
  struct alignas(uint64_t) Bounds {
    uint32_t begin;
    uint32_t end;
  };

  std::atomic<Bounds> bounds_ = Bounds{0, 0};
};

struct Batch {
  Workers::Task task;
  int64_t first;
  int participants;
  Denormals denormals;
};

}  // namespace

/// A worker's share of the batch. All that it needs to start arrives in the line that it polls.
struct ThreadPool::Lane {
  alignas(kBufferAlignment) TaskRange range;
  /// Valid from a successful claim on `range` until that task is reported finished.
  std::optional<Batch> batch;
  alignas(kBufferAlignment) Parker parker;
};

ThreadPool::ThreadPool(int threads) : lanes_(std::make_unique<Lane[]>(std::max(threads, 1))) {
  for (int worker = 1; worker < threads; ++worker) {
    try {
      helpers_.emplace_back([this, worker] { serve(worker); });
    } catch (const std::system_error&) {
      break;
    }
  }
}

ThreadPool::~ThreadPool() {
  stopping_.store(true, std::memory_order_relaxed);
  for (int worker = 1; worker < count(); ++worker) lanes_[worker].parker.wake();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::forEach(int64_t tasks, Task task) {
  if (tasks <= 1 || helpers_.empty() || busy_.exchange(true, std::memory_order_acquire)) {
    for (int64_t i = 0; i < tasks; ++i) task(i, 0);
    return;
  }
  for (int64_t first = 0; first < tasks; first += TaskRange::kMaxTasks) {
    runBatch(first, std::min(tasks - first, TaskRange::kMaxTasks), task);
  }
  busy_.store(false, std::memory_order_release);
}

void ThreadPool::runBatch(int64_t first, int64_t tasks, Task task) {
  const int participants = static_cast<int>(std::min<int64_t>(tasks, count()));
  const Batch batch{task, first, participants, DenormalScope::current()};
  unfinished_.store(tasks, std::memory_order_relaxed);
  const auto boundary = [&](int worker) { return ceilDiv(tasks * worker, participants); };
  // Task 0 is the caller's from the start, so it always has a claim to work from.
  lanes_[0].batch = batch;
  lanes_[0].range.assign(1, boundary(1));
  // Last to first, so that a worker's children have their tasks by the time that it wakes them.
  for (int worker = participants - 1; worker > 0; --worker) {
    lanes_[worker].batch = batch;
    lanes_[worker].range.assign(boundary(worker), boundary(worker + 1));
  }
  work(0, 0);
  lanes_[0].parker.waitUntil([&] { return unfinished_.load(std::memory_order_acquire) == 0; });
}

void ThreadPool::serve(int worker) {
  pthread_setname_np(pthread_self(), "meshwright-work");
  Lane& lane = lanes_[worker];
  const auto stopping = [&] { return stopping_.load(std::memory_order_relaxed); };
  while (!stopping()) {
    lane.parker.waitUntil([&] { return !lane.range.empty() || stopping(); });
    if (const std::optional<int64_t> task = lane.range.claim(/*fromFront=*/true)) {
      work(worker, *task);
    }
  }
}

void ThreadPool::work(int worker, int64_t claimed) {
  // The batch cannot end, nor another begin, while this worker has unreported tasks.
  const Batch batch = *lanes_[worker].batch;
  wakeChildren(worker, batch.participants);

  const DenormalScope denormals(batch.denormals);
  batch.task(batch.first + claimed, worker);
  int64_t finished = 1;
  for (int distance = 0; distance < batch.participants; ++distance) {
    TaskRange& range = lanes_[(worker + distance) % batch.participants].range;
    while (const std::optional<int64_t> task = range.claim(/*fromFront=*/distance == 0)) {
      batch.task(batch.first + *task, worker);
      ++finished;
    }
  }
  if (unfinished_.fetch_sub(finished, std::memory_order_release) == finished && worker != 0) {
    lanes_[0].parker.wake();
  }
}

void ThreadPool::wakeChildren(int worker, int participants) {
  const int end = std::min(participants, (worker + 1) * kWakeFanOut + 1);
  for (int child = worker * kWakeFanOut + 1; child < end; ++child) lanes_[child].parker.wake();
}

}  // namespace meshwright
