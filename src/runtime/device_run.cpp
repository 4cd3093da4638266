#include "runtime/device_run.h"

#include <algorithm>
#include <limits>
#include <mutex>
#include <string>
#include <utility>

#include "runtime/spin.h"
#include "runtime/transport/transport.h"
#include "support/binary.h"
#include "support/byte_size.h"
#include "support/catch_all.h"

namespace meshwright {

Status checkFits(std::span<const Program* const> programs, int64_t limitBytes) {
  const auto add = [](int64_t& total, int64_t bytes) {
    total += std::min(bytes, std::numeric_limits<int64_t>::max() - total);
  };
  int64_t resultBytes = 0, arenaBytes = 0;
  for (const Program* program : programs) {
    for (size_t i = 0; i < program->results.size(); ++i) {
      if (!program->residency.isFiled(program->arguments.size() + i))
        add(resultBytes, program->results[i].bytes());
    }
    add(arenaBytes, program->arenaBytes);
  }
  if (arenaBytes <= limitBytes - resultBytes) return {};
  return {StatusCode::ResourceExhausted,
          programs.front()->name + " needs " + formatBytes(resultBytes) + " for its results and " +
              formatBytes(arenaBytes) + " for temporaries, but the process may use " +
              formatBytes(limitBytes)};
}

Device::Run::Run(Device& device, Threads& threads, std::shared_ptr<LoadedProgram> loaded,
                 std::span<Buffer* const> arguments, std::span<const int64_t> kept,
                 int64_t interrupts)
    : device_(device), threads_(threads), loaded_(std::move(loaded)), interrupts_(interrupts) {
  storages_.reserve(arguments.size() + program().results.size());
  for (const Buffer* argument : arguments) {
    storages_.push_back(argument->storage_);
    const std::shared_ptr<Event>& ready = argument->ready();
    if (!ready->isFinished() || !ready->wait().ok()) dependencies_.push_back(ready);
  }

  std::vector<const Buffer*> sorted;
  const auto mayOverwrite = [&](int position) {
    if (sorted.empty()) {
      sorted.assign(arguments.begin(), arguments.end());
      std::ranges::sort(sorted);
    }
    return !storages_[position]->isLent() && std::ranges::find(kept, position) == kept.end() &&
           std::ranges::equal_range(sorted, arguments[position]).size() == 1;
  };
  for (size_t i = 0; i < program().results.size(); ++i) {
    const std::optional<int> donor = program().resultDonors[i];
    storages_.push_back(
        donor && mayOverwrite(*donor)
            ? storages_[*donor]
            : std::make_shared<Storage>(device.memory_, program().results[i].bytes()));
  }
}

std::vector<Buffer> Device::Run::makeResults(const std::shared_ptr<Event>& ready) const {
  std::vector<Buffer> buffers;
  buffers.reserve(results().size());
  for (size_t i = 0; i < results().size(); ++i)
    buffers.emplace_back(program().results[i], results()[i], ready);
  return buffers;
}

void Device::Run::takeDonations(std::span<Buffer* const> arguments,
                                std::span<const int64_t> kept) const {
  for (int64_t i = 0; i < std::ssize(arguments); ++i) {
    if (program().donated[i] && std::ranges::find(kept, i) == kept.end()) {
      arguments[i]->storage_.reset();
    }
  }
}

void Device::Run::join(Seat seat, std::shared_ptr<Event> previous) {
  seat_ = seat;
  previous_ = std::move(previous);
}

bool Device::Run::hasItsInputs() const {
  return std::ranges::all_of(dependencies_, &Event::isFinished);
}

Status Device::Run::run() { return seat_.transport ? runInTeam() : runAlone(threads_.underWay); }

Status Device::Run::runAlone(RunUnderWay& underWay) {
  underWay.begin(nullptr, interrupts_);
  Holdings holdings;
  Status status = catchAll([&] { return perform(holdings, underWay); });
  underWay.end();
  return status;
}

Status Device::Run::runInTeam() {
  Transport& transport = *seat_.transport;
  static_cast<void>(await(*previous_));
  seat_.number = transport.enter(seat_.device);
  threads_.underWay.begin(&transport, interrupts_);
  Holdings holdings;
  if (Status status = catchAll([&] { return perform(holdings, threads_.underWay); }); !status.ok())
    transport.abort(std::move(status));
  threads_.underWay.end();
  transport.leave(seat_.device);
  return {};
}

const Status& Device::Run::await(const Event& event) const {
  if (spins()) spinUntil([&] { return event.isFinished(); });
  return event.wait();
}

Status Device::Run::perform(Holdings& holdings, RunUnderWay& underWay) {
  for (const std::shared_ptr<Event>& dependency : dependencies_) {
    if (const Status& outcome = await(*dependency); !outcome.ok()) return outcome;
  }
  if (device_.cancelled_) return shutDownError();
  std::vector<void*> addresses(storages_.size());
  std::vector<FiledArray*> files;
  Status status = device_.options_.budget ? lease(holdings) : allocate(holdings);
  const auto start = std::chrono::steady_clock::now();
  if (status.ok()) status = underWay.startComputing(start, loaded_->lastRunTime);
  if (status.ok()) status = bind(holdings, addresses, files);
  if (!status.ok()) return within("running " + program().name, status);

  std::optional<FiledArray> spill;
  if (holdings.lease && program().residency.spillBytes > 0)
    spill.emplace(device_.options_.budget->cache(), program().residency.spillBytes);
  const RunMemory memory{.arguments = std::span(addresses).first(program().arguments.size()),
                         .results = std::span(addresses).last(program().results.size()),
                         .arena = holdings.lease ? holdings.lease->arena() : holdings.arena.get(),
                         .seat = seat_,
                         .files = files,
                         .spill = spill ? &*spill : nullptr};
  const DenormalScope denormals(device_.options_.denormals);
  Status outcome =
      device_.options_.executor(program(), memory, threads_.pool,
                                seat_.transport ? seat_.transport->aborted() : underWay.stopped());
  // A run that was cut short says nothing of how long the next one takes.
  const bool cancelled = outcome.code() == StatusCode::Cancelled;
  loaded_->lastRunTime.store(
      cancelled ? std::chrono::nanoseconds::max() : std::chrono::steady_clock::now() - start,
      std::memory_order_relaxed);
  if (cancelled && underWay.stopped()) outcome = underWay.reason();
  // What a failed run wrote must not keep a full disk full.
  for (size_t i = program().arguments.size(); i < files.size() && !outcome.ok(); ++i) {
    if (files[i]) static_cast<void>(files[i]->clear(0, storages_[i]->bytes()));
  }
  return outcome;
}

Status Device::Run::allocate(Holdings& holdings) {
  const std::lock_guard lock(device_.memory_->mutex);
  for (const std::shared_ptr<Storage>& storage : storages_) {
    if (Status status = storage->allocate(); !status.ok()) return status;
  }
  if (program().arenaBytes == 0) return {};
  Result<Block> block = device_.memory_->allocator->allocate(program().arenaBytes);
  if (!block.ok()) return block.status();
  holdings.arena = *std::move(block);
  return {};
}

Status Device::Run::lease(Holdings& holdings) {
  using enum MemoryBudget::Wanted;
  const Residency& residency = program().residency;
  std::vector<MemoryBudget::Use> uses(storages_.size());
  for (size_t i = 0; i < uses.size(); ++i) {
    uses[i] = {storages_[i].get(), residency.isFiled(i) ? OnFile : InRam,
               /*written=*/i >= program().arguments.size()};
  }
  auto lease = device_.options_.budget->lease(uses, *device_.memory_->allocator,
                                              program().arenaBytes, residency.stagingBytes);
  if (!lease.ok()) return lease.status();
  holdings.lease = *std::move(lease);
  return {};
}

/// A donor that may not be overwritten is copied into its result, which then stands in for it.
Status Device::Run::bind(const Holdings& holdings, std::vector<void*>& addresses,
                         std::vector<FiledArray*>& files) {
  const auto placeOf = [&](size_t i) {
    return holdings.lease ? holdings.lease->places()[i] : Place{storages_[i]->data()};
  };
  if (program().residency.usesFiles()) files.resize(storages_.size());
  const auto put = [&](size_t i, Place place) {
    addresses[i] = place.memory;
    if (!files.empty()) files[i] = place.file;
  };
  for (size_t i = 0; i < storages_.size(); ++i) put(i, placeOf(i));
  for (size_t i = program().arguments.size(); i < storages_.size(); ++i) {
    const std::optional<int> donor = program().resultDonors[i - program().arguments.size()];
    if (!donor || storages_[*donor] == storages_[i]) continue;
    Status status = copyBytes(storages_[i]->bytes(), placeOf(*donor), placeOf(i), threads_.pool);
    if (!status.ok()) return status;
    put(*donor, placeOf(i));
  }
  return {};
}

}  // namespace meshwright
