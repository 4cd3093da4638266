// A share of the machine's cores, with the arrays that it computes on.
//
// Any thread may call a device. Programs run one at a time in the order of their launch, which is
// what makes a donation safe: every earlier reader of the donor has ended before it is overwritten.
// A launch normally returns at once and the queue's thread runs the program, as worker 0 of the
// pool. A program known to be brief runs on the caller instead if the queue is idle, since waking
// two threads would cost more than it does. A failure passes to every result that depends on it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "runtime/allocator.h"
#include "runtime/buffer.h"
#include "runtime/event.h"
#include "runtime/fork.h"
#include "runtime/program.h"
#include "support/denormals.h"
#include "support/shape.h"
#include "support/status.h"

namespace meshwright {

/// A program, and what its runs have shown.
struct LoadedProgram {
  explicit LoadedProgram(std::shared_ptr<const Program> program) : program(std::move(program)) {}

  std::shared_ptr<const Program> program;
  std::atomic<std::chrono::nanoseconds> lastRunTime = std::chrono::nanoseconds::max();
};

struct DeviceOptions {
  int threads = 1;
  Denormals denormals = Denormals::Flush;
  /// A program whose last run took no longer than this may run on the thread that launches it.
  std::chrono::nanoseconds briefRunTime = std::chrono::milliseconds(1);
  /// What runs a program.
  decltype(&execute) executor = execute;
  /// What its threads are confined to, if anything.
  std::vector<int> cpus;
  /// Whether the threads of all devices outnumber the cores.
  bool crowded = false;
  /// All the devices of a process share one. Null for none.
  std::shared_ptr<MemoryBudget> budget;
};

struct Launch {
  std::vector<Buffer> results;
  std::shared_ptr<Event> done;
};

class Device {
 public:
  /// Devices may share an allocator.
  Device(const DeviceOptions& options, std::shared_ptr<Allocator> allocator);
  ~Device();

  int threads() const { return options_.threads; }
  const DeviceOptions& options() const { return options_; }
  const Allocator& allocator() const { return *memory_->allocator; }
  const std::shared_ptr<Allocator>& sharedAllocator() const { return memory_->allocator; }

  /// Has `fill` write a new buffer, before returning.
  Result<Buffer> makeBuffer(const Shape& shape,
                            FunctionRef<void(std::byte* data, Workers& workers)> fill);

  /// Copies an array from the host, before returning. No strides means row-major.
  Result<Buffer> upload(const Shape& shape, const std::byte* source,
                        std::span<const int64_t> strides);

  /// An array that reads `contents` in place, and is copied if it is donated. They are row-major
  /// and aligned to `kBufferAlignment`, and the device has no budget.
  Buffer view(const Shape& shape, std::shared_ptr<const std::byte> contents);

  /// An array whose contents are those of `file` from `offset` on. They are read when they are
  /// needed, and the file is never written.
  Buffer adopt(const Shape& shape, std::shared_ptr<File> file, int64_t offset);

  /// Starts to copy a buffer to this device.
  Result<Buffer> copy(const Buffer& source);

  /// Starts to copy a buffer to the host, with its dimensions in the order given, major first.
  Result<std::shared_ptr<Event>> download(const Buffer& source, std::span<const int64_t> order,
                                          std::byte* destination);

  /// Starts a run. The arguments that the program takes as donations are deleted, except those
  /// whose positions are in `kept`. If the launch itself fails, none is.
  Result<Launch> launch(const std::shared_ptr<LoadedProgram>& loaded,
                        std::span<Buffer* const> arguments, std::span<const int64_t> kept = {});

  /// Cancels all work, present and future, and with it the runs on several devices that include it.
  void cancel();
  /// Cancels, and waits until no work is running.
  void shutDown();
  void waitUntilIdle();

 private:
  friend class LoadedTeam;
  struct Threads;
  class Run;
  using Reader = std::function<Status(Place data, Workers& workers)>;

  static Status shutDownError() { return {StatusCode::Cancelled, "the device was shut down"}; }
  static int64_t nextSerial();

  Threads& ownThreads();
  /// Under a budget, the storage gets its place when it is first written.
  Result<std::shared_ptr<Storage>> allocate(const Shape& shape);
  Result<Buffer> write(const Shape& shape, MemoryBudget::Wanted wanted,
                       FunctionRef<Status(Place, Workers&)> fill);
  /// Calls `reader` when `source` is ready, without waiting for work that was launched later.
  Result<std::shared_ptr<Event>> whenReadable(const Buffer& source, Reader reader);
  /// For a launch from a callback, which the queue may be waiting for.
  Result<Launch> runOutOfTurn(const std::shared_ptr<LoadedProgram>& loaded,
                              std::span<Buffer* const> arguments, std::span<const int64_t> kept);
  Status checkArguments(const Program& program, std::span<Buffer* const> arguments) const;

  DeviceOptions options_;
  std::shared_ptr<DeviceMemory> memory_;
  /// Higher for a newer device.
  int64_t serial_ = nextSerial();
  std::atomic<bool> cancelled_ = false;
  /// What reads adopted files when there is no budget.
  std::weak_ptr<BlockCache> reader_;
  PerProcess<Threads> threads_;
};

}  // namespace meshwright
