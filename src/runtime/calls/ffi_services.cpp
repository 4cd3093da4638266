#include "runtime/calls/ffi_services.h"

#include <algorithm>
#include <cstdlib>

#include "runtime/calls/embedder.h"
#include "runtime/event.h"
#include "support/catch_all.h"
#include "support/rounding.h"

namespace meshwright::ffi {

struct Error {
  Status status;
};

struct Future {
  /// Shared, since the waiter destroys the future as soon as this finishes.
  std::shared_ptr<Event> done = std::make_shared<Event>();
};

namespace {

Error* refuse(StatusCode code, std::string message) {
  return new Error{{code, std::move(message)}};
}

Error* createError(CreateError* call) {
  const auto code = call->code == 0 ? StatusCode::Internal : static_cast<StatusCode>(call->code);
  return refuse(code, call->message ? call->message : "");
}

void describeError(DescribeError* call) {
  call->message = call->error->status.message().c_str();
  if (call->structSize > sizeof(OnError) + sizeof call->message)
    call->code = static_cast<int>(call->error->status.code());
}

State* stateFor(const AccessState& call) {
  const auto stage = static_cast<unsigned>(call.stage);
  return stage < kStageCount ? call.context->states[stage] : nullptr;
}

Error* setState(AccessState* call) {
  State* state = stateFor(*call);
  if (!state || state->object || call->stage != call->context->stage)
    return refuse(StatusCode::FailedPrecondition, "a stage may set only its own state, once");
  const Deleter deleter = findDeleter(*call->type);
  if (!deleter) {
    return refuse(StatusCode::FailedPrecondition,
                  "the type of its state is unknown; register it with jax.ffi.register_ffi_type");
  }
  *state = {*call->type, {call->state, deleter}};
  return nullptr;
}

Error* getState(AccessState* call) {
  const State* state = stateFor(*call);
  if (!state || !state->object || state->type != *call->type)
    return refuse(StatusCode::FailedPrecondition, "no state of this type was set");
  call->state = state->object.get();
  return nullptr;
}

Error* allocate(Allocate* call) {
  const size_t alignment = std::max<size_t>(call->alignment, kBufferAlignment);
  if (posix_memalign(&call->answer, alignment, std::max<size_t>(call->bytes, 1)) == 0)
    return nullptr;
  return refuse(StatusCode::ResourceExhausted, "cannot allocate " + std::to_string(call->bytes) +
                                                   " bytes, aligned to " +
                                                   std::to_string(alignment));
}

Error* schedule(ScheduleTask* call) {
  const Context& context = *call->context;
  Status status = catchAll([&] {
    context.threads->schedule(call->task, call->data, context.caller.threads);
    return Status();
  });
  return status.ok() ? nullptr : new Error{std::move(status)};
}

Error* finish(Future* future, Error* error) {
  const std::shared_ptr<Event> done = future->done;
  done->finish(conclude(error, nullptr));
  return nullptr;
}

/// Makes a service of a lambda that cannot fail.
template <typename Arguments, typename Body>
void define(Service<Arguments>& service, Body) {
  service = [](Arguments* call) -> Error* {
    Body()(*call);
    return nullptr;
  };
}

Api makeServices() {
  Api api = {{sizeof api - sizeof api.later}, {{sizeof(Version)}, kMajorVersion, kMinorVersion}};
  api.createError = createError;
  api.describeError = describeError;
  api.destroyError = [](OnError* call) { delete call->error; };
  api.registerHandler = api.registerType = [](Header*) {
    return refuse(StatusCode::Unimplemented, "targets and types are registered through jax.ffi");
  };
  api.stream = [](Header*) { return refuse(StatusCode::Unimplemented, "a CPU has no stream"); };
  api.userData = [](Header*) {
    return refuse(StatusCode::Unimplemented, "a run has no user data");
  };
  api.setState = setState;
  api.getState = getState;
  api.allocate = allocate;
  define(api.free, [](auto& call) { std::free(call.data); });
  api.schedule = schedule;
  define(api.threadCount, [](auto& call) { *call.answer = call.context->caller.threads; });
  define(api.createFuture, [](auto& call) { call.future = new Future; });
  api.finishFuture = [](OnFuture* call) { return finish(call->future, nullptr); };
  api.failFuture = [](FailFuture* call) { return finish(call->future, call->error); };
  define(api.runId, [](auto& call) { call.answer = call.context->caller.runId; });
  define(api.deviceNumber, [](auto& call) { call.answer = call.context->caller.device; });
  define(api.findExtension, [](auto& call) { call.answer = nullptr; });
  define(api.customOptions, [](auto& call) {
    static constexpr Dictionary kNone = {{sizeof(Dictionary)}};
    call.answer = &kNone;
  });
  define(api.logicalDevice, [](auto& call) {
    call.answer = {0, call.context->caller.device, 1, call.context->caller.devices};
  });
  std::ranges::fill(api.later, [](Header*) {
    return refuse(StatusCode::Unimplemented, "it uses a later version of the FFI than Meshwright");
  });
  return api;
}

}  // namespace

const Api& services() {
  static const Api kServices = makeServices();
  return kServices;
}

Status conclude(Error* error, Future* future) {
  const std::unique_ptr<Error> ownedError(error);
  const std::unique_ptr<Future> ownedFuture(future);
  const Status later = future ? future->done->wait() : Status();
  return error ? error->status : later;
}

}  // namespace meshwright::ffi
