// Lets Python supply the FFI targets and callbacks that programs call.
#include "pjrt/function_table.h"
#include "runtime/calls/embedder.h"

namespace meshwright::pjrt {

void defineCallFunctions(MeshwrightTable& ownTable) {
  ownTable.define([](abi::SetEmbedder& call) {
    call.embedder ? setEmbedder(*call.embedder) : dismissEmbedder();
  });
}

}  // namespace meshwright::pjrt
