// Times the steps of all programs that run in the process.
//
// A run that starts while a recording is open times its steps in a `StepTimer` of its own, and
// takes the recording's lock only to hand them over when it ends. Other runs pay one atomic load.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/program.h"

namespace meshwright {

struct Recording {
  /// Totals go on after the trace has this many spans.
  static constexpr size_t kMostSpans = 1 << 18;

  struct Total {
    int64_t calls = 0;
    /// Without the steps that it ran in turn, as a loop does.
    int64_t ownNanoseconds = 0;
  };

  struct ProgramTotals {
    std::string name;
    int workers = 1;
    /// Summed over its devices.
    int64_t runs = 0;
    std::vector<Total> steps;
  };

  struct Span {
    const Schedule* schedule;
    int step, device;
    /// On the steady clock.
    int64_t startNanoseconds, nanoseconds;
  };

  std::map<std::shared_ptr<const Schedule>, ProgramTotals> programs;
  std::vector<Span> spans;
  int64_t droppedSpans = 0;
};

/// Fails if one is open already.
Status startRecording();

/// Leaves out the runs that have not ended.
Recording stopRecording();

class StepTimer {
 public:
  /// Null unless a recording is open.
  static std::unique_ptr<StepTimer> ifRecording(const Program& program, int device, int workers);

  StepTimer(const Program& program, int device, int workers, int64_t recording);
  ~StepTimer();

  /// These nest.
  void begin();
  void end(int step);

 private:
  struct OpenStep {
    int64_t start, inner = 0;
  };

  const Program& program_;
  int device_, workers_;
  int64_t recording_;
  std::vector<OpenStep> open_;
  std::vector<Recording::Total> totals_;
  std::vector<Recording::Span> spans_;
  int64_t droppedSpans_ = 0;
};

}  // namespace meshwright
