#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/device.h"
#include "runtime/host.h"

namespace meshwright {

inline constexpr int kMaxLocalDevices = 1024;

/// Devices that divide the machine among them. Those on one memory node share a heap.
class LocalDevices {
 public:
  /// Each gets `options`, with its own place on the machine.
  LocalDevices(int count, DeviceOptions options, const Host& host = Host());
  ~LocalDevices() { shutDown(); }

  int size() const { return static_cast<int>(devices_.size()); }
  Device& operator[](int number) const { return *devices_[number]; }
  std::vector<Device*> all() const;

  /// A further device on the cores and the heap of `device`, made when first asked for; see
  /// `loaded_meshes.h`.
  Device& standIn(const Device& device, int number);

  /// Cancels all work, present and future, and waits until none is running.
  void shutDown();
  void waitUntilIdle();

 private:
  std::vector<Device*> withStandIns();

  std::vector<std::unique_ptr<Device>> devices_;
  std::mutex standInMutex_;
  std::map<std::pair<const Device*, int>, std::unique_ptr<Device>> standIns_;
};

}  // namespace meshwright
