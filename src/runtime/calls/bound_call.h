#pragma once

#include <memory>
#include <span>

#include "runtime/calls/external_call.h"
#include "support/status.h"

namespace meshwright {

/// The run that makes a call.
struct Caller {
  int64_t runId = 0;
  int device = 0, devices = 1, threads = 1;
};

/// A call whose target has been found in this process. Several runs may use one at once.
class BoundCall {
 public:
  static Result<std::shared_ptr<const BoundCall>> bind(const ExternalCall& call);
  virtual ~BoundCall() = default;

  /// `arrays` are the inputs and then the results, and may be changed. An input need not have the
  /// address of the result that aliases it.
  Status run(std::span<void*> arrays, const Caller& caller) const;

 protected:
  explicit BoundCall(ExternalCall call) : call_(std::move(call)) {}
  const ExternalCall& call() const { return call_; }

 private:
  virtual Status invoke(std::span<void* const> arrays, const Caller& caller) const = 0;

  ExternalCall call_;
};

}  // namespace meshwright
