#include "runtime/loaded_team.h"

#include <algorithm>
#include <functional>
#include <mutex>

#include <sched.h>

#include "runtime/calls/embedder.h"
#include "runtime/device_run.h"
#include "runtime/spin.h"
#include "support/catch_all.h"

namespace meshwright {
namespace {

/// About what it takes to hand a run to another thread and to hear back.
constexpr auto kHandOverTime = std::chrono::microseconds(10);

Residents residentsAmong(std::span<Device* const> devices) {
  Residents residents;
  for (const Device* device : devices) {
    residents.allocators.push_back(device ? device->sharedAllocator() : nullptr);
    residents.crowded |= device && device->options().crowded;
  }
  return residents;
}

}  // namespace

/// A resident's part in a launch.
struct LoadedTeam::Part {
  const Resident* resident;
  Device::Threads* threads;
  std::unique_lock<std::mutex> lock;
  std::unique_ptr<Device::Run> run;
  bool onCaller = false;
};

std::shared_ptr<LoadedTeam> LoadedTeam::create(Team team, std::vector<Device*> devices,
                                               const TransportFactory& makeTransport) {
  return std::shared_ptr<LoadedTeam>(
      new LoadedTeam(std::move(team), std::move(devices), makeTransport));
}

LoadedTeam::LoadedTeam(Team team, std::vector<Device*> devices,
                       const TransportFactory& makeTransport)
    : team_(std::move(team)),
      devices_(std::move(devices)),
      communicates_(team_.communicates()),
      transport_([this, makeTransport, residents = residentsAmong(devices_)] {
        return makeTransport(team_, residents);
      }) {
  std::vector<const Program*> programs;
  for (int number = 0; number < team_.size(); ++number) {
    if (!devices_[number]) continue;
    residents_.push_back({number, devices_[number],
                          std::make_shared<LoadedProgram>(team_.assignmentOf(number).program)});
    programs.push_back(&team_.programOf(number));
  }
  std::ranges::sort(residents_, std::greater(),
                    [](const Resident& each) { return each.device->serial_; });
  if (!programs.empty())
    fits_ = checkFits(programs, residents_[0].device->allocator().limitBytes());
}

Result<TeamLaunch> LoadedTeam::launch(std::span<const std::vector<Buffer*>> arguments,
                                      std::span<const int64_t> kept) {
  if (!fits_.ok()) return fits_;
  if (isInCallback()) {
    return Status(StatusCode::FailedPrecondition,
                  "a callback cannot run a program on several devices, since they may be waiting "
                  "for the callback");
  }
  TeamLaunch launch{std::vector<std::vector<Buffer>>(team_.size()), Event::succeeded()};
  if (residents_.empty()) return launch;
  launch.done = std::make_shared<Event>();

  const int64_t interrupts = interruptsSoFar();
  std::vector<Part> parts;
  parts.reserve(residents_.size());
  for (const Resident& resident : residents_) {
    parts.push_back({&resident, &resident.device->ownThreads()});
    parts.back().threads->queue.waitForRoom();
  }
  for (Part& part : parts) {
    const auto& [number, device, loaded] = *part.resident;
    part.lock = std::unique_lock<std::mutex>(device->memory_->mutex);
    if (Status status = device->checkArguments(*loaded->program, arguments[number]); !status.ok())
      return Status(status.code(), "on device " + std::to_string(number) + ": " + status.message());
  }
  for (Part& part : parts) {
    const auto& [number, device, loaded] = *part.resident;
    part.run = std::make_unique<Device::Run>(*device, *part.threads, loaded, arguments[number],
                                             kept, interrupts);
    part.run->join({&transport_.get(), number}, previous_);
    launch.results[number] = part.run->makeResults(launch.done);
  }
  finishWhenAllEnd(parts, launch.done);
  transport_.get().expectRun();

  reserveForCaller(parts);
  previous_ = launch.done;
  for (Part& part : parts) part.run->takeDonations(arguments[part.resident->number], kept);
  for (Part& part : parts) {
    if (!part.onCaller) part.threads->queue.append(std::move(part.run));
  }
  // A run begins by taking its device's mutex, so no thread is woken until these are free.
  for (Part& part : parts) part.lock.unlock();
  for (Part& part : parts) {
    if (!part.onCaller) part.threads->queue.wake();
  }

  for (Part& part : parts) {
    if (part.onCaller) part.threads->queue.runReserved(std::move(part.run));
  }
  if (std::ranges::any_of(parts, &Part::onCaller) && !residents_[0].device->options().crowded)
    spinUntil([&] { return launch.done->isFinished(); });
  return launch;
}

void LoadedTeam::finishWhenAllEnd(std::span<Part> parts, const std::shared_ptr<Event>& done) {
  struct Ending {
    std::shared_ptr<LoadedTeam> team;
    Transport* transport;
    std::shared_ptr<Event> done;
    std::atomic<size_t> running;
  };
  auto ending = std::make_shared<Ending>(shared_from_this(), &transport_.get(), done, parts.size());
  for (const Part& part : parts) {
    part.run->done()->whenFinished([ending](const Status&) {
      if (--ending->running > 0) return;
      ending->done->finish(catchAll([&] { return ending->transport->conclude(); }));
    });
  }
}

void LoadedTeam::reserveForCaller(std::span<Part> parts) const {
  std::chrono::nanoseconds longest{};
  for (const Resident& each : residents_)
    longest = std::max(longest, each.loaded->lastRunTime.load(std::memory_order_relaxed));
  // The caller must not be held up by other work.
  const auto isFree = [](const Part& part) {
    return part.run->hasItsInputs() && part.threads->queue.isIdle();
  };
  if (longest > residents_[0].device->options().briefRunTime || !previous_->isFinished() ||
      !std::ranges::all_of(parts, isFree)) {
    return;
  }
  if (!communicates_ && longest <= kHandOverTime) {
    for (Part& part : parts) part.onCaller = part.threads->queue.tryReserve();
    return;
  }
  // It stands in for the device whose core it occupies.
  const auto here = std::ranges::find_if(parts, [cpu = sched_getcpu()](const Part& part) {
    return std::ranges::count(part.resident->device->options().cpus, cpu) > 0;
  });
  Part& own = here == parts.end() ? parts.back() : *here;
  own.onCaller = own.threads->queue.tryReserve();
}

}  // namespace meshwright
