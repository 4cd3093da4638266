// The language that the runtime is embedded in, which supplies all that programs call.
//
// Entering it may block on a lock of its own, so no lock of ours may be held meanwhile. It must not
// be entered once it has begun to exit, which `dismissEmbedder` sees to.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/calls/ffi_abi.h"
#include "support/status.h"

namespace meshwright {

/// python/meshwright/_calls.py mirrors these three structs.
struct CallbackRequest {
  uint64_t index;
  /// For each input and then each result: its address, its rank, and its dimensions.
  const int64_t* arrays;
  size_t size;
  /// The embedder calls this once, with no text if all went well.
  void (*finish)(CallbackRequest* request, const char* error, size_t size);
};

struct Embedder {
  /// Leaves `handlers` alone if no target has this name.
  void (*findTarget)(const char* name, size_t size, ffi::Handlers* handlers);
  /// Leaves `deleter` alone if no type has this number.
  void (*findType)(int64_t id, ffi::Deleter* deleter);
  void (*callBack)(CallbackRequest* request);
};

/// The functions must stay valid until it is dismissed.
void setEmbedder(const Embedder& embedder);
/// Makes later calls fail, and waits for those under way.
void dismissEmbedder();

/// Never returns if another thread has dismissed the embedder. Python ends a thread that comes back
/// to it then, by unwinding through frames that do not allow it.
void haltIfAbandoned();

bool hasEmbedder();
std::optional<ffi::Handlers> findTarget(std::string_view name);
/// Null if the type is unknown.
ffi::Deleter findDeleter(int64_t type);
Status callBack(uint64_t index, std::span<const int64_t> arrays);

/// Whether this thread is in a callback, so that a device is waiting for it.
bool isInCallback();

}  // namespace meshwright
