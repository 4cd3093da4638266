#include "runtime/calls/embedder.h"

#include <atomic>
#include <string>
#include <utility>

#include <pthread.h>
#include <unistd.h>

namespace meshwright {
namespace {

// These have no destructors, since a call may come while the process exits.
Embedder functions;
std::atomic<bool> present = false;
/// How many calls into the embedder are under way, in all and on this thread.
std::atomic<int> visits = 0;
thread_local int ownVisits = 0;
thread_local bool inCallback = false;
thread_local bool isDismisser = false;

/// Runs `body`, unless there is no embedder to run it in.
template <typename Body>
void visit(const Body& body) {
  ++visits;
  ++ownVisits;
  if (present) body();
  --ownVisits;
  --visits;
  if (!present) visits.notify_all();
}

struct AnsweredRequest : CallbackRequest {
  Status outcome;
};

}  // namespace

void setEmbedder(const Embedder& embedder) {
  [[maybe_unused]] static const int kForkHandler =
      pthread_atfork(nullptr, nullptr, [] { visits = ownVisits; });
  functions = embedder;
  present = true;
}

void dismissEmbedder() {
  isDismisser = true;
  present = false;
  for (int seen = visits; seen > ownVisits; seen = visits) visits.wait(seen);
}

void haltIfAbandoned() {
  while (!present && !isDismisser) pause();
}

bool hasEmbedder() { return present; }

std::optional<ffi::Handlers> findTarget(std::string_view name) {
  ffi::Handlers handlers;
  visit([&] { functions.findTarget(name.data(), name.size(), &handlers); });
  return handlers.execute ? std::optional(handlers) : std::nullopt;
}

ffi::Deleter findDeleter(int64_t type) {
  ffi::Deleter deleter = nullptr;
  visit([&] { functions.findType(type, &deleter); });
  return deleter;
}

Status callBack(uint64_t index, std::span<const int64_t> arrays) {
  const auto finish = [](CallbackRequest* request, const char* error, size_t size) {
    static_cast<AnsweredRequest*>(request)->outcome =
        size == 0 ? Status() : Status(StatusCode::FailedPrecondition, std::string(error, size));
  };
  AnsweredRequest request = {{index, arrays.data(), arrays.size(), finish},
                             {StatusCode::Cancelled, "interrupted"}};
  const bool wasInCallback = std::exchange(inCallback, true);
  visit([&] { functions.callBack(&request); });
  inCallback = wasInCallback;
  return std::move(request.outcome);
}

bool isInCallback() { return inCallback; }

}  // namespace meshwright
