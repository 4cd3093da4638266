// The part of PJRT's binary interface that the plugin uses, at version 0.104.
//
// jaxlib ships no header for it, so the layouts are declared here in our own terms, and
// tests/pjrt compares them with the specification. A plugin is a table of functions. Each takes a
// pointer to one struct, which holds both the request and the reply, and returns an error or null.
// Here every such struct knows its slot in the table. Trailing fields that we never touch are left
// out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace meshwright {
struct Embedder;
}  // namespace meshwright

namespace meshwright::pjrt {

// The objects that the caller sees only through pointers.
struct BufferHandle;
struct ClientHandle;
struct DeviceHandle;
struct ErrorHandle;
struct EventHandle;
struct ExecutableHandle;
struct LayoutHandle;
struct MemoryHandle;

namespace abi {

inline constexpr int kMinorVersion = 104;
inline constexpr int kSlotCount = 135;

/// A borrowed array.
template <typename T>
struct List {
  List() = default;
  List(const T* data, size_t size) : data(data), size(size) {}
  List(const std::vector<T>& items) : List(items.data(), items.size()) {}
  std::span<const T> view() const { return {data, size}; }

  const T* data = nullptr;
  size_t size = 0;
};

/// A borrowed string.
struct Text {
  Text() = default;
  Text(std::string_view text) : data(text.data()), size(text.size()) {}
  std::string_view view() const { return {data, size}; }

  const char* data = nullptr;
  size_t size = 0;
};

/// Borrowed strings, as two parallel arrays.
struct Texts {
  size_t count;
  const char* const* data;
  const size_t* sizes;
};

/// What the caller calls when it has finished with a reply.
struct Cleanup {
  template <typename T>
  static Cleanup deleting(std::unique_ptr<T> reply) {
    return {reply.release(), [](void* owner) { delete static_cast<T*>(owner); }};
  }

  void* owner = nullptr;
  void (*release)(void* owner) = [](void*) {};
};

enum class ExtensionKind : int {
  Layouts = 4,
  ProcessCopies = 12,
  Shardings = 19,
  Meshwright = 0x4d57
};

/// The start of a further table of functions.
struct Extension {
  size_t structSize;
  ExtensionKind kind;
  const Extension* next;
};

/// The start of every other struct.
struct Header {
  size_t structSize = 0;
  const Extension* extensions = nullptr;
};

/// The start of the main table.
struct Api : Header {
  Header versionHeader;
  int majorVersion;
  int minorVersion;
};

template <int Slot>
struct Call : Header {
  static constexpr int kSlot = Slot;
};

template <int Slot, typename Subject>
struct Command : Call<Slot> {
  Subject* subject;
};

template <int Slot, typename Subject, typename Answer>
struct Query : Command<Slot, Subject> {
  Answer answer;
};

template <int Slot, typename Subject, typename Key, typename Answer>
struct Lookup : Command<Slot, Subject> {
  Key key;
  Answer answer;
};

/// Stands for one of the element types, which `element_types.h` translates.
enum class TypeCode : int {};

/// We write only lists of integers.
struct Attribute : Header {
  static constexpr int kIntegerList = 2;

  Text name;
  int kind;
  List<int64_t> integers;
};

/// The same, holding one integer or truth value.
struct IntegerAttribute : Header {
  static constexpr int kInteger = 1, kBoolean = 4;

  Text name;
  int kind = kInteger;
  int64_t value;
  size_t count = 1;
};

/// The same, holding a string.
struct Property : Header {
  static constexpr int kText = 0;

  Text name;
  int kind;
  Text text;
};

/// The same, holding a number.
struct NumberProperty : Header {
  static constexpr int kFloat = 3;

  Text name;
  int kind;
  alignas(void*) float value;
  uint32_t padding = 0;
  size_t count = 1;
};

struct Layout : Header {
  static constexpr int kTiled = 0;

