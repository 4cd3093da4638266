// The objects behind the pointers that the plugin hands out.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "driver/boundary.h"
#include "driver/compile.h"
#include "pjrt/abi.h"
#include "pjrt/build_options.h"
#include "pjrt/layouts.h"
#include "runtime/buffer.h"
#include "runtime/device.h"
#include "runtime/event.h"
#include "runtime/loaded_team.h"
#include "runtime/local_devices.h"
#include "runtime/mpi/world.h"
#include "support/settings.h"

namespace meshwright::pjrt {

inline constexpr std::string_view kPlatformName = "meshwright";

/// Each device has a memory of each kind. All are the same RAM, so the kind is only a name.
inline constexpr std::array<std::string_view, 3> kMemoryKinds = {"device", "pinned_host",
                                                                 "unpinned_host"};
inline constexpr int kDeviceMemory = 0;

struct EventHandle {
  std::shared_ptr<Event> event;
};

struct MemoryHandle {
  DeviceHandle* device = nullptr;
  /// A position in `kMemoryKinds`.
  int kind = kDeviceMemory;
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
  std::array<MemoryHandle, kMemoryKinds.size()> ownedMemories;
  /// By kind.
  std::vector<MemoryHandle*> memories;
};

struct ClientHandle {
  ClientHandle(Settings settings, World* world);
  ~ClientHandle() { shutDown(); }

  /// Cancels the work in flight, except what other processes rely on.
  void shutDown();

  /// Reflects the latest call of `meshwright.configure`.
  Settings currentSettings() const;

  /// What those settings ask of any program.
  CompileOptions compileOptions() const;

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
  int memoryKind = kDeviceMemory;
  /// As in `LayoutHandle`.
  std::vector<int64_t> reordering;
  /// Whether it reads the memory that it was uploaded from.
  bool keepsSource = false;
  std::mutex mutex;
  /// One for each reference from outside, such as a NumPy view.
  std::vector<Loan> loans;
};

/// Strings, in the arrays that the caller borrows.
class TextList {
 public:
  explicit TextList(std::vector<std::string> texts);
  TextList(TextList&&) = default;

  abi::Texts view() const { return {texts_.size(), data_.data(), sizes_.data()}; }

 private:
  std::vector<std::string> texts_;
  std::vector<const char*> data_;
  std::vector<size_t> sizes_;
};

/// The memory and layout of each argument, or of each result.
struct Placements {
  static Result<Placements> from(std::span<const Shape> shapes,
                                 std::span<const Boundary::Array> requests);

  std::vector<int> memories;
  std::vector<LayoutHandle> layouts;
  /// The same, in the arrays that the caller borrows.
  TextList memoryKinds;
  std::vector<LayoutHandle*> layoutList;
};

/// What the caller may ask about an executable, in the arrays that it borrows.
struct ExecutableDescription {
  ExecutableDescription(const Program& program, BuildOptions options,
                        std::vector<DeviceHandle*> devices, Placements arguments,
                        Placements results);

  /// Worked out when it is first asked for.
  struct Cost {
    std::mutex mutex;
    std::vector<abi::Property> properties;
  };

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
  TextList argumentShardings, resultShardings;
  Placements arguments, results;
  /// Whether it does next to no arithmetic.
  bool isTrivial;
  /// The positions of donated arguments that are left alive.
  std::vector<int64_t> uselessDonations;
  mutable Cost cost;
};

class MeshesExecutable;
class Origin;

struct ExecutableHandle {
  const Program& program() const { return *loaded->program; }

  std::shared_ptr<LoadedProgram> loaded;
  /// Null for one device.
  std::shared_ptr<LoadedTeam> team;
  std::shared_ptr<const ExecutableDescription> description;
  /// In place of a team, for several meshes.
  std::shared_ptr<const MeshesExecutable> meshes;
  std::shared_ptr<const Origin> origin;
  std::atomic<bool> deleted = false;
};

/// Those of the client, or those that one would start with.
Result<Settings> configuredSettings();

void waitUntilClientsAreIdle();

}  // namespace meshwright::pjrt
