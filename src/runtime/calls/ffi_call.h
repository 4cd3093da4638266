#pragma once

#include "runtime/calls/bound_call.h"

namespace meshwright {

/// Finds the handlers of an FFI target by its name, and instantiates them for this call.
Result<std::shared_ptr<const BoundCall>> bindFfiCall(const ExternalCall& call);

}  // namespace meshwright