  Header tilingHeader;
  List<int64_t> minorToMajor;
  const int64_t* tileDimensions;
  List<size_t> tileRanks;
  int kind;
};

// Errors and events.

using ErrorDestroy = Command<0, ErrorHandle>;
using ErrorMessage = Query<1, ErrorHandle, Text>;
using ErrorCode = Query<2, ErrorHandle, int>;
using ErrorForEachPayload = Command<132, ErrorHandle>;

using EventDestroy = Command<5, EventHandle>;
using EventIsReady = Query<6, EventHandle, bool>;
using EventError = Command<7, EventHandle>;
using EventAwait = Command<8, EventHandle>;

struct EventOnReady : Command<9, EventHandle> {
  /// Takes ownership of the error.
  void (*callback)(ErrorHandle* error, void* context);
  void* context;
};

// The plugin and its clients.

using PluginInitialize = Call<3>;

struct PluginAttributes : Call<4> {
  List<Attribute> answer;
};

struct ClientCreate : Call<10> {
  List<Attribute> options;
  void* keyValueStore[4];
  ClientHandle* answer;
};

using ClientDestroy = Command<11, ClientHandle>;
using ClientPlatformName = Query<12, ClientHandle, Text>;
using ClientProcessIndex = Query<13, ClientHandle, int>;
using ClientPlatformVersion = Query<14, ClientHandle, Text>;
using ClientDevices = Query<15, ClientHandle, List<DeviceHandle*>>;
using ClientAddressableDevices = Query<16, ClientHandle, List<DeviceHandle*>>;
using ClientLookupDevice = Lookup<17, ClientHandle, int, DeviceHandle*>;
using ClientLookupAddressableDevice = Lookup<18, ClientHandle, int, DeviceHandle*>;
using ClientAddressableMemories = Query<19, ClientHandle, List<MemoryHandle*>>;
using ClientUpdateGlobalProcessInfo = Command<113, ClientHandle>;

struct ClientDefaultDeviceAssignment : Command<21, ClientHandle> {
  int replicas;
  int partitions;
  size_t capacity;
  int* deviceIds;
};

// A client is its own topology.

using ClientTopology = Query<95, ClientHandle, ClientHandle*>;
using TopologyPlatformName = Query<84, ClientHandle, Text>;
using TopologyPlatformVersion = Query<85, ClientHandle, Text>;
using TopologyDevices = Query<86, ClientHandle, List<DeviceHandle*>>;
using TopologyAttributes = Query<88, ClientHandle, List<Attribute>>;
using TopologyFingerprint = Query<133, ClientHandle, uint64_t>;

// Devices and their memories. A device is its own description.

using DescriptionId = Query<23, DeviceHandle, int>;
using DescriptionProcessIndex = Query<24, DeviceHandle, int>;
using DescriptionKind = Query<26, DeviceHandle, Text>;
using DescriptionDebugString = Query<27, DeviceHandle, Text>;
using DescriptionToString = Query<28, DeviceHandle, Text>;

struct DescriptionAttributes : Command<25, DeviceHandle> {
  size_t count;
  const Attribute* attributes;
};

using DeviceDescription = Query<29, DeviceHandle, DeviceHandle*>;
using DeviceIsAddressable = Query<30, DeviceHandle, bool>;
using DeviceLocalHardwareId = Query<31, DeviceHandle, int>;
using DeviceAddressableMemories = Query<32, DeviceHandle, List<MemoryHandle*>>;
using DeviceDefaultMemory = Query<33, DeviceHandle, MemoryHandle*>;

struct DeviceAttributes : Query<128, DeviceHandle, List<Attribute>> {
  Cleanup cleanup;
};

struct Statistic {
  int64_t value = 0;
  bool known = false;
};

struct DeviceMemoryStatistics : Command<34, DeviceHandle> {
  int64_t bytesInUse;
  Statistic peakBytesInUse;
  Statistic allocations;
  Statistic largestAllocation;
  Statistic limitBytes;
  Statistic unreported[4];
  Statistic poolBytes;
  Statistic peakPoolBytes;
};

using MemoryId = Query<35, MemoryHandle, int>;
using MemoryKind = Query<36, MemoryHandle, Text>;
using MemoryDebugString = Query<37, MemoryHandle, Text>;
using MemoryToString = Query<38, MemoryHandle, Text>;
using MemoryDevices = Query<39, MemoryHandle, List<DeviceHandle*>>;
using MemoryKindId = Query<97, MemoryHandle, int>;

// Buffers.

struct ClientUpload : Command<22, ClientHandle> {
  /// The source stays as it is until it is released, and we may keep it for the buffer's life.
  static constexpr int kMayKeepSource = 2;

