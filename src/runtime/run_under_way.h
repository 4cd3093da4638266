// Stopping a device's run from another thread, at shutdown or after an interrupt such as Ctrl-C.
//
// An interrupted training script expects its steps in flight to end, so that it can save their
// results; an endless loop must give its device back. So a run that was launched before an
// interrupt is stopped only once it is *overdue*, and takes those queued before the interrupt with
// it. A second interrupt stops it at once.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>

#include "support/status.h"

namespace meshwright {

class Transport;

/// Counts one. Safe in a signal handler.
void noteInterrupt();
int64_t interruptsSoFar();

/// Stops the runs of all devices that are given up on after `interrupts`, the last of which came at
/// `when`. Call it now and then.
void stopInterruptedRuns(int64_t interrupts, std::chrono::steady_clock::time_point when);

/// Each device has one for the runs that take turns on it. It is safe for concurrent use.
class RunUnderWay {
 public:
  RunUnderWay();
  ~RunUnderWay();

  /// `transport` is null for a run on one device. `interrupts` were counted at its launch.
  void begin(Transport* transport, int64_t interrupts);
  /// Its inputs are ready. Fails if it was given up on while it waited. `lastRunTime` is the
  /// greatest duration if unknown.
  Status startComputing(std::chrono::steady_clock::time_point now,
                        std::chrono::nanoseconds lastRunTime);
  void end();

  void stop(const Status& reason);
  /// For loops to poll, if the run has no transport.
  const std::atomic<bool>& stopped() const { return stopped_; }
  /// Why the run was stopped, if it was.
  Status reason();

  void stopIfInterrupted(int64_t interrupts, std::chrono::steady_clock::time_point when);

 private:
  struct Run {
    Transport* transport;
    int64_t interrupts;
    std::optional<std::chrono::steady_clock::time_point> start;
    std::chrono::nanoseconds lastRunTime;
  };

  void stopLocked(const Status& reason);

  std::mutex mutex_;
  std::optional<Run> run_;
  /// Runs that counted fewer interrupts than this do not start.
  int64_t givenUpBelow_ = 0;
  Status reason_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace meshwright
