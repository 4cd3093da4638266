#include "tensorflow/clustering/devices.h"

#include <algorithm>
#include <functional>

#include <llvm/ADT/StringExtras.h>

namespace meshwright::tf {
namespace {

struct DeviceName {
  explicit DeviceName(llvm::StringRef name) {
    for (llvm::StringRef part : llvm::split(name, '/')) {
      part.consume_front("device:");
      const auto [key, value] = part.split(':');
      llvm::StringRef* field = key == "job"       ? &job
                               : key == "replica" ? &replica
                               : key == "task"    ? &task
                                                  : &number;
      if (field == &number && !key.empty() && key != "*") type = key;
      if (!value.empty() && value != "*") *field = value;
    }
  }

  DeviceType kind() const {
    if (type.equals_insensitive("CPU")) return DeviceType::Cpu;
    return type.equals_insensitive("GPU") ? DeviceType::Gpu : DeviceType::Unknown;
  }

  std::string full() const {
    return llvm::join_items('/', job, replica, task, type.upper(), number);
  }

  llvm::StringRef job = "localhost", replica = "0", task = "0", type = "CPU", number = "0";
};

bool differ(int a, int b) { return a != Placement::kNone && b != Placement::kNone && a != b; }

}  // namespace

DeviceType deviceTypeOf(std::string_view name) { return DeviceName(name).kind(); }

std::optional<std::string_view> Placement::conflictWith(const Placement& other) const {
  if (!std::ranges::equal(devices, other.devices, std::not_fn(differ))) {
    return "they are on different devices of one type";
  }
  Placement united = *this;
  united.add(other);
  const auto [cpu, unknown, gpu] = united.devices;
  if (unknown != kNone && (cpu != kNone || gpu != kNone)) {
    return "a device of an unknown type mixes with no other";
  }
  if (differ(resourceDevice, gpu) || differ(other.resourceDevice, gpu)) {
    return "an op on a resource would leave the resource's device";
  }
  return std::nullopt;
}

void Placement::add(const Placement& other) {
  std::ranges::transform(devices, other.devices, devices.begin(), std::ranges::max);
  resourceDevice = std::max(resourceDevice, other.resourceDevice);
}

Placement Devices::placementOf(const Node& node, bool usesResources) {
  const auto [entry, isNew] = byName_.try_emplace(node.device);
  if (isNew) {
    const DeviceName name(node.device);
    const int number = byFullName_.try_emplace(name.full(), byFullName_.size()).first->second;
    entry->second = {name.kind(), number};
  }
  const auto [type, number] = entry->second;
  Placement placement;
  placement.devices[static_cast<int>(type)] = number;
  if (usesResources) placement.resourceDevice = number;
  return placement;
}

const std::string& launchDeviceOf(const Graph& graph, std::span<const NodeId> members) {
  const auto preference = [&](NodeId member) {
    const std::string& device = graph.nodes[member].device;
    return std::pair(deviceTypeOf(device), !device.empty());
  };
  return graph.nodes[*std::ranges::max_element(members, {}, preference)].device;
}

}  // namespace meshwright::tf
