// Where the time of some runs went. docs/profiling.md defines each figure.
#pragma once

#include <string>
#include <vector>

#include "runtime/machine_limits.h"
#include "runtime/recording.h"
#include "runtime/step_note.h"

namespace meshwright {

struct Profile {
  /// The steps of a program that do the same for the same line, as those of repeated layers do.
  struct Kernel {
    double operationsPerSecond() const { return rate(note.operations); }
    double bytesPerSecond() const { return rate(note.bytes); }
    bool isBoundByArithmetic() const { return arithmeticShare() >= memoryShare(); }
    double shareOfLimit() const { return std::max(arithmeticShare(), memoryShare()); }

    double arithmeticShare() const { return rate(note.laneOperations) / limits.operations; }
    double memoryShare() const { return bytesPerSecond() / limits.bytes; }
    double rate(int64_t perCall) const {
      return seconds > 0 ? static_cast<double>(perCall) * static_cast<double>(calls) / seconds : 0;
    }

    std::string program;
    StepNote note;
    /// Those of the threads that its device has.
    MachineLimits limits;
    int64_t calls = 0;
    double seconds = 0;
  };

  /// Measures the machine too, so nothing else should be running.
  static Profile of(const Recording& recording);

  /// Both are summed over devices.
  int64_t runs = 0;
  double seconds = 0;
  /// Slowest first.
  std::vector<Kernel> kernels;
};

/// A table for people. Unless it is `complete`, it has only the slowest kernels.
std::string toText(const Profile& profile, bool complete);
std::string toJson(const Profile& profile);

/// In the Trace Event format, which Perfetto opens.
std::string toTrace(const Recording& recording);

/// Stops the recording, and gives what Python's `Profile` is made of: JSON, the brief table, the
/// complete one, and the trace.
std::vector<std::string> finishProfile();

}  // namespace meshwright
