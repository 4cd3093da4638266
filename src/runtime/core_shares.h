// Which cores each device gets.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/host.h"

namespace meshwright {

/// Every device gets as many, so that a program runs on any of them.
constexpr int threadsPerDevice(int threads, int devices) { return std::max(threads / devices, 1); }

struct CoreShare {
  /// What the device's threads are confined to. Empty if they are better left to the system.
  std::vector<int> cpus;
  /// The memory node that it is confined to, or 0.
  int node = 0;
};

/// Neighbouring devices get neighbouring CPUs. They are confined to those only if together they
/// fill `cpus`, since devices that wait for each other suffer badly when they land on one core.
/// With room to spare they are confined only to a memory node, and with too little, not at all.
std::vector<CoreShare> shareCores(std::vector<Cpu> cpus, int devices, int threadsEach);

/// Confines the calling thread, and so the threads that it starts, until the end of the scope.
class AffinityScope {
 public:
  /// Does nothing if `cpus` is empty, or the system refuses.
  explicit AffinityScope(std::span<const int> cpus);
  ~AffinityScope();
  AffinityScope(const AffinityScope&) = delete;
  AffinityScope& operator=(const AffinityScope&) = delete;

 private:
  std::vector<int> saved_;
};

}  // namespace meshwright
