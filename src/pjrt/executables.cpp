#include <algorithm>
#include <string>
#include <vector>

#include "driver/fingerprint.h"
#include "driver/program_cache.h"
#include "pjrt/build_options.h"
#include "pjrt/element_types.h"
#include "pjrt/function_table.h"
#include "pjrt/handles.h"
#include "pjrt/several_meshes.h"
#include "pjrt/shardings.h"
#include "runtime/device_orders.h"
#include "runtime/schedule.h"

namespace meshwright::pjrt {
namespace {

/// Outside `jit`, JAX compiles each function of `jax.numpy` for each new shape. Few have more.
constexpr int kMostEagerKernels = 3;

/// By replica and then by partition.
Result<std::vector<DeviceHandle*>> chooseDevices(const ClientHandle& client,
                                                 const BuildOptions& options) {
  for (const uint64_t count :
       {options.replicas, options.partitions, options.replicas * options.partitions}) {
    if (Status status = client.checkHasDevices(count); !status.ok()) return status;
  }
  const auto isComplete = [&](const auto& ids) { return ids.size() == options.replicas; };
  const bool assigned = !options.devices.empty();
  std::vector<DeviceHandle*> devices(options.replicas * options.partitions);
  if (devices.empty() || (assigned && (options.devices.size() != options.partitions ||
                                       !std::ranges::all_of(options.devices, isComplete)))) {
    return Status(StatusCode::InvalidArgument,
                  "the compile options must have a device for each replica of each partition");
  }
  std::vector<bool> taken(client.devices.size());
  for (size_t i = 0; i < devices.size(); ++i) {
    const uint64_t id =
        assigned ? options.devices[i % options.partitions][i / options.partitions] : i;
    if (Status status = client.findDevice(static_cast<int64_t>(id), devices[i]); !status.ok())
      return status;
    if (taken[id]) {
      return Status(StatusCode::InvalidArgument,
                    "device " + std::to_string(id) + " is assigned to the program twice");
    }
    taken[id] = true;
  }
  return devices;
}

Status compileAndLoad(abi::ClientCompile& call) {
  if (const std::string format(call.source->format.view()); format != "mlir") {
    return {StatusCode::Unimplemented,
            "programs must be in the format 'mlir', not '" + format + "'"};
  }
  const Result<BuildOptions> options = readBuildOptions(call.options.view());
  if (!options.ok()) return options.status();
  const Result<std::vector<DeviceHandle*>> handles = chooseDevices(*call.subject, *options);
  if (!handles.ok()) return handles.status();
  std::vector<Device*> devices;
  std::vector<int64_t> ids;
  int threads = 1;
  for (const Device* device : call.subject->localDevices.all())
    threads = std::max(threads, device->threads());
  for (const DeviceHandle* handle : *handles) {
    devices.push_back(handle->device);
    ids.push_back(handle->id);
  }

  const Settings settings = call.subject->currentSettings();
  const CompileOptions compileOptions{.threads = threads,
                                      .dumpDirectory = settings.dumpDirectory,
                                      .fuel = settings.fuel,
                                      .memoryBudget = settings.memory,
                                      .devicesSharingBudget = settings.devices.value_or(1),
                                      .mostShapeFreeKernels = kMostEagerKernels,
                                      .layouts = {.mayShardArguments = options->mayShardArguments,
                                                  .mayShardResults = options->mayShardResults,
                                                  .devices = ids},
                                      .cacheDirectory = settings.cacheDirectory,
                                      .cacheBytes = settings.cacheBytes};
  const std::string_view source = call.source->code.view();
  const Result<std::shared_ptr<const Program>> program =
      compileThroughCache(source, compileOptions);
  if (!program.ok()) return program.status();
  for (const Shape& result : (*program)->results) {
    if (const auto code = typeCodeOf(result.type); !code.ok()) return code.status();
  }
  const Result<uint64_t> fingerprint = call.subject->world && (*program)->partitioning.devices > 1
                                           ? fingerprintOf(source, compileOptions)
                                           : uint64_t{0};
  if (!fingerprint.ok()) return fingerprint.status();
  if (!(*program)->parts.empty()) {
    const auto meshes = MeshesExecutable::create(*call.subject, *program, *handles, *fingerprint);
    if (!meshes.ok()) return meshes.status();
    call.answer = new ExecutableHandle{
        std::make_shared<LoadedProgram>(*program), nullptr,
        std::make_shared<ExecutableDescription>(**program, *options, *handles), *meshes};
    return {};
  }
  if (Status status = call.subject->checkHasDevices((*program)->partitioning.devices); !status.ok())
    return status;
  Result<Team> team = Team::create(*program, static_cast<int>(devices.size()));
  if (!team.ok()) return team.status();
  call.answer = new ExecutableHandle{
      std::make_shared<LoadedProgram>(*program),
      devices.size() == 1 ? nullptr
                          : LoadedTeam::create(*std::move(team), devices,
                                               call.subject->transportFor(ids, *fingerprint)),
      std::make_shared<ExecutableDescription>(**program, *options, *handles)};
  return {};
}

std::vector<Buffer*> argumentsOf(const abi::LoadedExecute& call, size_t device) {
  std::vector<Buffer*> arguments(call.argumentCount);
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = &call.arguments[device][i]->buffer;
  return arguments;
}

void handOut(abi::LoadedExecute& call, size_t device, std::vector<Buffer> results,
             std::shared_ptr<Event> done) {
  DeviceHandle* handle = call.subject->description->addressableDevices[device];
  for (size_t i = 0; i < results.size(); ++i)
    call.results[device][i] = new BufferHandle{std::move(results[i]), handle};
  if (call.done != nullptr) call.done[device] = new EventHandle{std::move(done)};
}

/// Users expect what a callback prints or raises at the call, as on XLA's CPU back end.
Status awaitCallbacks(const ExecutableHandle& executable, const Event& done) {
  return hasCallbacks(executable.program()) ? done.wait() : Status();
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
  const std::span<const int64_t> kept = call.options->keptArguments.view();
  if (!executable.team && !executable.meshes) {
    if (devices.empty()) return {};
    Result<Launch> started =
        devices[0]->device->launch(executable.loaded, argumentsOf(call, 0), kept);
    if (!started.ok()) return started.status();
    if (Status status = awaitCallbacks(executable, *started->done); !status.ok()) return status;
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
  if (Status status = awaitCallbacks(executable, *started->done); !status.ok()) return status;
  for (size_t i = 0; i < devices.size(); ++i)
    handOut(call, i, std::move(started->results[description.positions[i]]), started->done);
  return {};
}

void reportMemoryNeeds(abi::ExecutableMemoryNeeds& call) {
  const Program& program = call.subject->program();
  abi::MemoryNeeds needs{.codeBytes = program.codeBytes + program.constantBytes,
                         .temporaryBytes = program.arenaBytes};
  for (const Shape& argument : program.arguments) needs.argumentBytes += argument.bytes();
  for (size_t i = 0; i < program.results.size(); ++i) {
    needs.resultBytes += program.results[i].bytes();
    if (program.resultDonors[i]) needs.aliasedBytes += program.results[i].bytes();
  }
  call.device = needs;
  call.host = {};
  if (call.structSize >= sizeof call) {
    call.peakBytes = call.totalBytes =
        needs.argumentBytes + needs.resultBytes - needs.aliasedBytes + needs.temporaryBytes;
  }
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

ExecutableDescription::ExecutableDescription(const Program& program, BuildOptions buildOptions,
                                             std::vector<DeviceHandle*> handles)
    : options(std::move(buildOptions)),
      devices(std::move(handles)),
      memoryKinds(std::vector(program.results.size(), std::string(kMemoryKind))),
      argumentShardings(shardingsOf(program.partitioning.arguments,
                                    program.partitioning.argumentOrders, program.arguments.size(),
                                    program, devices)),
      // XLA's convention gives a program with no results one sharding, for the empty tuple.
      resultShardings(shardingsOf(program.partitioning.results, program.partitioning.resultOrders,
                                  std::max<size_t>(program.results.size(), 1), program, devices)) {
  const auto partitions = static_cast<int>(options.partitions);
  for (int i = 0; i < std::ssize(devices); ++i) {
    endpoints.push_back(devices[i]->endpoint());
    if (!devices[i]->device) continue;
    addressableDevices.push_back(devices[i]);
    positions.push_back(i);
    logicalIds.push_back({i / partitions, i % partitions});
  }
  for (const Shape& argument : program.arguments) layouts.push_back({argument.dimensions.size()});
  for (const auto& [type, dimensions] : program.results) {
    resultTypes.push_back(*typeCodeOf(type));
    resultDimensions.insert(resultDimensions.end(), dimensions.begin(), dimensions.end());
    resultRanks.push_back(dimensions.size());
    layouts.push_back({dimensions.size()});
  }
  for (LayoutHandle& layout : layouts) layoutList.push_back(&layout);
}

void defineExecutableFunctions(MainTable& table, ShardingTable& shardingTable) {
  table.define([](abi::ClientCompile& call) { return compileAndLoad(call); });
  table.define([](abi::LoadedExecute& call) { return launch(call); });

  table.define([](abi::LoadedDestroy& call) { delete call.subject; });
  table.define([](abi::LoadedDelete& call) { call.subject->deleted = true; });
  table.define([](abi::LoadedIsDeleted& call) { call.answer = call.subject->deleted; });
  table.define([](abi::LoadedDevices& call) {
    call.answer = call.subject->description->addressableDevices;
  });
  table.define([](abi::LoadedExecutable& call) {
    const ExecutableHandle& loaded = *call.subject;
    call.answer =
        new ExecutableHandle{loaded.loaded, loaded.team, loaded.description, loaded.meshes};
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
  table.define([](abi::ExecutableProperties& call) {
    if (!call.subject->meshes) return Status(StatusCode::Unimplemented, "it has no cost analysis");
    call.count = call.subject->meshes->properties().size();
    call.properties = call.subject->meshes->properties().data();
    return Status();
  });
  table.define([](abi::ExecutableMemoryNeeds& call) { reportMemoryNeeds(call); });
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
    call.answer = call.subject->description->memoryKinds.view();
  });

  shardingTable.define([](abi::ShardingsOfArguments& call) {
    call.answer = call.subject->description->argumentShardings.view();
  });
  shardingTable.define([](abi::ShardingsOfResults& call) {
    call.answer = call.subject->description->resultShardings.view();
  });
}

}  // namespace meshwright::pjrt