  const std::byte* source;
  TypeCode type;
  List<int64_t> dimensions;
  List<int64_t> strides;
  int sourceLifetime;
  /// Either the device or the memory may be null.
  DeviceHandle* device;
  MemoryHandle* memory;
  const Layout* deviceLayout;
  EventHandle* sourceReleased;
  BufferHandle* answer;
};

using BufferDestroy = Command<58, BufferHandle>;
using BufferElementType = Query<59, BufferHandle, TypeCode>;
using BufferDimensions = Query<60, BufferHandle, List<int64_t>>;
using BufferUnpaddedDimensions = Query<61, BufferHandle, List<int64_t>>;
using BufferDynamicDimensions = Query<62, BufferHandle, List<size_t>>;
using BufferSize = Query<64, BufferHandle, size_t>;
using BufferDevice = Query<65, BufferHandle, DeviceHandle*>;
using BufferMemory = Query<66, BufferHandle, MemoryHandle*>;
using BufferDelete = Command<67, BufferHandle>;
using BufferIsDeleted = Query<68, BufferHandle, bool>;
using BufferCopyToDevice = Lookup<69, BufferHandle, DeviceHandle*, BufferHandle*>;
using BufferIsOnCpu = Query<71, BufferHandle, bool>;
using BufferReadyEvent = Query<72, BufferHandle, EventHandle*>;
using BufferUnsafePointer = Query<73, BufferHandle, const std::byte*>;
using BufferAddExternalReference = Command<74, BufferHandle>;
using BufferDropExternalReference = Command<75, BufferHandle>;
using BufferDataPointer = Query<76, BufferHandle, const std::byte*>;
using BufferCopyToMemory = Lookup<92, BufferHandle, MemoryHandle*, BufferHandle*>;

struct BufferDownload : Command<70, BufferHandle> {
  const Layout* hostLayout;
  /// Null to ask for the size.
  std::byte* destination;
  size_t size;
  EventHandle* done;
};

// Executables. The interface tells loaded ones from others; ours are always loaded.

struct Source : Header {
  Text code;
  Text format;
};

struct ClientCompile : Command<20, ClientHandle> {
  const Source* source;
  Text options;
  ExecutableHandle* answer;
};

struct ClientDeserialize : Lookup<56, ClientHandle, Text, ExecutableHandle*> {
  /// Unless they are empty, these replace the options that were saved.
  Text options;
};

struct ExecutableSerialize : Query<49, ExecutableHandle, Text> {
  Cleanup cleanup;
};

struct ExecutableOptions : Query<124, ExecutableHandle, Text> {
  Cleanup cleanup;
};

using ExecutableDestroy = Command<40, ExecutableHandle>;
using ExecutableName = Query<41, ExecutableHandle, Text>;
using ExecutableReplicas = Query<42, ExecutableHandle, size_t>;
using ExecutablePartitions = Query<43, ExecutableHandle, size_t>;
using ExecutableResultCount = Query<44, ExecutableHandle, size_t>;
using ExecutableCodeSize = Query<45, ExecutableHandle, int64_t>;
using ExecutableResultMemoryKinds = Query<47, ExecutableHandle, Texts>;
using ExecutableArgumentMemoryKinds = Query<134, ExecutableHandle, Texts>;
using ExecutableFingerprint = Query<94, ExecutableHandle, Text>;
using ExecutableResultTypes = Query<90, ExecutableHandle, List<TypeCode>>;

struct ExecutableProperties : Command<46, ExecutableHandle> {
  size_t count;
  const Property* properties;
};

struct ExecutableResultDimensions : Command<91, ExecutableHandle> {
  size_t count;
  /// Those of all results, one after another.
  const int64_t* dimensions;
  const size_t* ranks;
};

struct MemoryNeeds {
  int64_t codeBytes;
  int64_t argumentBytes;
  int64_t resultBytes;
  int64_t aliasedBytes;
  int64_t temporaryBytes;
};

struct ExecutableMemoryNeeds : Command<96, ExecutableHandle> {
  MemoryNeeds device;
  MemoryNeeds host;
  /// These two are absent for older callers.
  int64_t peakBytes;
  int64_t totalBytes;
};

struct LogicalId {
  int replica;
  int partition;
};

using LoadedDestroy = Command<50, ExecutableHandle>;
using LoadedExecutable = Query<51, ExecutableHandle, ExecutableHandle*>;
using LoadedDevices = Query<52, ExecutableHandle, List<DeviceHandle*>>;
using LoadedDelete = Command<53, ExecutableHandle>;
using LoadedIsDeleted = Query<54, ExecutableHandle, bool>;
using LoadedLogicalIds = Query<130, ExecutableHandle, List<LogicalId>>;

struct LoadedDeviceAssignment : Query<117, ExecutableHandle, Text> {
  Cleanup cleanup;
};

struct ExecuteOptions : Header {
  void* hostTransferCallbacks[2];
  size_t hostTransferCounts[2];
  int launchId;
  List<int64_t> keptArguments;
};

/// The lists have an entry for each device.
struct LoadedExecute : Command<55, ExecutableHandle> {
  const ExecuteOptions* options;
  BufferHandle* const* const* arguments;
  size_t deviceCount;
  size_t argumentCount;
  BufferHandle** const* results;
  /// May be null.
  EventHandle** done;
};

// The layouts extension, whose slots count from the start of its own table.

inline constexpr int kLayoutSlotCount = 7;

using LayoutDestroy = Command<0, LayoutHandle>;
using LayoutOfBuffer = Query<3, BufferHandle, LayoutHandle*>;

struct LayoutSerialize : Query<1, LayoutHandle, Text> {
  Cleanup cleanup;
};

struct LayoutDefault : Command<2, ClientHandle> {
  TypeCode type;
  List<int64_t> dimensions;
  LayoutHandle* answer;
};

template <int Slot>
struct LayoutsOfExecutable : Command<Slot, ExecutableHandle> {
  size_t count;
  LayoutHandle* const* layouts;
};

using LayoutsOfResults = LayoutsOfExecutable<5>;
using LayoutsOfArguments = LayoutsOfExecutable<6>;

// The shardings extension.

inline constexpr int kShardingSlotCount = 2;

using ShardingsOfArguments = Query<0, ExecutableHandle, Texts>;
using ShardingsOfResults = Query<1, ExecutableHandle, Texts>;

// The extension for copies between processes. We pair the halves by their order, not by their keys.

inline constexpr int kProcessCopySlotCount = 4;

/// The arrays have `count` entries.
struct ReceiveFromProcesses : Command<2, ClientHandle> {
  size_t count;
  const size_t* ranks;
  const int64_t* const* dimensions;
  const TypeCode* types;
  const Layout* const* layouts;
  DeviceHandle* device;
  const int32_t* sourceIds;
  const int64_t* keys;
  BufferHandle** answers;
};

struct SendToProcesses : Command<3, ClientHandle> {
  size_t count;
  BufferHandle* const* buffers;
  const int32_t* targetIds;
  const int64_t* keys;
  EventHandle** done;
};

// Our own extension, which python/meshwright/_plugin.py calls.

inline constexpr int kMeshwrightSlotCount = 12;

struct Setting {
  Text name;
  Text value;
};

struct Configure : Call<0> {
  List<Setting> settings;
};

/// The version of StableHLO in which programs must be sent.
struct BytecodeVersion : Call<1> {
  List<int64_t> answer;
};

struct ExplainedArray {
  Text name;
  bool mayShard;
};

struct Explain : Call<2> {
  Text code;
  List<ExplainedArray> arguments, results;
  /// Is given the report as JSON, brief text, complete text, an HTML element and an HTML page.
  void (*receive)(Text report);
  /// As in `LayoutRequests`.
  List<int64_t> devices;
};

/// Checks a .safetensors file, which the caller has mapped. Until it is unmapped, an upload from
/// the mapping reads nothing, and gives an array that is backed by the file.
struct MapWeights : Call<3> {
  Text contents;
  Text path;
};

struct UnmapWeights : Call<4> {
  Text contents;
};

/// Tells the job's other processes, if there are any, that this one has failed.
struct FailJob : Call<5> {
  Text reason;
};

struct StartProfile : Call<6> {};

struct StopProfile : Call<7> {
  /// Is given the profile as JSON, as brief text and as complete text, and then its trace.
  void (*receive)(Text profile);
};

struct SetEmbedder : Call<8> {
  /// Null dismisses the present one.
  const Embedder* embedder;
};

struct DescribeExecutable : Call<9> {
  Text fingerprint;
  /// Is given the complete text of `Explain`.
  void (*receive)(Text report);
};

/// Says whether later executables are likely to be serialised, and so should keep their code.
struct ExpectSerialization : Call<10> {
  bool expected;
};

/// Returns once the number of SIGINTs that Python has had is no longer `count`, which it updates.
struct AwaitInterrupt : Call<11> {
  int64_t count;
  /// The address of any function of Python's.
  const void* interpreter;
  /// Whether it meanwhile stops the runs that those so far give up on.
  bool stopsRuns;
};

}  // namespace abi
}  // namespace meshwright::pjrt
