#include "runtime/local_devices.h"

#include <map>

#include "runtime/core_shares.h"

namespace meshwright {

LocalDevices::LocalDevices(int count, DeviceOptions options, const Host& host) {
  options.crowded |= count * options.threads > host.cores();
  // Under a quota, the CPUs that we may use are shared with others.
  const std::vector<int> allowed = allowedCpus();
  const bool ownsCpus = count > 1 && std::ssize(allowed) == host.cores();
  const std::vector<CoreShare> shares =
      shareCores(ownsCpus ? host.locate(allowed) : std::vector<Cpu>(), count, options.threads);

  // Allocators come first, for the order in which `ForkSafeMutex`es are taken.
  std::map<int, std::shared_ptr<Allocator>> heaps;
  std::vector<std::shared_ptr<Allocator>> allocators;
  for (const CoreShare& share : shares) {
    std::shared_ptr<Allocator>& heap = heaps[share.node];
    if (!heap) heap = std::make_shared<Allocator>(host);
    allocators.push_back(count == 1 ? heap : std::make_shared<Allocator>(heap));
  }
  for (int number = 0; number < count; ++number) {
    options.cpus = shares[number].cpus;
    devices_.push_back(std::make_unique<Device>(options, allocators[number]));
  }
}

std::vector<Device*> LocalDevices::all() const {
  std::vector<Device*> devices(devices_.size());
  std::ranges::transform(devices_, devices.begin(), &std::unique_ptr<Device>::get);
  return devices;
}

Device& LocalDevices::standIn(const Device& device, int number) {
  const std::lock_guard lock(standInMutex_);
  auto found = standIns_.find({&device, number});
  if (found != standIns_.end()) return *found->second;
  DeviceOptions options = device.options();
  options.crowded = true;
  auto made = std::make_unique<Device>(options, device.sharedAllocator());
  return *(standIns_[{&device, number}] = std::move(made));
}

std::vector<Device*> LocalDevices::withStandIns() {
  std::vector<Device*> devices = all();
  const std::lock_guard lock(standInMutex_);
  for (const auto& [key, device] : standIns_) devices.push_back(device.get());
  return devices;
}

void LocalDevices::waitUntilIdle() {
  for (Device* device : withStandIns()) device->waitUntilIdle();
}

void LocalDevices::shutDown() {
  const std::vector<Device*> devices = withStandIns();
  // One device may be waiting for what another computes.
  for (Device* device : devices) device->cancel();
  for (Device* device : devices) device->shutDown();
}

}  // namespace meshwright
