// The library's one entry point.
#include "pjrt/abi.h"
#include "pjrt/function_table.h"

namespace meshwright::pjrt {
namespace {

template <typename Functions>
struct ExtensionTable {
  ExtensionTable(abi::ExtensionKind kind, const abi::Extension* next)
      : header{sizeof(ExtensionTable), kind, next} {}

  abi::Extension header;
  Functions functions;
};

struct Plugin {
  Plugin() {
    api.structSize = sizeof api + sizeof functions;
    api.extensions = &own.header;
    api.versionHeader.structSize = sizeof api - sizeof(abi::Header);
    api.majorVersion = 0;
    api.minorVersion = abi::kMinorVersion;
    defineErrorFunctions(functions);
    defineEventFunctions(functions);
    defineClientFunctions(functions, own.functions);
    defineDeviceFunctions(functions);
    defineBufferFunctions(functions);
    defineExecutableFunctions(functions, shardings.functions);
    defineCallFunctions(own.functions);
    defineLoadingFunctions(functions, own.functions);
    defineAnalysisFunctions(functions, own.functions);
    defineTopologyFunctions(functions);
    defineExplainFunctions(own.functions);
    defineProfileFunctions(own.functions);
    defineInterruptFunctions(own.functions);
    defineWeightFunctions(own.functions);
    defineLayoutFunctions(layouts.functions);
    defineProcessFunctions(copies.functions, own.functions);
  }

  abi::Api api;
  /// Directly follows `api`.
  MainTable functions;
  ExtensionTable<LayoutTable> layouts{abi::ExtensionKind::Layouts, nullptr};
  ExtensionTable<ShardingTable> shardings{abi::ExtensionKind::Shardings, &layouts.header};
  ExtensionTable<ProcessCopyTable> copies{abi::ExtensionKind::ProcessCopies, &shardings.header};
  ExtensionTable<MeshwrightTable> own{abi::ExtensionKind::Meshwright, &copies.header};
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): PJRT fixes the name.
extern "C" [[gnu::visibility("default")]] const abi::Api* GetPjrtApi() {
  static const Plugin kPlugin;
  return &kPlugin.api;
}

}  // namespace meshwright::pjrt
