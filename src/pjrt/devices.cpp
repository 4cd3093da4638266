#include <algorithm>
#include <bit>
#include <string>

#include "pjrt/function_table.h"
#include "pjrt/handles.h"

namespace meshwright::pjrt {
namespace {

Status reportMemory(abi::DeviceMemoryStatistics& call) {
  if (Status status = call.subject->checkIsLocal(); !status.ok()) return status;
  const MemoryStatistics statistics = call.subject->device->allocator().statistics();
  call.bytesInUse = statistics.bytesInUse;
  call.peakBytesInUse = {statistics.peakBytesInUse, true};
  call.allocations = {statistics.allocations, true};
  call.largestAllocation = {statistics.largestAllocation, true};
  call.limitBytes = {statistics.limitBytes, true};
  std::ranges::fill(call.unreported, abi::Statistic());
  call.poolBytes = {statistics.poolBytes, true};
  call.peakPoolBytes = {statistics.peakPoolBytes, true};
  return {};
}

}  // namespace

DeviceHandle::DeviceHandle(int id, int process, int host, Device* device)
    : id(id),
      process(process),
      hostAttribute(std::bit_cast<abi::Attribute>(abi::IntegerAttribute{
          {sizeof hostAttribute}, {"host_index"}, abi::IntegerAttribute::kInteger, host})),
      name("MeshwrightDevice(id=" + std::to_string(id) + ")"),
      debugName(std::string(kPlatformName) + ":" + std::to_string(id)),
      device(device) {
  for (int kind = 0; MemoryHandle& memory : ownedMemories) {
    memory = {this, kind,
              "MeshwrightMemory(id=" + std::to_string(id) +
                  ", kind=" + std::string(kMemoryKinds[kind]) + ")"};
    memories.push_back(&memory);
    ++kind;
  }
}

Status DeviceHandle::checkIsLocal() const {
  if (device) return {};
  return {StatusCode::InvalidArgument, name + " belongs to process " + std::to_string(process) +
                                           "; jax.local_devices() lists those of this one"};
}

void defineDeviceFunctions(MainTable& table) {
  table.define([](abi::DescriptionId& call) { call.answer = call.subject->id; });
  table.define([](abi::DescriptionProcessIndex& call) { call.answer = call.subject->process; });
  table.define([](abi::DescriptionKind& call) { call.answer = kPlatformName; });
  table.define([](abi::DescriptionToString& call) { call.answer = {call.subject->name}; });
  table.define([](abi::DescriptionDebugString& call) { call.answer = {call.subject->debugName}; });
  table.define([](abi::DescriptionAttributes& call) {
    call.count = 1;
    call.attributes = &call.subject->hostAttribute;
  });

  table.define([](abi::DeviceDescription& call) { call.answer = call.subject; });
  table.define(
      [](abi::DeviceIsAddressable& call) { call.answer = call.subject->device != nullptr; });
  table.define([](abi::DeviceLocalHardwareId& call) { call.answer = call.subject->id; });
  table.define([](abi::DeviceAddressableMemories& call) { call.answer = call.subject->memories; });
  table.define(
      [](abi::DeviceDefaultMemory& call) { call.answer = call.subject->memories[kDeviceMemory]; });
  table.define([](abi::DeviceMemoryStatistics& call) { return reportMemory(call); });
  table.define([](abi::DeviceAttributes& call) {
    call.answer = {&call.subject->hostAttribute, 1};
    call.cleanup = {};
  });

  table.define([](abi::MemoryId& call) {
    call.answer =
        call.subject->device->id * static_cast<int>(kMemoryKinds.size()) + call.subject->kind;
  });
  table.define([](abi::MemoryKind& call) { call.answer = kMemoryKinds[call.subject->kind]; });
  table.define([](abi::MemoryKindId& call) { call.answer = call.subject->kind; });
  table.define([](abi::MemoryToString& call) { call.answer = {call.subject->name}; });
  table.define([](abi::MemoryDebugString& call) { call.answer = {call.subject->name}; });
  table.define([](abi::MemoryDevices& call) { call.answer = {&call.subject->device, 1}; });
}

}  // namespace meshwright::pjrt
