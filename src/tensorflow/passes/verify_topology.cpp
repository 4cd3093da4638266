#include "tensorflow/passes/verify_topology.h"

#include <algorithm>
#include <array>
#include <set>

#include "support/protobuf.h"
#include "tensorflow/passes/node_error.h"

namespace meshwright::tf {
namespace {

constexpr size_t kMeshRank = 4;
using Coordinate = std::array<int64_t, kMeshRank>;

/// TensorFlow's `TopologyProto`.
struct Topology {
  enum Field { MeshShape = 1, Tasks = 2, DevicesPerTask = 3, Coordinates = 4 };

  std::vector<int64_t> meshShape, coordinates;
  int64_t tasks = 0, devicesPerTask = 0;
};

Topology decode(std::string_view bytes) {
  Topology topology;
  for (const protobuf::Field& field : protobuf::Fields(bytes)) {
    const auto appendTo = [&](std::vector<int64_t>& numbers) {
      field.forEachNumber(protobuf::WireType::varint, [&](uint64_t number) {
        numbers.push_back(static_cast<int32_t>(number));
      });
    };
    if (field.number == Topology::MeshShape) appendTo(topology.meshShape);
    if (field.number == Topology::Coordinates) appendTo(topology.coordinates);
    if (field.number == Topology::Tasks) topology.tasks = static_cast<int32_t>(field.integer());
    if (field.number == Topology::DevicesPerTask) {
      topology.devicesPerTask = static_cast<int32_t>(field.integer());
    }
  }
  return topology;
}

std::string toString(const Coordinate& coordinate) {
  std::string text;
  for (const int64_t number : coordinate)
    text += (text.empty() ? "(" : ", ") + std::to_string(number);
  return text + ")";
}

/// `numbers` must be `groups` times `perGroup` distinct coordinates.
Result<std::set<Coordinate>> coordinatesIn(const Node& node, const std::string& where,
                                           const std::vector<int64_t>& numbers, int64_t groups,
                                           int64_t perGroup) {
  const int64_t count = std::ssize(numbers) / int64_t{kMeshRank};
  if (groups <= 0 || perGroup <= 0 || numbers.size() % kMeshRank != 0 || count % groups != 0 ||
      count / groups != perGroup) {
    return invalid(node, "needs " + std::to_string(groups) + " x " + std::to_string(perGroup) +
                             " coordinates of 4 numbers in its " + where + ", which has " +
                             std::to_string(numbers.size()) + " numbers");
  }
  std::set<Coordinate> coordinates;
  for (auto next = numbers.begin(); next != numbers.end(); next += kMeshRank) {
    Coordinate coordinate;
    std::copy_n(next, kMeshRank, coordinate.begin());
    if (!coordinates.insert(coordinate).second) {
      return invalid(node,
                     "has the duplicate coordinate " + toString(coordinate) + " in its " + where);
    }
  }
  return coordinates;
}

Result<std::set<Coordinate>> devicesOf(const Node& node, std::string_view encoded) {
  Topology topology;
  try {
    topology = decode(encoded);
  } catch (const protobuf::Malformed& damage) {
    return invalid(node, std::string("has a damaged topology: ") + damage.what());
  }
  if (topology.meshShape.size() != kMeshRank) {
    return invalid(node, "needs a topology whose mesh has 4 dimensions, not " +
                             std::to_string(topology.meshShape.size()));
  }
  auto devices = coordinatesIn(node, "topology", topology.coordinates, topology.tasks,
                               topology.devicesPerTask);
  if (!devices.ok()) return devices;
  const auto isWithin = [](int64_t position, int64_t size) {
    return 0 <= position && position < size;
  };
  for (const Coordinate& device : *devices) {
    if (!std::ranges::equal(device, topology.meshShape, isWithin)) {
      return invalid(node, "has a device at " + toString(device) + ", outside its topology's mesh");
    }
  }
  return devices;
}

Status verifyTopology(const Node& node) {
  const auto* topology = node.attributes.lookup<std::string>("topology");
  if (!topology) return invalid(node, "needs the attribute 'topology'");
  const auto assignment = node.attributes.get<std::vector<int64_t>>("device_assignment");
  if (topology->empty()) {
    return assignment.empty() ? Status()
                              : invalid(node, "needs a topology for its device assignment");
  }
  const auto devices = devicesOf(node, *topology);
  if (!devices.ok()) return devices.status();
  const auto assigned = coordinatesIn(node, "device assignment", assignment,
                                      node.attributes.get<int64_t>("num_replicas", 1),
                                      node.attributes.get<int64_t>("num_cores_per_replica", 1));
  if (!assigned.ok()) return assigned.status();
  for (const Coordinate& place : *assigned) {
    if (!devices->contains(place)) {
      return invalid(node,
                     "is assigned to " + toString(place) + ", where its topology has no device");
    }
  }
  return {};
}

}  // namespace

Status verifyTopologies(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.op != "TPUReplicateMetadata") continue;
    if (Status status = verifyTopology(node); !status.ok()) return status;
  }
  return {};
}

}  // namespace meshwright::tf
