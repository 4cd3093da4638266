// Building the tables of C functions from lambdas.
#pragma once

#include <array>
#include <type_traits>

#include "pjrt/abi.h"
#include "support/catch_all.h"
#include "support/status.h"

namespace meshwright::pjrt {

struct ErrorHandle {
  Status status;
};

/// Null for success. The caller destroys it.
ErrorHandle* toError(Status status) noexcept;

template <int SlotCount>
class FunctionTable {
 public:
  /// Callers use slots without checking them, so each starts with a function that refuses.
  FunctionTable() { slots_.fill(refuse); }

  /// Installs a lambda that takes one of the calls in abi.h, and returns nothing or a `Status`.
  template <typename Handler>
  void define(Handler) {
    install<Handler>(&Handler::operator());
  }

 private:
  using Function = ErrorHandle* (*)(void* call);

  static ErrorHandle* refuse(void*) noexcept {
    return toError(catchAll([] {
      return Status(StatusCode::Unimplemented, "Meshwright does not support this PJRT function");
    }));
  }

  template <typename Handler, typename Return, typename Call>
  void install(Return (Handler::*)(Call&) const) {
    std::get<Call::kSlot>(slots_) = [](void* call) noexcept {
      return toError(catchAll([call] {
        if constexpr (std::is_void_v<Return>) {
          Handler()(*static_cast<Call*>(call));
          return Status();
        } else {
          return Handler()(*static_cast<Call*>(call));
        }
      }));
    };
  }

  std::array<Function, SlotCount> slots_;
};

using MainTable = FunctionTable<abi::kSlotCount>;
using LayoutTable = FunctionTable<abi::kLayoutSlotCount>;
using ShardingTable = FunctionTable<abi::kShardingSlotCount>;
using ProcessCopyTable = FunctionTable<abi::kProcessCopySlotCount>;
using MeshwrightTable = FunctionTable<abi::kMeshwrightSlotCount>;

// Each of these has a file of its own.
void defineErrorFunctions(MainTable& table);
void defineEventFunctions(MainTable& table);
void defineClientFunctions(MainTable& table, MeshwrightTable& ownTable);
void defineDeviceFunctions(MainTable& table);
void defineBufferFunctions(MainTable& table);
void defineExecutableFunctions(MainTable& table, ShardingTable& shardingTable);
void defineCallFunctions(MeshwrightTable& ownTable);
void defineLoadingFunctions(MainTable& table, MeshwrightTable& ownTable);
void defineAnalysisFunctions(MainTable& table, MeshwrightTable& ownTable);
void defineTopologyFunctions(MainTable& table);
void defineExplainFunctions(MeshwrightTable& ownTable);
void defineProfileFunctions(MeshwrightTable& ownTable);
void defineInterruptFunctions(MeshwrightTable& ownTable);
void defineWeightFunctions(MeshwrightTable& ownTable);
void defineLayoutFunctions(LayoutTable& table);
void defineProcessFunctions(ProcessCopyTable& table, MeshwrightTable& ownTable);

}  // namespace meshwright::pjrt
