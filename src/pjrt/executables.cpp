#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "pjrt/element_types.h"
#include "pjrt/function_table.h"
#include "pjrt/handles.h"
#include "pjrt/origin.h"
#include "pjrt/several_meshes.h"
#include "pjrt/shardings.h"
#include "runtime/calls/embedder.h"
#include "runtime/device_orders.h"
#include "runtime/schedule.h"
#include "support/binary.h"

namespace meshwright::pjrt {
namespace {

bool doesLittleArithmetic(const Program& program) {
  constexpr int64_t kMostOperations = 1000;
  // The notes say nothing of how long a loop runs.
  const auto isControlFlow = [](const Step& step) {
    return std::holds_alternative<NativeStep>(step);
  };
  const auto isHeavy = [](const StepNote& note) { return note.operations > kMostOperations; };
  return program.schedule && std::ranges::none_of(program.schedule->steps, isControlFlow) &&
         std::ranges::none_of(program.schedule->notes, isHeavy);
}

/// Those that no result could replace. XLA leaves them alive, and programs may count on that. It
/// has no programs for several meshes.
std::vector<int64_t> uselessDonationsOf(const Program& program) {
  if (!program.parts.empty()) return {};
  std::set<int64_t> resultSizes;
  for (const Shape& result : program.results) resultSizes.insert(result.bytes());
  std::vector<int64_t> positions;
  for (int64_t i = 0; i < std::ssize(program.donated); ++i) {
    if (program.donated[i] && !resultSizes.contains(program.arguments[i].bytes()) &&
        std::ranges::find(program.resultDonors, i) == program.resultDonors.end())
      positions.push_back(i);
  }
  return positions;
}

std::vector<Buffer*> argumentsOf(const abi::LoadedExecute& call, size_t device) {
  std::vector<Buffer*> arguments(call.argumentCount);
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = &call.arguments[device][i]->buffer;
  return arguments;
}

void handOut(abi::LoadedExecute& call, size_t device, std::vector<Buffer> results,
             std::shared_ptr<Event> done) {
  DeviceHandle* handle = call.subject->description->addressableDevices[device];
  const Placements& places = call.subject->description->results;
  for (size_t i = 0; i < results.size(); ++i) {
    call.results[device][i] = new BufferHandle{std::move(results[i]), handle, places.memories[i],
                                               places.layouts[i].reordering};
  }
  if (call.done != nullptr) call.done[device] = new EventHandle{std::move(done)};
}

bool readsCallersMemory(const abi::LoadedExecute& call) {
  return std::ranges::any_of(std::span(call.arguments, call.deviceCount), [&](auto* arguments) {
    return std::ranges::any_of(std::span(arguments, call.argumentCount),
                               &BufferHandle::keepsSource);
  });
}

/// Waits where XLA's CPU back end would. Users expect what a callback prints or raises at the call,
/// and `jnp.array` takes its copy of a NumPy array with a trivial program.
Status awaitIfExpected(const abi::LoadedExecute& call, const Event& done) {
  const bool callsBack = hasCallbacks(call.subject->program());
  if (!callsBack && !(call.subject->description->isTrivial && readsCallersMemory(call))) return {};
  const Status& outcome = done.wait();
  haltIfAbandoned();
  return callsBack ? outcome : Status();
}

Status launch(abi::LoadedExecute& call) {
  const ExecutableHandle& executable = *call.subject;
  const ExecutableDescription& description = *executable.description;
  const std::vector<DeviceHandle*>& devices = description.addressableDevices;
  if (executable.deleted) return {StatusCode::FailedPrecondition, "the executable was deleted"};
  if (call.deviceCount != devices.size()) {
    return {StatusCode::InvalidArgument, "the program runs on " + std::to_string(devices.size()) +
                                             " devices, not " + std::to_string(call.deviceCount)};
  }
  std::vector<int64_t> kept = description.uselessDonations;
  std::ranges::copy(call.options->keptArguments.view(), std::back_inserter(kept));
  if (!executable.team && !executable.meshes) {
    if (devices.empty()) return {};
    Result<Launch> started =
        devices[0]->device->launch(executable.loaded, argumentsOf(call, 0), kept);
    if (!started.ok()) return started.status();
    if (Status status = awaitIfExpected(call, *started->done); !status.ok()) return status;
    handOut(call, 0, std::move(started->results), std::move(started->done));
    return {};
  }

  std::vector<std::vector<Buffer*>> arguments(description.devices.size());
  for (size_t i = 0; i < devices.size(); ++i)
    arguments[description.positions[i]] = argumentsOf(call, i);
  Result<TeamLaunch> started =
      executable.meshes
          ? executable.meshes->launch(arguments, kept)
          : launchInListedOrders(*executable.team, arguments, kept, description.endpoints);
  if (!started.ok()) return started.status();
  if (Status status = awaitIfExpected(call, *started->done); !status.ok()) return status;
  for (size_t i = 0; i < devices.size(); ++i)
    handOut(call, i, std::move(started->results[description.positions[i]]), started->done);
  return {};
}

/// Those beyond `arrays`, up to `count`, are replicated. So are all, if they are on several meshes.
std::vector<std::string> shardingsOf(std::span<const ShardedShape> arrays,
                                     std::span<const DeviceOrder> orders, size_t count,
                                     const Program& program,
                                     const std::vector<DeviceHandle*>& all) {
  std::vector<std::string> shardings(count);
  if (!liesOn(program, all)) return shardings;
  const int64_t devices = program.parts.empty() ? program.partitioning.devices : std::ssize(all);
  for (size_t i = 0; i < arrays.size(); ++i)
    shardings[i] =
        serializeSharding(arrays[i].layout, devices, i < orders.size() ? orders[i] : DeviceOrder());
  return shardings;
}

}  // namespace

TextList::TextList(std::vector<std::string> texts) : texts_(std::move(texts)) {
  // The arrays are never null, which would mean that the texts are unknown.
  data_.reserve(texts_.size() + 1);
  sizes_.reserve(texts_.size() + 1);
  for (const std::string& text : texts_) {
    data_.push_back(text.data());
    sizes_.push_back(text.size());
  }
}

Result<Placements> Placements::from(std::span<const Shape> shapes,
                                    std::span<const Boundary::Array> requests) {
  std::vector<int> memories;
  std::vector<std::string> names;
  std::vector<LayoutHandle> layouts;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Boundary::Array request = i < requests.size() ? requests[i] : Boundary::Array();
    names.emplace_back(request.memoryKind.empty() ? kMemoryKinds[kDeviceMemory]
                                                  : request.memoryKind);
    const auto* kind = std::ranges::find(kMemoryKinds, names.back());
    if (kind == kMemoryKinds.end())
      return Status(StatusCode::InvalidArgument,
                    "there is no memory of kind " + quote(names.back()));
    memories.push_back(static_cast<int>(kind - kMemoryKinds.begin()));
    Result<LayoutHandle> layout = LayoutHandle::parse(request.layout, shapes[i].dimensions.size());
    if (!layout.ok()) return within(quote(request.layout), layout.status());
    layouts.push_back(*std::move(layout));
  }
  Placements made{std::move(memories), std::move(layouts), TextList(std::move(names))};
  for (LayoutHandle& layout : made.layouts) made.layoutList.push_back(&layout);
  return made;
}

