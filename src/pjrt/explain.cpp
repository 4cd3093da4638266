// The report behind `meshwright.explain`. It needs no client.
#include "explain/explain.h"

#include "explain/render.h"
#include "pjrt/function_table.h"
#include "pjrt/handles.h"
#include "runtime/host.h"

namespace meshwright::pjrt {
namespace {

void unpack(abi::List<abi::ExplainedArray> arrays, std::vector<std::string>& names,
            std::vector<bool>& mayShard) {
  for (const abi::ExplainedArray& array : arrays.view()) {
    names.emplace_back(array.name.view());
    mayShard.push_back(array.mayShard);
  }
}

Status report(abi::Explain& call) {
  const Result<Settings> settings = configuredSettings();
  if (!settings.ok()) return settings.status();
  CompileOptions options = {.threads = settings->threads ? *settings->threads : Host().cores(),
                            .devicesSharingThreads = settings->devices.value_or(1),
                            .dumpDirectory = settings->dumpDirectory,
                            .fuel = settings->fuel,
                            .memoryBudget = settings->memory,
                            .devicesSharingBudget = settings->devices.value_or(1)};
  options.layouts.devices.assign(call.devices.data, call.devices.data + call.devices.size);
  ArrayNames names;
  unpack(call.arguments, names.arguments, options.layouts.mayShardArguments);
  unpack(call.results, names.results, options.layouts.mayShardResults);
  const Result<Report> report = explain(call.code.view(), options, names);
  if (!report.ok()) return report.status();
  call.receive({toJson(*report)});
  call.receive({toText(*report, /*complete=*/false)});
  call.receive({toText(*report, /*complete=*/true)});
  call.receive({toHtmlFragment(*report)});
  call.receive({toHtmlPage(*report)});
  return {};
}

}  // namespace

void defineExplainFunctions(MeshwrightTable& ownTable) {
  ownTable.define([](abi::Explain& call) { return report(call); });
}

}  // namespace meshwright::pjrt
