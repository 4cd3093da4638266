#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <numeric>
#include <string>

#include "pjrt/function_table.h"
#include "pjrt/handles.h"
#include "runtime/core_shares.h"
#include "runtime/fork.h"
#include "runtime/host.h"

namespace meshwright::pjrt {
namespace {

/// The newest version of the bytecode that JAX may send. Its own default moves with each release.
/// This one has `fma`, and spares us the scaled and sparse products of 1.26.
constexpr std::array<int64_t, 3> kStableHloVersion = {1, 24, 0};

/// Outside `jit`, JAX compiles each function of `jax.numpy` for each new shape. Few have more.
constexpr int kMostEagerKernels = 3;

/// The clients that exist, and the values given to `meshwright.configure`.
struct Registry {
  static Registry& instance() {
    static auto* registry = [] {
      // A client that is never destroyed must not compute while the process is taken apart.
      std::atexit([] { instance().shutDown(); });
      return new Registry;
    }();
    return *registry;
  }

  std::vector<ClientHandle*> snapshot() {
    const std::lock_guard lock(mutex);
    return clients;
  }

  void shutDown() {
    for (ClientHandle* client : snapshot()) client->shutDown();
  }

  ForkSafeMutex mutex;
  std::vector<ClientHandle*> clients;
  SettingValues overrides;
};

/// `jax.distributed.initialize` numbers the processes too, and the two must agree.
Status checkAgreesWithJax(std::span<const abi::Attribute> options, const World* world) {
  int64_t count = 0, index = 0;
  for (const abi::Attribute& each : options) {
    const auto option = std::bit_cast<abi::IntegerAttribute>(each);
    if (option.name.view() == "num_nodes") count = option.value;
    if (option.name.view() == "node_id") index = option.value;
  }
  if (count <= 1 || (world && count == world->network().size() && index == world->rank()))
    return {};
  return {StatusCode::FailedPrecondition,
          "jax.distributed.initialize made this process " + std::to_string(index) + " of " +
              std::to_string(count) + ", but " +
              (world ? "MPI made it " + std::to_string(world->rank()) + " of " +
                           std::to_string(world->network().size()) + "; give it MPI's numbers"
                     : "Meshwright joins processes through MPI; start them with mpirun, or set "
                       "MESHWRIGHT_MPI=off to let each work alone")};
}

Status createClient(abi::ClientCreate& call) {
  Registry& registry = Registry::instance();
  std::unique_lock lock(registry.mutex);
  Result<Settings> settings = Settings::fromEnvironment(registry.overrides);
  if (!settings.ok()) return settings.status();
  lock.unlock();
  const Result<World*> world = World::join(*settings);
  if (!world.ok()) return world.status();
  if (settings->mpi != "off") {
    if (Status status = checkAgreesWithJax(call.options.view(), *world); !status.ok())
      return status;
  }
  const AffinityScope share(*world ? (*world)->cpus() : std::span<const int>());
  auto client = std::make_unique<ClientHandle>(*std::move(settings), *world);
  lock.lock();
  registry.clients.push_back(client.get());
  call.answer = client.release();
  return {};
}

void destroyClient(ClientHandle* client) {
  Registry& registry = Registry::instance();
  std::unique_lock lock(registry.mutex);
  std::erase(registry.clients, client);
  lock.unlock();
  delete client;
}

Status checkMayChange(const Settings& current, const SettingValues& values) {
  for (const SettingDefinition& definition : settingDefinitions()) {
    const auto value = values.find(definition.name);
    if (!definition.fixedAtStart || value == values.end()) continue;
    Settings changed = current;
    if (definition.parse(value->second, changed) && changed != current) {
      return {StatusCode::FailedPrecondition,
              value->first + " cannot change once JAX has started; set it before the first " +
                  "JAX operation, or through " + definition.environmentVariable()};
    }
  }
  return {};
}

Status configure(std::span<const abi::Setting> settings) {
  SettingValues values;
  for (const auto& [name, value] : settings) values.emplace(name.view(), value.view());
  if (Status status = Settings().apply(values); !status.ok()) return status;

  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  for (ClientHandle* client : registry.clients) {
    if (Status status = checkMayChange(client->settings, values); !status.ok()) return status;
    if (Status status = client->settings.apply(values); !status.ok()) return status;
    if (client->world) client->world->configure(client->settings);
  }
  for (const auto& [name, value] : values) registry.overrides[name] = value;
  return {};
}

Status assignDevices(abi::ClientDefaultDeviceAssignment& call) {
  const size_t needed = static_cast<size_t>(call.replicas) * call.partitions;
  if (Status status = call.subject->checkHasDevices(needed); !status.ok()) return status;
  if (needed > call.capacity) return {StatusCode::InvalidArgument, "the assignment does not fit"};
  std::iota(call.deviceIds, call.deviceIds + needed, 0);
  return {};
}

/// Of every process.
std::vector<ProcessShare> sharesOf(const Settings& settings, const World* world) {
  if (world) return world->processes();
  return {{.devices = settings.devices.value_or(1),
           .threads = settings.threads ? *settings.threads : Host().cores()}};
}

LocalDevices startDevices(const Settings& settings, const World* world) {
  const ProcessShare own = sharesOf(settings, world)[world ? world->rank() : 0];
  return {own.devices,
          {.threads = threadsPerDevice(own.threads, own.devices),
           .crowded = own.crowded,
           .budget = MemoryBudget::create(settings)}};
}

}  // namespace

ClientHandle::ClientHandle(Settings initial, World* world)
    : settings(std::move(initial)), world(world), localDevices(startDevices(settings, world)) {
  for (int process = 0; const ProcessShare& share : sharesOf(settings, world)) {
    const bool own = !world || process == world->rank();
    for (int number = 0; number < share.devices; ++number) {
      ownedDevices.push_back(std::make_unique<DeviceHandle>(
          share.firstDevice + number, process, share.host, own ? &localDevices[number] : nullptr));
      devices.push_back(ownedDevices.back().get());
      if (!own) continue;
      addressableDevices.push_back(devices.back());
      std::ranges::copy(devices.back()->memories, std::back_inserter(memories));
    }
    ++process;
  }
}

void ClientHandle::shutDown() {
  if (world) world->network().awaitRepayment();
  localDevices.shutDown();
}

TransportFactory ClientHandle::transportFor(std::span<const int64_t> ids,
                                            uint64_t fingerprint) const {
  if (!world) return makeSharedMemoryTransport;
  std::vector<Endpoint> endpoints;
  for (const int64_t id : ids) endpoints.push_back(devices[id]->endpoint());
  return world->transportFor(endpoints, fingerprint);
}

Status ClientHandle::checkHasDevices(uint64_t count) const {
  if (count <= devices.size()) return {};
  return {StatusCode::InvalidArgument,
          "the program needs " + std::to_string(count) + " devices, but Meshwright has " +
              std::to_string(devices.size()) + "; set MESHWRIGHT_DEVICES before JAX starts"};
}

Status ClientHandle::findDevice(int64_t id, DeviceHandle*& device) const {
  if (id < 0 || id >= std::ssize(devices)) {
    return {StatusCode::InvalidArgument, "there is no device " + std::to_string(id) +
                                             "; Meshwright has " + std::to_string(devices.size())};
  }
  device = devices[id];
  return {};
}

Settings ClientHandle::currentSettings() const {
  const std::lock_guard lock(Registry::instance().mutex);
  return settings;
}

CompileOptions ClientHandle::compileOptions() const {
  int threads = 1;
  for (const Device* device : localDevices.all()) threads = std::max(threads, device->threads());
  const Settings current = currentSettings();
  return {.threads = threads,
          .dumpDirectory = current.dumpDirectory,
          .fuel = current.fuel,
          .memoryBudget = current.memory,
          .devicesSharingBudget = current.devices.value_or(1),
          .mostShapeFreeKernels = kMostEagerKernels,
          .cacheDirectory = current.cacheDirectory,
          .cacheBytes = current.cacheBytes};
}

Result<Settings> configuredSettings() {
  Registry& registry = Registry::instance();
  const std::lock_guard lock(registry.mutex);
  if (!registry.clients.empty()) return registry.clients.front()->settings;
  return Settings::fromEnvironment(registry.overrides);
}

void waitUntilClientsAreIdle() {
  for (ClientHandle* client : Registry::instance().snapshot()) client->localDevices.waitUntilIdle();
}

void defineClientFunctions(MainTable& table, MeshwrightTable& ownTable) {
  table.define([](abi::PluginInitialize&) {});
  table.define([](abi::PluginAttributes& call) {
    constexpr size_t kSize = sizeof(abi::Attribute);
    static const std::vector<abi::Attribute> kAttributes = {
        {{kSize},
         {"stablehlo_current_version"},
         abi::Attribute::kIntegerList,
         {kStableHloVersion.data(), kStableHloVersion.size()}},
        std::bit_cast<abi::Attribute>(abi::IntegerAttribute{
            {kSize}, {"supports_cross_host_transfers"}, abi::IntegerAttribute::kBoolean, 1})};
    call.answer = kAttributes;
  });
  table.define([](abi::ClientCreate& call) { return createClient(call); });
  table.define([](abi::ClientDestroy& call) { destroyClient(call.subject); });
  table.define([](abi::ClientPlatformName& call) { call.answer = kPlatformName; });
  table.define([](abi::ClientPlatformVersion& call) { call.answer = {MESHWRIGHT_VERSION}; });
  table.define([](abi::ClientProcessIndex& call) {
    call.answer = call.subject->addressableDevices.front()->process;
  });
  table.define([](abi::ClientDevices& call) { call.answer = call.subject->devices; });
  table.define(
      [](abi::ClientAddressableDevices& call) { call.answer = call.subject->addressableDevices; });
  table.define([](abi::ClientAddressableMemories& call) { call.answer = call.subject->memories; });
  table.define([](abi::ClientLookupDevice& call) {
    return call.subject->findDevice(call.key, call.answer);
  });
  table.define([](abi::ClientLookupAddressableDevice& call) {
    return call.subject->findDevice(call.key, call.answer);
  });
  table.define([](abi::ClientDefaultDeviceAssignment& call) { return assignDevices(call); });
  table.define([](abi::ClientUpdateGlobalProcessInfo&) {});
  ownTable.define([](abi::BytecodeVersion& call) {
    call.answer = {kStableHloVersion.data(), kStableHloVersion.size()};
  });
  ownTable.define([](abi::Configure& call) { return configure(call.settings.view()); });
}

}  // namespace meshwright::pjrt
