// The objects behind the pointers that the plugin hands out.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "pjrt/abi.h"
#include "pjrt/build_options.h"
#include "runtime/buffer.h"
#include "runtime/device.h"
#include "runtime/event.h"
#include "runtime/loaded_team.h"
#include "runtime/local_devices.h"
#include "runtime/mpi/world.h"
#include "support/settings.h"

namespace meshwright::pjrt {

inline constexpr std::string_view kPlatformName = "meshwright";
inline constexpr std::string_view kMemoryKind = "device";

struct EventHandle {
  std::shared_ptr<Event> event;
};

/// Each device has one memory.
struct MemoryHandle {
  DeviceHandle* device;
  std::string name;
};

struct DeviceHandle {
  DeviceHandle(int id, int process, int host, Device* device);

  Endpoint endpoint() const { return {process, id}; }
  Status checkIsLocal() const;

  int id, process;
  abi::Attribute hostAttribute;
  std::string name;
  std::string debugName;
  /// Null if it is in another process.
  Device* device;
  MemoryHandle memory;
  /// The list of memories, which the caller borrows.
  std::vector<MemoryHandle*> memories;
};

struct ClientHandle {
  ClientHandle(Settings settings, World* world);
  ~ClientHandle() { shutDown(); }

  /// Cancels the work in flight, except what other processes rely on.
  void shutDown();

  /// Reflects the latest call of `meshwright.configure`.
  Settings currentSettings() const;

  /// Fails, with the way out, unless the client has `count` devices.
  Status checkHasDevices(uint64_t count) const;
  Status findDevice(int64_t id, DeviceHandle*& device) const;

  /// For a team of the devices with these ids, which exist.
  TransportFactory transportFor(std::span<const int64_t> ids, uint64_t fingerprint) const;

  Settings settings;
  /// Null for a process that works alone.
  World* world;
  LocalDevices localDevices;
  std::vector<std::unique_ptr<DeviceHandle>> ownedDevices;
  /// Those of all processes by id, and those of this one.
  std::vector<DeviceHandle*> devices, addressableDevices;
  std::vector<MemoryHandle*> memories;
};

struct BufferHandle {
  Buffer buffer;
  DeviceHandle* device;
  std::mutex mutex;
  /// One for each reference from outside, such as a NumPy view.
  std::vector<Loan> loans;
};

/// The row-major layout of one rank.
struct LayoutHandle {
  size_t rank;
};

/// Strings, in the arrays that the caller borrows.
class TextList {
 public:
  explicit TextList(std::vector<std::string> texts);
  TextList(const TextList&) = delete;

  abi::Texts view() const { return {texts_.size(), data_.data(), sizes_.data()}; }

 private:
  std::vector<std::string> texts_;
  std::vector<const char*> data_;
  std::vector<size_t> sizes_;
};

/// What the caller may ask about an executable, in the arrays that it borrows.
struct ExecutableDescription {
  ExecutableDescription(const Program& program, BuildOptions options,
                        std::vector<DeviceHandle*> devices);

  BuildOptions options;
  /// By replica and then by partition.
  std::vector<DeviceHandle*> devices;
  std::vector<Endpoint> endpoints;
  /// These three describe the devices of this process. The positions are in `devices`.
  std::vector<DeviceHandle*> addressableDevices;
  std::vector<size_t> positions;
  std::vector<abi::LogicalId> logicalIds;
  std::vector<abi::TypeCode> resultTypes;
  std::vector<int64_t> resultDimensions;
  std::vector<size_t> resultRanks;
  TextList memoryKinds, argumentShardings, resultShardings;
  std::vector<LayoutHandle> layouts;
  /// Those of the arguments, then those of the results.
  std::vector<LayoutHandle*> layoutList;
};

class MeshesExecutable;

struct ExecutableHandle {
  const Program& program() const { return *loaded->program; }

  std::shared_ptr<LoadedProgram> loaded;
  /// Null for one device.
  std::shared_ptr<LoadedTeam> team;
  std::shared_ptr<const ExecutableDescription> description;
  /// In place of a team, for several meshes.
  std::shared_ptr<const MeshesExecutable> meshes;
  std::atomic<bool> deleted = false;
};

/// Those of the client, or those that one would start with.
Result<Settings> configuredSettings();

void waitUntilClientsAreIdle();

}  // namespace meshwright::pjrt
