// Which devices may share a cluster, and on which of them it is launched.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tensorflow/graph/graph.h"

namespace meshwright::tf {

/// In rising order of preference for a launch.
enum class DeviceType { Cpu, Unknown, Gpu };

/// Of a name such as `/job:worker/task:1/device:GPU:0` or `/cpu:0`. Without a type, it is a CPU.
DeviceType deviceTypeOf(std::string_view name);

/// The devices of some nodes, as numbered by `Devices`.
struct Placement {
  static constexpr int kNone = -1;

  /// Why one cluster cannot hold the nodes of both, if it cannot.
  std::optional<std::string_view> conflictWith(const Placement& other) const;
  void add(const Placement& other);

  auto operator<=>(const Placement&) const = default;

  /// By `DeviceType`.
  std::array<int, 3> devices = {kNone, kNone, kNone};
  /// Where the ops on resources are.
  int resourceDevice = kNone;
};

/// Gives one number to all names of a device. What a name leaves out is that of the first local
/// CPU.
class Devices {
 public:
  Placement placementOf(const Node& node, bool usesResources);

 private:
  std::map<std::string, std::pair<DeviceType, int>, std::less<>> byName_;
  std::map<std::string, int> byFullName_;
};

/// The device of one of the members, of which there is at least one.
const std::string& launchDeviceOf(const Graph& graph, std::span<const NodeId> members);

}  // namespace meshwright::tf
