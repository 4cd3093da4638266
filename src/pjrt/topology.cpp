// A client is its own topology, whose fingerprint goes into the keys of JAX's compilation cache.
#include "driver/program_cache.h"
#include "pjrt/function_table.h"
#include "pjrt/handles.h"

namespace meshwright::pjrt {
namespace {

uint64_t fingerprintOf(const ClientHandle& client) {
  constexpr size_t kLetters = 16;
  constexpr int kBase = 16;
  const std::string key =
      cacheKeyOf(std::to_string(client.devices.size()), client.compileOptions());
  return std::stoull(key.substr(0, kLetters), nullptr, kBase);
}

}  // namespace

void defineTopologyFunctions(MainTable& table) {
  table.define([](abi::ClientTopology& call) { call.answer = call.subject; });
  table.define([](abi::TopologyPlatformName& call) { call.answer = kPlatformName; });
  table.define([](abi::TopologyPlatformVersion& call) { call.answer = {MESHWRIGHT_VERSION}; });
  table.define([](abi::TopologyDevices& call) { call.answer = call.subject->devices; });
  table.define([](abi::TopologyAttributes& call) { call.answer = {}; });
  table.define([](abi::TopologyFingerprint& call) { call.answer = fingerprintOf(*call.subject); });
}

}  // namespace meshwright::pjrt