ExecutableDescription::ExecutableDescription(const Program& program, BuildOptions buildOptions,
                                             std::vector<DeviceHandle*> handles,
                                             Placements arguments, Placements results)
    : options(std::move(buildOptions)),
      devices(std::move(handles)),
      argumentShardings(shardingsOf(program.partitioning.arguments,
                                    program.partitioning.argumentOrders, program.arguments.size(),
                                    program, devices)),
      // XLA's convention gives a program with no results one sharding, for the empty tuple.
      resultShardings(shardingsOf(program.partitioning.results, program.partitioning.resultOrders,
                                  std::max<size_t>(program.results.size(), 1), program, devices)),
      arguments(std::move(arguments)),
      results(std::move(results)),
      isTrivial(doesLittleArithmetic(program)),
      uselessDonations(uselessDonationsOf(program)) {
  const auto partitions = static_cast<int>(options.partitions);
  for (int i = 0; i < std::ssize(devices); ++i) {
    endpoints.push_back(devices[i]->endpoint());
    if (!devices[i]->device) continue;
    addressableDevices.push_back(devices[i]);
    positions.push_back(i);
    logicalIds.push_back({i / partitions, i % partitions});
  }
  for (const auto& [type, dimensions] : program.results) {
    resultTypes.push_back(*typeCodeOf(type));
    resultDimensions.insert(resultDimensions.end(), dimensions.begin(), dimensions.end());
    resultRanks.push_back(dimensions.size());
  }
}

