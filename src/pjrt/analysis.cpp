// What an executable says of its own cost, memory and steps.
#include <bit>
#include <mutex>

#include "explain/cost.h"
#include "explain/explain.h"
#include "explain/render.h"
#include "pjrt/function_table.h"
#include "pjrt/handles.h"
#include "pjrt/origin.h"
#include "pjrt/several_meshes.h"

namespace meshwright::pjrt {
namespace {

CompileOptions withoutDumps(CompileOptions options) {
  options.dumpDirectory.clear();
  return options;
}

abi::Property numberProperty(std::string_view name, double value) {
  return std::bit_cast<abi::Property>(abi::NumberProperty{
      {sizeof(abi::Property)}, {name}, abi::NumberProperty::kFloat, static_cast<float>(value)});
}

Status reportCost(abi::ExecutableProperties& call) {
  const ExecutableHandle& executable = *call.subject;
  ExecutableDescription::Cost& cost = executable.description->cost;
  const std::lock_guard lock(cost.mutex);
  if (cost.properties.empty() && executable.meshes) {
    cost.properties = executable.meshes->properties();
  } else if (cost.properties.empty()) {
    const Result<RunCost> estimate =
        estimateCost(executable.origin->source, withoutDumps(executable.origin->options));
    if (!estimate.ok()) return estimate.status();
    cost.properties = {numberProperty("flops", estimate->operations),
                       numberProperty("bytes accessed", estimate->bytes)};
  }
  call.count = cost.properties.size();
  call.properties = cost.properties.data();
  return {};
}

void reportMemoryNeeds(abi::ExecutableMemoryNeeds& call) {
  const Program& program = call.subject->program();
  const ExecutableDescription& description = *call.subject->description;
  call.device = {.codeBytes = program.codeBytes + program.constantBytes,
                 .temporaryBytes = program.arenaBytes};
  call.host = {};
  const auto needsIn = [&](int memory) {
    return memory == kDeviceMemory ? &call.device : &call.host;
  };
  for (size_t i = 0; i < program.arguments.size(); ++i)
    needsIn(description.arguments.memories[i])->argumentBytes += program.arguments[i].bytes();
  for (size_t i = 0; i < program.results.size(); ++i) {
    abi::MemoryNeeds* needs = needsIn(description.results.memories[i]);
    needs->resultBytes += program.results[i].bytes();
    if (program.resultDonors[i]) needs->aliasedBytes += program.results[i].bytes();
  }
  if (call.structSize < sizeof call) return;
  call.totalBytes = 0;
  for (const abi::MemoryNeeds& needs : {call.device, call.host}) {
    call.totalBytes +=
        needs.argumentBytes + needs.resultBytes - needs.aliasedBytes + needs.temporaryBytes;
  }
  call.peakBytes = call.totalBytes;
}

Status describe(abi::DescribeExecutable& call) {
  const std::shared_ptr<const Origin> origin = Origin::find(call.fingerprint.view());
  if (!origin) return {StatusCode::InvalidArgument, "no executable has this fingerprint"};
  const Result<Report> report = explain(origin->source, withoutDumps(origin->options));
  if (report.ok()) call.receive({toText(*report, /*complete=*/true)});
  return report.status();
}

}  // namespace

void defineAnalysisFunctions(MainTable& table, MeshwrightTable& ownTable) {
  table.define([](abi::ExecutableProperties& call) { return reportCost(call); });
  table.define([](abi::ExecutableMemoryNeeds& call) { reportMemoryNeeds(call); });
  ownTable.define([](abi::DescribeExecutable& call) { return describe(call); });
}

}  // namespace meshwright::pjrt
