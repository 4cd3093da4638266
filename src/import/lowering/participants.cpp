#include "import/lowering/participants.h"

#include <llvm/ADT/BitVector.h>

namespace meshwright {
namespace {

using llvm::Twine;
using sharding::DeviceLists;

enum class Mode : uint8_t { Replicas, Partitions, ReplicasWithPartitions, Devices };

Mode modeOf(OpLowering& op, WithChannel meaning) {
  const bool hasChannel = op.integerOr("channel_id", 0) > 0;
  if (meaning == WithChannel::Partitions) return hasChannel ? Mode::Partitions : Mode::Replicas;
  if (op.flag("use_global_device_ids")) return Mode::Devices;
  return hasChannel ? Mode::ReplicasWithPartitions : Mode::Replicas;
}

/// The rows of an attribute, less the -1s that pad the short ones.
DeviceLists readLists(OpLowering& op, StringRef name) {
  mlir::Attribute attribute = op.source().find(name);
  if (auto text = llvm::dyn_cast_if_present<mlir::StringAttr>(attribute)) {
    Result<DeviceLists> lists =
        sharding::parseDeviceLists(text, op.program().placement().namedMeshes());
    if (!lists.ok()) op.program().fail(op.location(), lists.status().message());
    return lists.ok() ? *std::move(lists) : DeviceLists();
  }
  auto table = llvm::dyn_cast_if_present<mlir::DenseIntElementsAttr>(attribute);
  // Groups in a form that no reader knows say nothing if there is one device.
  if (table ? table.empty() : op.program().placement().scope().devices() == 1) return {};
  if (!op.require(table && table.getType().getRank() <= 2 && table.size() <= 4 * kMaxDevices,
                  "a table of devices as " + name)) {
    return {};
  }
  const int64_t width =
      table.getType().getRank() == 2 ? table.getType().getDimSize(1) : table.size();
  DeviceLists lists(table.size() / width);
  for (auto [index, number] : llvm::enumerate(table)) {
    if (number.getSExtValue() != -1) lists[index / width].push_back(number.getSExtValue());
  }
  return lists;
}

int64_t countFor(Mode mode, const DeviceScope& scope) {
  if (mode == Mode::Devices) return scope.devices();
  return mode == Mode::Partitions ? scope.partitions : scope.replicas;
}

/// Turns the numbers in `lists` into those of devices.
DeviceLists spread(OpLowering& op, const DeviceLists& lists, Mode mode) {
  const DeviceScope& scope = op.program().placement().scope();
  const int64_t count = countFor(mode, scope), copies = scope.devices() / count;
  const char* noun = mode == Mode::Devices      ? "device"
                     : mode == Mode::Partitions ? "partition"
                                                : "replica";
  DeviceLists spread;
  int64_t total = 0;
  for (const std::vector<int64_t>& list : lists) {
    for (int64_t number : list) {
      if (number >= 0 && number < count && ++total <= 2 * count) continue;
      op.require(total <= 2 * count, "each " + Twine(noun) + " at most once");
      op.require(false, Twine(noun) + " " + Twine(number) + ", but the program has only " +
                            Twine(count) + "; its module must state how many it is for");
      return {};
    }
    for (int64_t copy = 0; copy < copies; ++copy) {
      if (copy == 0 || mode != Mode::ReplicasWithPartitions) spread.emplace_back();
      for (int64_t number : list) {
        spread.back().push_back(mode == Mode::Partitions ? copy * count + number
                                                         : number * copies + copy);
      }
    }
  }
  return spread;
}

/// `peers` gives each device another that it depends on, or -1. Devices that differ along free axes
/// run the code as one, and so must neither depend on each other nor have different peers.
void checkPeers(OpLowering& op, ArrayRef<int64_t> peers, bool needsSameProgram) {
  const DeviceScope& scope = op.program().placement().scope();
  const Axes free = scope.freeAxes();
  for (int64_t device = 0; device < scope.devices() && op.ok(); ++device) {
    const int64_t peer = peers[device], first = peers[withCoordinate(free, device, 0)];
    if (peer >= 0 && peer != device) requireManual(op);
    op.require(peer == (first < 0 ? -1 : withCoordinate(free, first, coordinateOf(free, device))),
               "devices that differ only along the manual axes");
    if (needsSameProgram && scope.launch && peer >= 0 &&
        scope.launch->programs[peer] != scope.launch->programs[device]) {
      op.unsupported("'" + op.source().name + "' between devices that run different functions");
    }
  }
}

DeviceGroups readGroups(OpLowering& op, Mode mode) {
  const DeviceScope& scope = op.program().placement().scope();
  DeviceLists lists = readLists(op, "replica_groups");
  std::erase(lists, std::vector<int64_t>());
  if (lists.empty()) llvm::append_range(lists.emplace_back(), llvm::seq(countFor(mode, scope)));
  lists = spread(op, lists, mode);
  // Each member leads to the next, and the last of a group of several to none.
  std::vector<int64_t> next(scope.devices(), -1);
  llvm::BitVector seen(scope.devices());
  for (const std::vector<int64_t>& list : lists) {
    for (auto [position, device] : llvm::enumerate(list)) {
      if (!op.require(!seen[device], "groups in which nothing occurs twice")) return {};
      seen.set(device);
      next[device] = position + 1 < list.size() ? list[position + 1] : position == 0 ? device : -1;
    }
  }
  checkPeers(op, next, /*needsSameProgram=*/true);
  return op.ok() ? DeviceGroups::fromLists(std::move(lists), scope.devices()) : DeviceGroups();
}

}  // namespace

DeviceGroups groupsOf(OpLowering& op, WithChannel meaning) {
  Placement& placement = op.program().placement();
  const Mode mode = modeOf(op, meaning);
  GroupsAttr& known = placement.knownGroups[{op.source().find("replica_groups"),
                                             static_cast<int>(mode), placement.scope().body}];
  if (!known) known = GroupsAttr::get(op.ops().getContext(), readGroups(op, mode));
  if (known.getValue().size() > 1) requireManual(op);
  return known.getValue();
}

std::vector<int64_t> sourcesOf(OpLowering& op) {
  std::vector<int64_t> sources(op.program().placement().scope().devices(), -1);
  const Mode mode = modeOf(op, WithChannel::Partitions);
  for (const std::vector<int64_t>& pair : spread(op, readLists(op, "source_target_pairs"), mode)) {
    if (!op.require(pair.size() == 2 && sources[pair[1]] < 0, "pairs with distinct targets")) break;
    sources[pair[1]] = pair[0];
  }
  checkPeers(op, sources, /*needsSameProgram=*/op.source().name == "collective_permute");
  return sources;
}

bool requireManual(OpLowering& op) {
  Placement& placement = op.program().placement();
  return op.require(placement.scope().body != 0,
                    "to be inside manual code, such as shard_map, in a sharded program") &&
         op.require(placement.atTensorLevel(), "to be outside the body of a reduction or sort");
}

Value buildLookUp(TensorBuilder& build, ArrayRef<int64_t> table) {
  auto scalar = RankedTensorType::get({}, build.ops().getI32Type());
  if (llvm::all_equal(table)) return build.splatBits(scalar, table[0]);
  Value entries = build.constant(build.ops().getI32TensorAttr(llvm::to_vector_of<int32_t>(table)));
  Value device = build.create<DeviceIdOp>(scalar);
  return build.reshape(build.create<DynamicSliceOp>(scalar.clone({1}), entries, device), {});
}

}  // namespace meshwright
