#include "runtime/core_shares.h"

#include <tuple>

#include <sched.h>

namespace meshwright {
namespace {

void confineTo(std::span<const int> cpus) {
  if (cpus.empty()) return;
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int cpu : cpus) CPU_SET(cpu, &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

}  // namespace

std::vector<CoreShare> shareCores(std::vector<Cpu> cpus, int devices, int threadsEach) {
  std::vector<CoreShare> shares(devices);
  const int64_t count = std::ssize(cpus), threads = int64_t{devices} * threadsEach;
  if (devices == 1 || threads > count) return shares;
  std::ranges::sort(cpus, {}, [](Cpu cpu) { return std::tuple(cpu.node, cpu.core, cpu.number); });
  const bool full = count / devices == threadsEach;
  if (!full && cpus.front().node == cpus.back().node) return shares;

  for (int device = 0; device < devices; ++device) {
    const int64_t first = count * device / devices, last = count * (device + 1) / devices - 1;
    shares[device].node = cpus[first].node;
    for (int64_t i = 0; i < count; ++i) {
      const bool near = cpus[i].node >= cpus[first].node && cpus[i].node <= cpus[last].node;
      if (full ? i >= first && i <= last : near) shares[device].cpus.push_back(cpus[i].number);
    }
  }
  return shares;
}

AffinityScope::AffinityScope(std::span<const int> cpus) {
  if (!cpus.empty()) saved_ = allowedCpus();
  if (!saved_.empty()) confineTo(cpus);
}

AffinityScope::~AffinityScope() { confineTo(saved_); }

}  // namespace meshwright