void defineExecutableFunctions(MainTable& table, ShardingTable& shardingTable) {
  table.define([](abi::LoadedExecute& call) { return launch(call); });

  table.define([](abi::LoadedDestroy& call) { delete call.subject; });
  table.define([](abi::LoadedDelete& call) { call.subject->deleted = true; });
  table.define([](abi::LoadedIsDeleted& call) { call.answer = call.subject->deleted; });
  table.define([](abi::LoadedDevices& call) {
    call.answer = call.subject->description->addressableDevices;
  });
  table.define([](abi::LoadedExecutable& call) {
    const ExecutableHandle& loaded = *call.subject;
    call.answer = new ExecutableHandle{loaded.loaded, loaded.team, loaded.description,
                                       loaded.meshes, loaded.origin};
  });
  table.define(
      [](abi::LoadedLogicalIds& call) { call.answer = call.subject->description->logicalIds; });
  table.define([](abi::LoadedDeviceAssignment& call) {
    call.answer = {call.subject->description->options.assignment};
    call.cleanup = {};
  });

  table.define([](abi::ExecutableDestroy& call) { delete call.subject; });
  table.define([](abi::ExecutableName& call) { call.answer = {call.subject->program().name}; });
  table.define([](abi::ExecutableReplicas& call) {
    call.answer = call.subject->description->options.replicas;
  });
  table.define([](abi::ExecutablePartitions& call) {
    call.answer = call.subject->description->options.partitions;
  });
  table.define(
      [](abi::ExecutableCodeSize& call) { call.answer = call.subject->program().codeBytes; });
  table.define(
      [](abi::ExecutableFingerprint& call) { call.answer = {call.subject->origin->fingerprint}; });
  table.define([](abi::ExecutableOptions& call) {
    call.answer = {call.subject->origin->optionsMessage};
    call.cleanup = {};
  });
  table.define([](abi::ExecutableResultCount& call) {
    call.answer = call.subject->program().results.size();
  });
  table.define([](abi::ExecutableResultTypes& call) {
    call.answer = call.subject->description->resultTypes;
  });
  table.define([](abi::ExecutableResultDimensions& call) {
    const ExecutableDescription& description = *call.subject->description;
    call.count = description.resultRanks.size();
    call.dimensions = description.resultDimensions.data();
    call.ranks = description.resultRanks.data();
  });
  table.define([](abi::ExecutableResultMemoryKinds& call) {
    call.answer = call.subject->description->results.memoryKinds.view();
  });
  table.define([](abi::ExecutableArgumentMemoryKinds& call) {
    call.answer = call.subject->description->arguments.memoryKinds.view();
  });

  shardingTable.define([](abi::ShardingsOfArguments& call) {
    call.answer = call.subject->description->argumentShardings.view();
  });
  shardingTable.define([](abi::ShardingsOfResults& call) {
    call.answer = call.subject->description->resultShardings.view();
  });
}

}  // namespace meshwright::pjrt
