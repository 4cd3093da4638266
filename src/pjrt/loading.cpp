// Making executables, from a source or from saved bytes, and saving them.
#include <algorithm>
#include <atomic>
#include <string>
#include <vector>

#include "driver/fingerprint.h"
#include "driver/native_section.h"
#include "driver/program_cache.h"
#include "pjrt/element_types.h"
#include "pjrt/function_table.h"
#include "pjrt/handles.h"
#include "pjrt/origin.h"
#include "pjrt/several_meshes.h"
#include "runtime/schedule.h"

namespace meshwright::pjrt {
namespace {

using SharedProgram = std::shared_ptr<const Program>;

std::atomic<bool> expectsSerialization = false;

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

/// Fills `code`, unless it is null.
Result<SharedProgram> compileFrom(const Origin& origin, ObjectCode* code) {
  CompileOptions options = origin.options;
  options.objectCode = code;
  return compileThroughCache(origin.source, options);
}

Result<SharedProgram> linkOrCompile(Origin& origin, const SavedExecutable& saved) {
  if (saved.fingerprint == origin.fingerprint && origin.options.dumpDirectory.empty()) {
    Result<NativeImage> image = decodeNativeSection(saved.native, /*threads=*/std::nullopt);
    if (image.ok()) return std::move(*image).link(&origin.code.emplace());
  }
  return compileFrom(origin, expectsSerialization ? &origin.code.emplace() : nullptr);
}

Result<std::shared_ptr<const ExecutableDescription>> describe(
    const Program& program, std::string_view source, const BuildOptions& options,
    const std::vector<DeviceHandle*>& devices) {
  for (const Shape& result : program.results) {
    if (const auto code = typeCodeOf(result.type); !code.ok()) return code.status();
  }
  const Result<Boundary> boundary = readBoundary(source);
  if (!boundary.ok()) return boundary.status();
  Result<Placements> arguments = Placements::from(program.arguments, boundary->arguments);
  if (!arguments.ok()) return arguments.status();
  Result<Placements> results = Placements::from(program.results, boundary->results);
  if (!results.ok()) return results.status();
  return std::make_shared<const ExecutableDescription>(program, options, devices,
                                                       *std::move(arguments), *std::move(results));
}

/// Gives the executable its team or its meshes, if it has several devices.
Status connectDevices(ClientHandle& client, ExecutableHandle& executable) {
  const SharedProgram& program = executable.loaded->program;
  const Origin& origin = *executable.origin;
  const std::vector<DeviceHandle*>& handles = executable.description->devices;
  const Result<uint64_t> fingerprint = client.world && program->partitioning.devices > 1
                                           ? fingerprintOf(origin.source, origin.options)
                                           : uint64_t{0};
  if (!fingerprint.ok()) return fingerprint.status();
  if (!program->parts.empty()) {
    const auto meshes = MeshesExecutable::create(client, program, handles, *fingerprint);
    if (meshes.ok()) executable.meshes = *meshes;
    return meshes.status();
  }
  if (Status status = client.checkHasDevices(program->partitioning.devices); !status.ok())
    return status;
  Result<Team> team = Team::create(program, static_cast<int>(handles.size()));
  if (!team.ok() || handles.size() == 1) return team.status();
  std::vector<Device*> devices(handles.size());
  std::ranges::transform(handles, devices.begin(), &DeviceHandle::device);
  executable.team = LoadedTeam::create(
      *std::move(team), devices, client.transportFor(origin.options.layouts.devices, *fingerprint));
  return {};
}

Status load(ClientHandle& client, const SavedExecutable& saved, ExecutableHandle*& answer) {
  const Result<BuildOptions> options = readBuildOptions(saved.optionsMessage);
  if (!options.ok()) return options.status();
  const Result<std::vector<DeviceHandle*>> devices = chooseDevices(client, *options);
  if (!devices.ok()) return devices.status();
  CompileOptions compileOptions = client.compileOptions();
  compileOptions.layouts = {.mayShardArguments = options->mayShardArguments,
                            .mayShardResults = options->mayShardResults};
  for (const DeviceHandle* device : *devices) compileOptions.layouts.devices.push_back(device->id);

  const auto origin =
      std::make_shared<Origin>(saved.source, saved.optionsMessage, std::move(compileOptions));
  const Result<SharedProgram> program = linkOrCompile(*origin, saved);
  if (!program.ok()) return program.status();
  const auto description = describe(**program, saved.source, *options, *devices);
  if (!description.ok()) return description.status();
  auto executable = std::make_unique<ExecutableHandle>(std::make_shared<LoadedProgram>(*program),
                                                       nullptr, *description, nullptr, origin);
  Status status = connectDevices(client, *executable);
  if (status.ok()) answer = executable.release();
  return status;
}

Status compileAndLoad(abi::ClientCompile& call) {
  if (const std::string format(call.source->format.view()); format != "mlir") {
    return {StatusCode::Unimplemented,
            "programs must be in the format 'mlir', not '" + format + "'"};
  }
  return load(*call.subject, {call.source->code.view(), call.options.view()}, call.answer);
}

Status deserialize(abi::ClientDeserialize& call) {
  Result<SavedExecutable> saved = SavedExecutable::parse(call.key.view());
  if (!saved.ok()) return saved.status();
  if (call.options.size > 0) saved->optionsMessage = call.options.view();
  return load(*call.subject, *saved, call.answer);
}

/// An executable that did not keep its code is compiled again.
Result<std::string> nativeSectionOf(const ExecutableHandle& executable) {
  const Origin& origin = *executable.origin;
  if (executable.meshes) return std::string();
  if (origin.code) return encodeNativeSection(executable.program(), *origin.code);
  ObjectCode code;
  const Result<SharedProgram> program = compileFrom(origin, &code);
  if (!program.ok()) return program.status();
  return encodeNativeSection(**program, code);
}

Status serialize(abi::ExecutableSerialize& call) {
  const Origin& origin = *call.subject->origin;
  if (hasCallbacks(call.subject->program())) {
    return {StatusCode::FailedPrecondition,
            "an executable that has host callbacks cannot be serialised"};
  }
  const Result<std::string> native = nativeSectionOf(*call.subject);
  if (!native.ok()) return native.status();
  auto bytes = std::make_unique<std::string>(
      SavedExecutable{origin.source, origin.optionsMessage, origin.fingerprint, *native}
          .serialize());
  call.answer = {*bytes};
  call.cleanup = abi::Cleanup::deleting(std::move(bytes));
  return {};
}

}  // namespace

void defineLoadingFunctions(MainTable& table, MeshwrightTable& ownTable) {
  table.define([](abi::ClientCompile& call) { return compileAndLoad(call); });
  table.define([](abi::ClientDeserialize& call) { return deserialize(call); });
  table.define([](abi::ExecutableSerialize& call) { return serialize(call); });
  ownTable.define([](abi::ExpectSerialization& call) { expectsSerialization = call.expected; });
}

}  // namespace meshwright::pjrt
