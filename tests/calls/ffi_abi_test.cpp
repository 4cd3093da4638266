// Our declaration of the FFI against jaxlib's header.
#include "runtime/calls/ffi_abi.h"

#include <gtest/gtest.h>
#include <xla/ffi/api/c_api.h>

#include "runtime/calls/ffi_services.h"
#include "runtime/calls/ffi_values.h"

namespace meshwright::ffi {
namespace {

template <typename Struct, typename Base, typename Field>
size_t offsetOf(Field Base::* field) {
  const Struct object{};
  return reinterpret_cast<const char*>(&(object.*field)) - reinterpret_cast<const char*>(&object);
}

#define EXPECT_FIELD(Ours, field, Theirs, theirField)                              \
  EXPECT_EQ(offsetOf<Ours>(&Ours::field), offsetof(XLA_FFI_##Theirs, theirField)); \
  EXPECT_EQ(sizeof(Ours::field), sizeof(XLA_FFI_##Theirs::theirField))

// NOLINTBEGIN(bugprone-sizeof-expression): fields may be pointers.
TEST(FfiAbi, FramesMatch) {
  EXPECT_EQ(kMajorVersion, XLA_FFI_API_MAJOR);
  EXPECT_EQ(sizeof(Frame) - sizeof(void*), XLA_FFI_CallFrame_STRUCT_SIZE);
  EXPECT_FIELD(Frame, api, CallFrame, api);
  EXPECT_FIELD(Frame, context, CallFrame, ctx);
  EXPECT_FIELD(Frame, stage, CallFrame, stage);
  EXPECT_FIELD(Frame, inputs, CallFrame, args);
  EXPECT_FIELD(Frame, results, CallFrame, rets);
  EXPECT_FIELD(Frame, attributes, CallFrame, attrs);
  EXPECT_FIELD(Frame, future, CallFrame, future);
  EXPECT_FIELD(Buffers, kinds, Args, types);
  EXPECT_FIELD(Buffers, buffers, Rets, rets);
  EXPECT_FIELD(Buffer, type, Buffer, dtype);
  EXPECT_FIELD(Buffer, data, Buffer, data);
  EXPECT_FIELD(Buffer, rank, Buffer, rank);
  EXPECT_FIELD(Buffer, dimensions, Buffer, dims);
  EXPECT_FIELD(Dictionary, kinds, Attrs, types);
  EXPECT_FIELD(Dictionary, names, Attrs, names);
  EXPECT_FIELD(Dictionary, values, Attrs, attrs);
  EXPECT_FIELD(Scalar, value, Scalar, value);
  EXPECT_FIELD(Array, count, Array, size);
  EXPECT_FIELD(Array, data, Array, data);
  EXPECT_FIELD(Metadata, version, Metadata, api_version);
  EXPECT_FIELD(Metadata, stateType, Metadata, state_type_id);
  EXPECT_FIELD(MetadataExtension, metadata, Metadata_Extension, metadata);
  EXPECT_FIELD(Version, minorVersion, Api_Version, minor_version);
}

TEST(FfiAbi, ServicesMatch) {
  EXPECT_GE(services().structSize, XLA_FFI_Api_STRUCT_SIZE);
  EXPECT_FIELD(Api, createError, Api, XLA_FFI_Error_Create);
  EXPECT_FIELD(Api, destroyError, Api, XLA_FFI_Error_Destroy);
  EXPECT_FIELD(Api, setState, Api, XLA_FFI_State_Set);
  EXPECT_FIELD(Api, getState, Api, XLA_FFI_State_Get);
  EXPECT_FIELD(Api, allocate, Api, XLA_FFI_DeviceMemory_Allocate);
  EXPECT_FIELD(Api, free, Api, XLA_FFI_DeviceMemory_Free);
  EXPECT_FIELD(Api, schedule, Api, XLA_FFI_ThreadPool_Schedule);
  EXPECT_FIELD(Api, threadCount, Api, XLA_FFI_ThreadPool_NumThreads);
  EXPECT_FIELD(Api, createFuture, Api, XLA_FFI_Future_Create);
  EXPECT_FIELD(Api, finishFuture, Api, XLA_FFI_Future_SetAvailable);
  EXPECT_FIELD(Api, failFuture, Api, XLA_FFI_Future_SetError);
  EXPECT_FIELD(Api, runId, Api, XLA_FFI_RunId_Get);
  EXPECT_FIELD(Api, deviceNumber, Api, XLA_FFI_DeviceOrdinal_Get);

  EXPECT_FIELD(CreateError, code, Error_Create_Args, errc);
  EXPECT_FIELD(AccessState, stage, State_Set_Args, stage);
  EXPECT_FIELD(AccessState, type, State_Set_Args, type_id);
  EXPECT_FIELD(AccessState, state, State_Get_Args, state);
  EXPECT_FIELD(Allocate, alignment, DeviceMemory_Allocate_Args, alignment);
  EXPECT_FIELD(Allocate, answer, DeviceMemory_Allocate_Args, data);
  EXPECT_FIELD(Free, data, DeviceMemory_Free_Args, data);
  EXPECT_FIELD(ScheduleTask, task, ThreadPool_Schedule_Args, task);
  EXPECT_FIELD(ScheduleTask, data, ThreadPool_Schedule_Args, data);
  EXPECT_FIELD(FailFuture, future, Future_SetError_Args, future);
  EXPECT_FIELD(FailFuture, error, Future_SetError_Args, error);
  EXPECT_FIELD(Query<int64_t>, answer, RunId_Get_Args, run_id);
  EXPECT_FIELD(Query<int32_t>, answer, DeviceOrdinal_Get_Args, device_ordinal);
}
// NOLINTEND(bugprone-sizeof-expression)

TEST(FfiAbi, CodesMatch) {
  EXPECT_EQ(static_cast<int>(Stage::Execute), XLA_FFI_ExecutionStage_EXECUTE);
  EXPECT_EQ(static_cast<int>(AttributeKind::Array), XLA_FFI_AttrType_ARRAY);
  EXPECT_EQ(static_cast<int>(AttributeKind::Dictionary), XLA_FFI_AttrType_DICTIONARY);
  EXPECT_EQ(static_cast<int>(AttributeKind::Scalar), XLA_FFI_AttrType_SCALAR);
  EXPECT_EQ(static_cast<int>(AttributeKind::String), XLA_FFI_AttrType_STRING);
  EXPECT_EQ(static_cast<int>(TypeCode::Token), XLA_FFI_DataType_TOKEN);
#define EXPECT_TYPE(ours, theirs) \
  EXPECT_EQ(static_cast<int>(typeCodeOf(ElementType::ours)), XLA_FFI_DataType_##theirs)
  EXPECT_TYPE(Bool, PRED);
  EXPECT_TYPE(I8, S8);
  EXPECT_TYPE(U64, U64);
  EXPECT_TYPE(BF16, BF16);
  EXPECT_TYPE(C128, C128);
  EXPECT_TYPE(F8E3M4, F8E3M4);
  EXPECT_TYPE(F8E4M3, F8E4M3);
  EXPECT_TYPE(F8E4M3FN, F8E4M3FN);
  EXPECT_TYPE(F8E4M3FNUZ, F8E4M3FNUZ);
  EXPECT_TYPE(F8E4M3B11FNUZ, F8E4M3B11FNUZ);
  EXPECT_TYPE(F8E5M2, F8E5M2);
  EXPECT_TYPE(F8E5M2FNUZ, F8E5M2FNUZ);
  EXPECT_TYPE(F8E8M0FNU, F8E8M0FNU);
  EXPECT_TYPE(I4, INVALID);
}

}  // namespace
}  // namespace meshwright::ffi
