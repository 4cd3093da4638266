// Memory for arrays and temporaries. Safe for concurrent use.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/fork.h"
#include "runtime/host.h"
#include "runtime/page_heap.h"
#include "runtime/ticker.h"
#include "support/status.h"

namespace meshwright {

class Allocator;

struct BlockDeleter {
  void operator()(std::byte* data) const;

  Allocator* allocator = nullptr;
  int64_t bytes = 0;
  /// How far the block lies from the start of the memory that was obtained for it.
  int64_t padding = 0;
};

/// Uninitialised memory, aligned to `kBufferAlignment`. It may not outlive its allocator.
using Block = std::unique_ptr<std::byte[], BlockDeleter>;

struct MemoryStatistics {
  int64_t bytesInUse = 0;
  int64_t peakBytesInUse = 0;
  int64_t allocations = 0;
  int64_t largestAllocation = 0;
  int64_t limitBytes = 0;
  /// What the heap of large blocks holds, whether in use or spare.
  int64_t poolBytes = 0;
  int64_t peakPoolBytes = 0;
};

class Allocator {
 public:
  /// Freed memory is kept for one to two `sparePeriod`s.
  explicit Allocator(const Host& host = Host(),
                     std::chrono::milliseconds sparePeriod = std::chrono::seconds(2));
  /// Keeps its own statistics, and takes its large blocks from `parent`.
  explicit Allocator(std::shared_ptr<Allocator> parent);

  Result<Block> allocate(int64_t bytes);

  /// Counts memory that it did not allocate as in use, or with a negative size no longer.
  void countForeign(int64_t bytes);

  /// Returns freed memory to the system now.
  void releaseSpares();

  /// No more than this can ever be in use.
  int64_t limitBytes() const { return statistics_.limitBytes; }
  MemoryStatistics statistics() const;

 private:
  friend BlockDeleter;

  void record(int64_t bytes);
  Result<Block> allocateSmall(int64_t bytes);
  Result<Block> allocateLarge(int64_t bytes);
  void free(std::byte* start, int64_t bytes);
  bool releaseStaleSpares();

  std::shared_ptr<Allocator> parent_;
  mutable ForkSafeMutex mutex_;
  PageHeap heap_;
  MemoryStatistics statistics_;
  int64_t largeBlocks_ = 0;
  PerProcess<Ticker> sweeper_;
};

}  // namespace meshwright
