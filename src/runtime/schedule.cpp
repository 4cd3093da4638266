#include "runtime/schedule.h"

#include <algorithm>

#include "runtime/program.h"

namespace meshwright {

Status bindCalls(Schedule& schedule) {
  for (const ExternalCall& call : schedule.calls) {
    Result<std::shared_ptr<const BoundCall>> bound = BoundCall::bind(call);
    if (!bound.ok()) return bound.status();
    schedule.boundCalls.push_back(*std::move(bound));
  }
  return {};
}

bool hasCallbacks(const Program& program) {
  if (program.schedule) {
    const std::vector<ExternalCall>& calls = program.schedule->calls;
    return std::ranges::find(calls, kCallbackTarget, &ExternalCall::target) != calls.end();
  }
  return std::ranges::any_of(program.parts,
                             [](const MeshPart& part) { return hasCallbacks(*part.program); });
}

}  // namespace meshwright
