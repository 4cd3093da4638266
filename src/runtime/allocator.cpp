#include "runtime/allocator.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "support/byte_size.h"
#include "support/rounding.h"

namespace meshwright {
namespace {

/// Below this, `malloc` reuses memory as well as we could.
constexpr int64_t kLargeBlockBytes = int64_t{64} << 10;

/// Beyond any machine, and small enough that padding a size cannot overflow.
constexpr int64_t kAddressSpaceBytes = int64_t{1} << 47;

/// Arrays that start at the same offset in a page compete for the same cache sets, and loads from
/// one wait for stores to another. Successive blocks therefore start three eighths of a page apart.
int64_t staggerOf(int64_t blockNumber) { return blockNumber * 3 % 8 * (PageHeap::kPageBytes / 8); }

/// Includes room for any stagger, so that a block fits wherever one of its size was freed.
int64_t footprintOf(int64_t bytes) {
  return roundUp(bytes, PageHeap::kPageBytes) + PageHeap::kPageBytes;
}

}  // namespace

void BlockDeleter::operator()(std::byte* data) const { allocator->free(data - padding, bytes); }

Allocator::Allocator(const Host& host, std::chrono::milliseconds sparePeriod)
    : heap_(host),
      statistics_{.limitBytes = host.totalMemory().value_or(kAddressSpaceBytes)},
      sweeper_([this, sparePeriod] {
        return std::make_unique<Ticker>(sparePeriod, [this] { return releaseStaleSpares(); });
      }) {}

Allocator::Allocator(std::shared_ptr<Allocator> parent)
    : parent_(std::move(parent)),
      heap_(Host()),
      statistics_{.limitBytes = parent_->limitBytes()},
      sweeper_(nullptr) {}

Result<Block> Allocator::allocate(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (parent_ && bytes >= kLargeBlockBytes) {
    Result<Block> block = parent_->allocate(bytes);
    if (!block.ok()) return block;
    block->get_deleter().allocator = this;
    record(bytes);
    return block;
  }
  Result<Block> block = bytes < kLargeBlockBytes ? allocateSmall(bytes) : allocateLarge(bytes);
  if (!block.ok()) {
    return Status(StatusCode::ResourceExhausted,
                  "cannot allocate " + formatBytes(bytes) + " (" + std::to_string(bytes) +
                      " bytes): " + block.status().message() + ", and arrays already take " +
                      formatBytes(statistics_.bytesInUse));
  }
  record(bytes);
  return block;
}

void Allocator::countForeign(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes > 0) return record(bytes);
  statistics_.bytesInUse += bytes;
}

void Allocator::record(int64_t bytes) {
  statistics_.bytesInUse += bytes;
  statistics_.peakBytesInUse = std::max(statistics_.peakBytesInUse, statistics_.bytesInUse);
  statistics_.largestAllocation = std::max(statistics_.largestAllocation, bytes);
  ++statistics_.allocations;
}

Result<Block> Allocator::allocateSmall(int64_t bytes) {
  // Aligning by hand keeps to malloc's per-thread cache, which `aligned_alloc` bypasses.
  auto* start = static_cast<std::byte*>(std::malloc(bytes + kBufferAlignment));
  if (start == nullptr) return Status(StatusCode::ResourceExhausted, "the system has no more");
  const auto padding = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(start) % kBufferAlignment);
  return Block(start + padding, {this, bytes, padding});
}

Result<Block> Allocator::allocateLarge(int64_t bytes) {
  if (bytes > limitBytes() - statistics_.bytesInUse) {
    return Status(StatusCode::ResourceExhausted,
                  "the process may use " + formatBytes(limitBytes()));
  }
  // Started here because `free` has no way to fail.
  sweeper_.get();
  const Result<std::byte*> start = heap_.allocate(footprintOf(bytes));
  if (!start.ok()) return start.status();
  const int64_t padding = staggerOf(largeBlocks_++);
  return Block(*start + padding, {this, bytes, padding});
}

void Allocator::free(std::byte* start, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  statistics_.bytesInUse -= bytes;
  if (bytes < kLargeBlockBytes) return std::free(start);
  if (parent_) return parent_->free(start, bytes);
  heap_.free(start, footprintOf(bytes));
  if (heap_.spareBytes() > 0) sweeper_.get().start();
}

void Allocator::releaseSpares() {
  if (parent_) return parent_->releaseSpares();
  const std::lock_guard lock(mutex_);
  heap_.releaseAllSpares();
}

bool Allocator::releaseStaleSpares() {
  const std::lock_guard lock(mutex_);
  heap_.releaseStaleSpares();
  return heap_.spareBytes() > 0;
}

MemoryStatistics Allocator::statistics() const {
  const std::lock_guard lock(mutex_);
  MemoryStatistics statistics = statistics_;
  statistics.poolBytes = parent_ ? parent_->statistics().poolBytes : heap_.heldBytes();
  statistics.peakPoolBytes = parent_ ? parent_->statistics().peakPoolBytes : heap_.peakHeldBytes();
  return statistics;
}

}  // namespace meshwright
