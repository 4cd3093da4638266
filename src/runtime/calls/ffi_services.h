// What an FFI handler may ask of us while it runs.
#pragma once

#include <array>
#include <memory>

#include "runtime/calls/bound_call.h"
#include "runtime/calls/ffi_abi.h"
#include "runtime/calls/task_threads.h"

namespace meshwright::ffi {

/// An object that one stage of a handler leaves for later ones.
struct State {
  int64_t type = 0;
  std::shared_ptr<void> object;
};

struct Context {
  Caller caller;
  /// For each stage, null if it has none.
  std::array<State*, kStageCount> states = {};
  Stage stage = Stage::Instantiate;
  TaskThreads* threads = &TaskThreads::ofThisThread();
};

const Api& services();

/// The outcome of a handler, from what it gave back. Waits for the future, and destroys both.
Status conclude(Error* error, Future* future);

}  // namespace meshwright::ffi
