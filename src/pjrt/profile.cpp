// The recording behind `meshwright.profile`.
#include "explain/profile.h"

#include "pjrt/function_table.h"
#include "pjrt/handles.h"

namespace meshwright::pjrt {

void defineProfileFunctions(MeshwrightTable& ownTable) {
  ownTable.define([](abi::StartProfile&) {
    waitUntilClientsAreIdle();
    return startRecording();
  });
  ownTable.define([](abi::StopProfile& call) {
    waitUntilClientsAreIdle();
    for (const std::string& form : finishProfile()) call.receive({form});
  });
}

}  // namespace meshwright::pjrt
