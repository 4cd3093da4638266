#include "runtime/run_under_way.h"

#include <algorithm>
#include <vector>

#include "runtime/fork.h"
#include "runtime/transport/transport.h"

namespace meshwright {
namespace {

using Clock = std::chrono::steady_clock;

/// A run is overdue this long after the interrupt, if it has also taken so many times as long as
/// its program's last run.
constexpr auto kGrace = std::chrono::milliseconds(500);
constexpr int kPatience = 3;

std::atomic<int64_t> interruptCount = 0;

struct AllDevices {
  ForkSafeMutex mutex;
  std::vector<RunUnderWay*> runs;
};

// Its mutex is taken under those of devices, and so must be older. It outlives them too.
AllDevices* const kAllDevices = new AllDevices;  // NOLINT(bugprone-throwing-static-initialization)

Status interrupted() { return {StatusCode::Cancelled, "the computation was interrupted"}; }

}  // namespace

void noteInterrupt() { ++interruptCount; }

int64_t interruptsSoFar() { return interruptCount.load(std::memory_order_relaxed); }

void stopInterruptedRuns(int64_t interrupts, Clock::time_point when) {
  const std::lock_guard lock(kAllDevices->mutex);
  for (RunUnderWay* run : kAllDevices->runs) run->stopIfInterrupted(interrupts, when);
}

RunUnderWay::RunUnderWay() {
  const std::lock_guard lock(kAllDevices->mutex);
  kAllDevices->runs.push_back(this);
}

RunUnderWay::~RunUnderWay() {
  const std::lock_guard lock(kAllDevices->mutex);
  std::erase(kAllDevices->runs, this);
}

void RunUnderWay::begin(Transport* transport, int64_t interrupts) {
  const std::lock_guard lock(mutex_);
  run_ = {transport, interrupts};
  reason_ = {};
  stopped_.store(false, std::memory_order_relaxed);
}

Status RunUnderWay::startComputing(Clock::time_point now, std::chrono::nanoseconds lastRunTime) {
  const std::lock_guard lock(mutex_);
  if (!run_ || run_->interrupts < givenUpBelow_) return interrupted();
  run_->start = now;
  if (lastRunTime != std::chrono::nanoseconds::max()) run_->lastRunTime = lastRunTime;
  return reason_;
}

void RunUnderWay::end() {
  const std::lock_guard lock(mutex_);
  run_.reset();
}

void RunUnderWay::stop(const Status& reason) {
  const std::lock_guard lock(mutex_);
  stopLocked(reason);
}

void RunUnderWay::stopLocked(const Status& reason) {
  if (!run_ || stopped_.exchange(true)) return;
  reason_ = reason;
  if (run_->transport) run_->transport->abort(reason);
}

Status RunUnderWay::reason() {
  const std::lock_guard lock(mutex_);
  return reason_;
}

void RunUnderWay::stopIfInterrupted(int64_t interrupts, Clock::time_point when) {
  const std::lock_guard lock(mutex_);
  if (!run_ || !run_->start) return;
  const int64_t since = interrupts - run_->interrupts;
  const Clock::time_point due =
      std::max(std::max(when, *run_->start) + kGrace, *run_->start + kPatience * run_->lastRunTime);
  if (since <= 0 || (since == 1 && Clock::now() < due)) return;
  givenUpBelow_ = interrupts;
  stopLocked(interrupted());
}

}  // namespace meshwright
