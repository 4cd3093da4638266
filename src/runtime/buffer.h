// Arrays on a device.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>

#include "runtime/allocator.h"
#include "runtime/event.h"
#include "runtime/fork.h"
#include "runtime/spill/memory_budget.h"
#include "support/shape.h"
#include "support/status.h"

namespace meshwright {

/// What a device shares with its buffers, which may outlive it.
struct DeviceMemory {
  std::shared_ptr<Allocator> allocator;
  /// Null if there is none.
  std::shared_ptr<MemoryBudget> budget;
  /// Guards the state of the buffers, and is held from reading that state until the work that uses
  /// it has its place in the queue. No donation can come between the two.
  ForkSafeMutex mutex;
};

/// The bytes behind a buffer. They are allocated when first needed, so work that waits in the queue
/// takes no memory for its results. A donation hands them from one buffer to the next.
///
/// Under a budget they may move to a file and back, and have an address only during a lease.
class Storage {
 public:
  Storage(std::shared_ptr<DeviceMemory> memory, int64_t bytes,
          std::shared_ptr<FiledArray> file = nullptr)
      : memory_(std::move(memory)), bytes_(bytes), file_(std::move(file)) {}
  /// For bytes that are somebody else's, and so are never written. There must be no budget.
  Storage(std::shared_ptr<DeviceMemory> memory, std::shared_ptr<const std::byte> foreign,
          int64_t bytes);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  /// Gives it RAM, and reads its file if it has one. Does nothing the second time. The caller holds
  /// the device's mutex, or is the budget.
  Status allocate() { return block_ || foreign_ ? Status() : allocateAndRead(); }

  /// Calls `use` on the bytes. Without a budget they must be allocated.
  Status access(MemoryBudget::Wanted wanted, bool writes, FunctionRef<Status(Place)> use);

  std::byte* data() const {
    return foreign_ ? const_cast<std::byte*>(foreign_.get()) : block_.get();
  }
  int64_t bytes() const { return bytes_; }
  bool isLent() const { return loans_.load(std::memory_order_acquire) > 0; }

 private:
  friend class Buffer;
  friend MemoryBudget;

  Status allocateAndRead();

  std::shared_ptr<DeviceMemory> memory_;
  int64_t bytes_;
  Block block_;
  std::shared_ptr<const std::byte> foreign_;
  std::shared_ptr<FiledArray> file_;
  std::atomic<int> loans_ = 0;
  /// The leases that hold it in RAM, and its place in the budget's order of eviction.
  int pins_ = 0;
  std::list<Storage*>::iterator turn_;
};

/// A buffer's bytes, which stay in place and unchanged while the loan lasts, even if the buffer is
/// deleted or donated. They may be read once the buffer is ready.
using Loan = std::shared_ptr<const std::byte>;

/// Safe for concurrent use.
class Buffer {
 public:
  Buffer(Shape shape, const std::shared_ptr<Storage>& storage, std::shared_ptr<Event> ready)
      : shape_(std::move(shape)),
        memory_(storage->memory_),
        storage_(storage),
        ready_(std::move(ready)) {}

  const Shape& shape() const { return shape_; }

  /// Ends when the contents are written, or with the error that prevented it.
  const std::shared_ptr<Event>& ready() const { return ready_; }

  /// Waits for the contents only under a budget, since they may have to come from a file.
  Result<Loan> lend() const;

  /// Gives up the contents. Their memory is freed when no work or loan needs it.
  void discard();

  /// Whether the buffer was discarded or donated.
  bool isDeleted() const;

 private:
  friend class Device;

  /// Keeps the contents from being overwritten, wherever they are, while the answer lasts.
  Result<std::shared_ptr<Storage>> borrow() const;

  Shape shape_;
  std::shared_ptr<DeviceMemory> memory_;
  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Event> ready_;
};

}  // namespace meshwright
