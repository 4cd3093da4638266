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
    const Recording recording = stopRecording();
    const Profile profile = Profile::of(recording);
    call.receive({toJson(profile)});
    call.receive({toText(profile, /*complete=*/false)});
    call.receive({toText(profile, /*complete=*/true)});
    call.receive({toTrace(recording)});
  });
}

}  // namespace meshwright::pjrt
