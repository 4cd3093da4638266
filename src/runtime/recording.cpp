#include "runtime/recording.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <utility>

#include "runtime/fork.h"
#include "runtime/schedule.h"

namespace meshwright {
namespace {

/// Counts the starts and stops so far, and so is odd while a recording is open.
std::atomic<int64_t> currentRecording = 0;

struct OpenRecording {
  ForkSafeMutex mutex;
  Recording recording;
};

/// Never destroyed, since runs may outlast `main`.
OpenRecording& openRecording() {
  static auto* const kOpen = new OpenRecording;
  return *kOpen;
}

int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Status startRecording() {
  const std::scoped_lock lock(openRecording().mutex);
  if (currentRecording % 2 == 1)
    return {StatusCode::FailedPrecondition, "a profile is being taken already"};
  ++currentRecording;
  return {};
}

Recording stopRecording() {
  const std::scoped_lock lock(openRecording().mutex);
  currentRecording += currentRecording % 2;
  return std::exchange(openRecording().recording, {});
}

std::unique_ptr<StepTimer> StepTimer::ifRecording(const Program& program, int device, int workers) {
  const int64_t recording = currentRecording.load(std::memory_order_relaxed);
  if (recording % 2 == 0) return nullptr;
  return std::make_unique<StepTimer>(program, device, workers, recording);
}

StepTimer::StepTimer(const Program& program, int device, int workers, int64_t recording)
    : program_(program),
      device_(device),
      workers_(workers),
      recording_(recording),
      totals_(program.schedule->steps.size()) {}

StepTimer::~StepTimer() {
  auto& [mutex, recording] = openRecording();
  const std::scoped_lock lock(mutex);
  if (currentRecording != recording_) return;
  Recording::ProgramTotals& totals = recording.programs[program_.schedule];
  totals.name = program_.name;
  totals.workers = workers_;
  ++totals.runs;
  totals.steps.resize(totals_.size());
  for (size_t step = 0; step < totals_.size(); ++step) {
    totals.steps[step].calls += totals_[step].calls;
    totals.steps[step].ownNanoseconds += totals_[step].ownNanoseconds;
  }
  const auto kept =
      std::min<int64_t>(std::ssize(spans_), Recording::kMostSpans - std::ssize(recording.spans));
  recording.spans.insert(recording.spans.end(), spans_.begin(), spans_.begin() + kept);
  recording.droppedSpans += droppedSpans_ + std::ssize(spans_) - kept;
}

void StepTimer::begin() { open_.push_back({now()}); }

void StepTimer::end(int step) {
  const auto [start, inner] = open_.back();
  const int64_t elapsed = now() - start;
  open_.pop_back();
  if (!open_.empty()) open_.back().inner += elapsed;
  ++totals_[step].calls;
  totals_[step].ownNanoseconds += elapsed - inner;
  if (spans_.size() < Recording::kMostSpans) {
    spans_.push_back({program_.schedule.get(), step, device_, start, elapsed});
  } else {
    ++droppedSpans_;
  }
}

}  // namespace meshwright
