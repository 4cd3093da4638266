// Our declaration of the typed foreign function interface (FFI) of XLA, versions 0.3 to 0.6: what
// a handler is called with, and the services that it may call in return.
//
// tests/calls/ffi_abi_test.cpp holds it to the header that jaxlib ships.
#pragma once

#include <cstddef>
#include <cstdint>

namespace meshwright::ffi {

inline constexpr int kMajorVersion = 0, kMinorVersion = 6;

// Handlers see these only through pointers.
struct Context;
struct Error;
struct Future;

struct Extension {
  size_t structSize;
  int kind;
  Extension* next;
};

/// Most structs begin so. The size is that up to the end of a field, without padding.
struct Header {
  size_t structSize = 0;
  Extension* extensions = nullptr;
};

struct Version : Header {
  int majorVersion = 0, minorVersion = 0;
};

/// The numbers of XLA's primitive types.
enum class TypeCode : int { None = 0, Token = 17 };

struct Buffer : Header {
  TypeCode type;
  void* data;
  int64_t rank;
  const int64_t* dimensions;
};

inline constexpr int kBufferKind = 1;

struct Buffers : Header {
  int64_t count;
  const int* kinds;
  Buffer* const* buffers;
};

struct Text {
  const char* data;
  size_t size;
};

struct Scalar {
  TypeCode type;
  const void* value;
};

struct Array {
  TypeCode type;
  size_t count;
  const void* data;
};

enum class AttributeKind : int { Array = 1, Dictionary = 2, Scalar = 3, String = 4 };

/// In order of name.
struct Dictionary : Header {
  int64_t count;
  const AttributeKind* kinds;
  const Text* const* names;
  const void* const* values;
};

enum class Stage : int { Instantiate, Prepare, Initialize, Execute };
inline constexpr int kStageCount = 4;

struct Api;

struct Frame : Header {
  const Api* api;
  Context* context;
  Stage stage;
  Buffers inputs, results;
  Dictionary attributes;
  /// A handler that has not finished when it returns sets this. It is not part of the size.
  Future* future;
};

using Handler = Error* (*)(Frame * frame);
using Deleter = void (*)(void* object);

/// Only the last is required.
struct Handlers {
  Handler instantiate = nullptr, prepare = nullptr, initialize = nullptr, execute = nullptr;
};

struct Metadata {
  size_t structSize;
  Version version;
  uint32_t traits;
  int64_t stateType;
};

inline constexpr int kMetadataKind = 1;

/// In a frame, this asks the handler to describe itself instead of running.
struct MetadataExtension {
  Extension header;
  Metadata* metadata;
};

// The arguments of the services.

struct CreateError : Header {
  const char* message;
  int code;
};

struct OnError : Header {
  Error* error;
};

struct DescribeError : OnError {
  const char* message;
  /// Version 0.3 lacks it.
  int code;
};

struct InContext : Header {
  Context* context;
};

template <typename Answer>
struct Query : InContext {
  Answer answer;
};

struct AccessState : InContext {
  Stage stage;
  const int64_t* type;
  void* state;
};

struct Allocate : InContext {
  size_t bytes, alignment;
  void* answer;
};

struct Free : InContext {
  size_t bytes;
  void* data;
};

struct ScheduleTask : InContext {
  void (*task)(void* data);
  void* data;
};

struct OnFuture : Header {
  Future* future;
};

struct FailFuture : OnFuture {
  Error* error;
};

struct FindExtension : InContext {
  int64_t kind;
  const void* answer;
};

struct LogicalDevice {
  int32_t replica, partition, replicas, partitions;
};

template <typename Arguments>
using Service = Error* (*)(Arguments * arguments);

struct Api : Header {
  Version version;
  const void* internals;
  Service<CreateError> createError;
  void (*describeError)(DescribeError* arguments);
  void (*destroyError)(OnError* arguments);
  Service<Header> registerHandler, stream, registerType, userData;
  Service<AccessState> setState, getState;
  Service<Allocate> allocate;
  Service<Free> free;
  Service<ScheduleTask> schedule;
  Service<Query<int64_t*>> threadCount;
  Service<OnFuture> createFuture, finishFuture;
  Service<FailFuture> failFuture;
  Service<Query<int64_t>> runId;
  Service<Query<int32_t>> deviceNumber;
  Service<FindExtension> findExtension;
  Service<Query<const Dictionary*>> customOptions;
  Service<Query<LogicalDevice>> logicalDevice;
  /// Handlers use services without checking the size, so those of later versions must refuse.
  Service<Header> later[16];
};

}  // namespace meshwright::ffi
