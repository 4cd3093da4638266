// Noticing Ctrl-C, which Python sees only when its main thread is not inside a call.
#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include <dlfcn.h>

#include "pjrt/function_table.h"
#include "runtime/run_under_way.h"

namespace meshwright::pjrt {
namespace {

using Handler = void (*)(int);

constexpr auto kPeriod = std::chrono::milliseconds(50);

std::atomic<Handler> pythonsHandler = nullptr;

void countAndPassOn(int signal) {
  noteInterrupt();
  pythonsHandler.load()(signal);
}

bool areInOneFile(const void* first, const void* second) {
  Dl_info one, other;
  return dladdr(first, &one) && dladdr(second, &other) && one.dli_fbase == other.dli_fbase;
}

/// Each call of `signal.signal`, such as a notebook makes before each cell, undoes this. Any other
/// handler is left alone, since it may be passing the signal on to ours.
void getAheadOfPython(const void* interpreter) {
  struct sigaction current, replaced;
  if (sigaction(SIGINT, nullptr, &current) != 0 || (current.sa_flags & SA_SIGINFO)) return;
  if (!pythonsHandler && areInOneFile(reinterpret_cast<void*>(current.sa_handler), interpreter))
    pythonsHandler = current.sa_handler;
  if (!pythonsHandler || current.sa_handler != pythonsHandler) return;
  current.sa_handler = countAndPassOn;
  if (sigaction(SIGINT, &current, &replaced) == 0 && replaced.sa_handler != pythonsHandler)
    sigaction(SIGINT, &replaced, nullptr);
}

void awaitInterrupt(abi::AwaitInterrupt& call) {
  const auto start = std::chrono::steady_clock::now();
  while (interruptsSoFar() == call.count) {
    getAheadOfPython(call.interpreter);
    if (call.stopsRuns) stopInterruptedRuns(call.count, start);
    std::this_thread::sleep_for(kPeriod);
  }
  call.count = interruptsSoFar();
}

}  // namespace

void defineInterruptFunctions(MeshwrightTable& ownTable) {
  ownTable.define([](abi::AwaitInterrupt& call) { awaitInterrupt(call); });
}

}  // namespace meshwright::pjrt
