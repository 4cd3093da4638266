#include "runtime/device.h"

#include <mutex>
#include <numeric>
#include <string>
#include <utility>

#include "runtime/calls/embedder.h"
#include "runtime/core_shares.h"
#include "runtime/device_run.h"
#include "runtime/spill/sizes.h"
#include "runtime/strided_copy.h"
#include "support/binary.h"
#include "support/catch_all.h"

namespace meshwright {

using Wanted = MemoryBudget::Wanted;

int64_t Device::nextSerial() {
  static std::atomic<int64_t> next = 0;
  return next++;
}

Device::Device(const DeviceOptions& options, std::shared_ptr<Allocator> allocator)
    : options_(options),
      memory_(std::make_shared<DeviceMemory>()),
      threads_([count = options.threads, cpus = options.cpus] {
        const AffinityScope scope(cpus);
        return std::make_unique<Threads>(count);
      }) {
  memory_->allocator = std::move(allocator);
  memory_->budget = options.budget;
  // The system may grant fewer threads than we asked for.
  options_.threads = ownThreads().pool.count();
}

Device::~Device() { cancel(); }

void Device::cancel() {
  const std::lock_guard lock(memory_->mutex);
  cancelled_ = true;
  if (Threads* threads = threads_.existing()) threads->underWay.stop(shutDownError());
}

void Device::shutDown() {
  cancel();
  waitUntilIdle();
}

void Device::waitUntilIdle() {
  std::unique_lock lock(memory_->mutex);
  Threads* threads = threads_.existing();
  lock.unlock();
  if (threads) threads->queue.waitUntilIdle();
}

Device::Threads& Device::ownThreads() {
  const std::lock_guard lock(memory_->mutex);
  return threads_.get();
}

Result<std::shared_ptr<Storage>> Device::allocate(const Shape& shape) {
  auto storage = std::make_shared<Storage>(memory_, shape.bytes());
  if (options_.budget) return storage;
  const std::lock_guard lock(memory_->mutex);
  if (Status status = storage->allocate(); !status.ok()) {
    return Status(status.code(), "storing " + shape.toString() + ": " + status.message());
  }
  return storage;
}

Result<Buffer> Device::write(const Shape& shape, Wanted wanted,
                             FunctionRef<Status(Place, Workers&)> fill) {
  const Result<std::shared_ptr<Storage>> storage = allocate(shape);
  if (!storage.ok()) return storage.status();
  Workers& pool = ownThreads().pool;
  const Status status =
      (*storage)->access(wanted, /*writes=*/true, [&](Place place) { return fill(place, pool); });
  if (!status.ok()) return within("storing " + shape.toString(), status);
  return Buffer(shape, *storage, Event::succeeded());
}

Result<Buffer> Device::makeBuffer(const Shape& shape,
                                  FunctionRef<void(std::byte*, Workers&)> fill) {
  return write(shape, Wanted::InRam, [&](Place place, Workers& workers) {
    fill(place.memory, workers);
    return Status();
  });
}

Result<Buffer> Device::upload(const Shape& shape, const std::byte* source,
                              std::span<const int64_t> strides) {
  return write(shape, Wanted::Anywhere, [&](Place place, Workers& workers) {
    return storeStrided(shape, source, strides, place, workers);
  });
}

Buffer Device::view(const Shape& shape, std::shared_ptr<const std::byte> contents) {
  return {shape, std::make_shared<Storage>(memory_, std::move(contents), shape.bytes()),
          Event::succeeded()};
}

Buffer Device::adopt(const Shape& shape, std::shared_ptr<File> file, int64_t offset) {
  constexpr int64_t kReaderBytes = 16 << 20;
  const std::lock_guard lock(memory_->mutex);
  std::shared_ptr<BlockCache> cache = options_.budget ? options_.budget->cache() : reader_.lock();
  if (!cache)
    reader_ = cache =
        BlockCache::create(kBudgetPerStagingByte * kReaderBytes, kReaderBytes, nullptr);
  auto contents = std::make_shared<FiledArray>(cache, shape.bytes(), std::move(file), offset);
  return {shape, std::make_shared<Storage>(memory_, shape.bytes(), contents), Event::succeeded()};
}

Result<std::shared_ptr<Event>> Device::whenReadable(const Buffer& source, Reader reader) {
  Result<std::shared_ptr<Storage>> loan = source.borrow();
  if (!loan.ok()) return loan.status();
  auto done = std::make_shared<Event>();
  source.ready()->whenFinished([done, loan = *std::move(loan), reader = std::move(reader),
                                &pool = ownThreads().pool](const Status& written) mutable {
    Status outcome = !written.ok() ? written : catchAll([&] {
      return loan->access(Wanted::Anywhere, /*writes=*/false,
                          [&](Place data) { return reader(data, pool); });
    });
    // Whoever waited may donate the source next, which a loan would turn into a copy.
    loan.reset();
    done->finish(std::move(outcome));
  });
  return done;
}

Result<Buffer> Device::copy(const Buffer& source) {
  const Result<std::shared_ptr<Storage>> storage = allocate(source.shape());
  if (!storage.ok()) return storage.status();
  Result<std::shared_ptr<Event>> done =
      whenReadable(source, [target = *storage](Place from, Workers& workers) {
        return target->access(Wanted::Anywhere, /*writes=*/true, [&](Place to) {
          return copyBytes(target->bytes(), from, to, workers);
        });
      });
  if (!done.ok()) return done.status();
  return Buffer(source.shape(), *storage, *std::move(done));
}

Result<std::shared_ptr<Event>> Device::download(const Buffer& source,
                                                std::span<const int64_t> order,
                                                std::byte* destination) {
  const std::vector<int64_t> sourceStrides = denseStrides(source.shape());
  Shape shape{source.shape().type};
  std::vector<int64_t> strides;
  for (const int64_t dimension : order) {
    shape.dimensions.push_back(source.shape().dimensions[dimension]);
    strides.push_back(sourceStrides[dimension]);
  }
  return whenReadable(source, [=](Place data, Workers& workers) {
    return loadStrided(shape, data, strides, destination, workers);
  });
}

Status Device::checkArguments(const Program& program, std::span<Buffer* const> arguments) const {
  if (arguments.size() != program.arguments.size()) {
    return {StatusCode::InvalidArgument, program.name + " takes " +
                                             std::to_string(program.arguments.size()) +
                                             " arguments, not " + std::to_string(arguments.size())};
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto refuse = [&](const std::string& problem) {
      return Status(StatusCode::InvalidArgument,
                    "argument " + std::to_string(i) + " of " + program.name + " " + problem);
    };
    const Buffer& argument = *arguments[i];
    if (argument.memory_ != memory_) return refuse("is on another device");
    if (!argument.storage_) return refuse("was deleted or donated");
    if (argument.shape() != program.arguments[i]) {
      return refuse("must be " + program.arguments[i].toString() + ", not " +
                    argument.shape().toString());
    }
  }
  return {};
}

Result<Launch> Device::runOutOfTurn(const std::shared_ptr<LoadedProgram>& loaded,
                                    std::span<Buffer* const> arguments,
                                    std::span<const int64_t> kept) {
  Threads& threads = ownThreads();
  std::unique_lock lock(memory_->mutex);
  if (Status status = checkArguments(*loaded->program, arguments); !status.ok()) return status;
  // Earlier runs may have yet to read a donor, so none is overwritten.
  std::vector<int64_t> all(arguments.size());
  std::iota(all.begin(), all.end(), 0);
  Run run(*this, threads, loaded, arguments, all, interruptsSoFar());
  if (!run.hasItsInputs()) {
    return Status(StatusCode::FailedPrecondition,
                  "a callback cannot use an array that is still being computed, since that may be "
                  "waiting for the callback; pass the array as an argument");
  }
  Launch launch{run.makeResults(run.done()), run.done()};
  run.takeDonations(arguments, kept);
  lock.unlock();
  // The device's own belongs to the run whose turn it is.
  RunUnderWay underWay;
  launch.done->finish(run.runAlone(underWay));
  return launch;
}

Result<Launch> Device::launch(const std::shared_ptr<LoadedProgram>& loaded,
                              std::span<Buffer* const> arguments, std::span<const int64_t> kept) {
  const Program* program = loaded->program.get();
  if (Status status = checkFits({&program, 1}, allocator().limitBytes()); !status.ok())
    return status;
  if (isInCallback()) return runOutOfTurn(loaded, arguments, kept);
  Threads& threads = ownThreads();
  WorkQueue& queue = threads.queue;
  const int64_t interrupts = interruptsSoFar();
  queue.waitForRoom();

  std::unique_lock lock(memory_->mutex);
  if (Status status = checkArguments(*program, arguments); !status.ok()) return status;
  auto run = std::make_unique<Run>(*this, threads, loaded, arguments, kept, interrupts);
  Launch launch{run->makeResults(run->done()), run->done()};
  run->takeDonations(arguments, kept);

  const bool brief = loaded->lastRunTime.load(std::memory_order_relaxed) <= options_.briefRunTime;
  if (brief && run->hasItsInputs() && queue.tryReserve()) {
    lock.unlock();
    queue.runReserved(std::move(run));
  } else {
    queue.append(std::move(run));
    lock.unlock();
    queue.wake();
  }
  return launch;
}

}  // namespace meshwright
