// Compares our declaration of PJRT with the specification, as far as version 0.67 goes.
#include "pjrt/abi.h"

#include <cstddef>
#include <utility>

#include <gtest/gtest.h>
#include <xla/pjrt/c/pjrt_c_api.h>
#include <xla/pjrt/c/pjrt_c_api_layouts_extension.h>

#include "pjrt/element_types.h"

// Our structs inherit their first fields, which the C++ ABI lays out as C would.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-sizeof-expression)
#define EXPECT_FIELD(ours, theirs, ourField, theirField)                         \
  EXPECT_EQ(offsetof(abi::ours, ourField), offsetof(PJRT_##theirs, theirField)); \
  EXPECT_EQ(sizeof(std::declval<abi::ours>().ourField),                          \
            sizeof(std::declval<PJRT_##theirs>().theirField))

/// Checks a call's slot, and the last field that both sides declare.
#define EXPECT_CALL_LAYOUT(ours, theirs, ourField, theirField)   \
  EXPECT_EQ(sizeof(abi::Api) + abi::ours::kSlot * sizeof(void*), \
            offsetof(PJRT_Api, PJRT_##theirs));                  \
  EXPECT_FIELD(ours, theirs##_Args, ourField, theirField)

namespace meshwright::pjrt {
namespace {

TEST(Abi, CallsMatch) {
  EXPECT_CALL_LAYOUT(ErrorDestroy, Error_Destroy, subject, error);
  EXPECT_CALL_LAYOUT(ErrorMessage, Error_Message, answer.size, message_size);
  EXPECT_CALL_LAYOUT(ErrorCode, Error_GetCode, answer, code);
  EXPECT_CALL_LAYOUT(EventDestroy, Event_Destroy, subject, event);
  EXPECT_CALL_LAYOUT(EventIsReady, Event_IsReady, answer, is_ready);
  EXPECT_CALL_LAYOUT(EventError, Event_Error, subject, event);
  EXPECT_CALL_LAYOUT(EventAwait, Event_Await, subject, event);
  EXPECT_CALL_LAYOUT(EventOnReady, Event_OnReady, context, user_arg);
  EXPECT_CALL_LAYOUT(PluginInitialize, Plugin_Initialize, extensions, extension_start);
  EXPECT_CALL_LAYOUT(PluginAttributes, Plugin_Attributes, answer.size, num_attributes);
  EXPECT_CALL_LAYOUT(ClientCreate, Client_Create, answer, client);
  EXPECT_CALL_LAYOUT(ClientDestroy, Client_Destroy, subject, client);
  EXPECT_CALL_LAYOUT(ClientPlatformName, Client_PlatformName, answer.size, platform_name_size);
  EXPECT_CALL_LAYOUT(ClientProcessIndex, Client_ProcessIndex, answer, process_index);
  EXPECT_CALL_LAYOUT(ClientPlatformVersion, Client_PlatformVersion, answer.size,
                     platform_version_size);
  EXPECT_CALL_LAYOUT(ClientDevices, Client_Devices, answer.size, num_devices);
  EXPECT_CALL_LAYOUT(ClientAddressableDevices, Client_AddressableDevices, answer.size,
                     num_addressable_devices);
  EXPECT_CALL_LAYOUT(ClientLookupDevice, Client_LookupDevice, answer, device);
  EXPECT_CALL_LAYOUT(ClientLookupAddressableDevice, Client_LookupAddressableDevice, answer,
                     addressable_device);
  EXPECT_CALL_LAYOUT(ClientAddressableMemories, Client_AddressableMemories, answer.size,
                     num_addressable_memories);
  EXPECT_CALL_LAYOUT(ClientDefaultDeviceAssignment, Client_DefaultDeviceAssignment, deviceIds,
                     default_assignment);
  EXPECT_CALL_LAYOUT(DescriptionId, DeviceDescription_Id, answer, id);
  EXPECT_CALL_LAYOUT(DescriptionProcessIndex, DeviceDescription_ProcessIndex, answer,
                     process_index);
  EXPECT_CALL_LAYOUT(DescriptionKind, DeviceDescription_Kind, answer.size, device_kind_size);
  EXPECT_CALL_LAYOUT(DescriptionDebugString, DeviceDescription_DebugString, answer.size,
                     debug_string_size);
  EXPECT_CALL_LAYOUT(DescriptionToString, DeviceDescription_ToString, answer.size, to_string_size);
  EXPECT_CALL_LAYOUT(DescriptionAttributes, DeviceDescription_Attributes, attributes, attributes);
  EXPECT_CALL_LAYOUT(DeviceDescription, Device_GetDescription, answer, device_description);
  EXPECT_CALL_LAYOUT(DeviceIsAddressable, Device_IsAddressable, answer, is_addressable);
  EXPECT_CALL_LAYOUT(DeviceLocalHardwareId, Device_LocalHardwareId, answer, local_hardware_id);
  EXPECT_CALL_LAYOUT(DeviceAddressableMemories, Device_AddressableMemories, answer.size,
                     num_memories);
  EXPECT_CALL_LAYOUT(DeviceDefaultMemory, Device_DefaultMemory, answer, memory);
  EXPECT_CALL_LAYOUT(DeviceMemoryStatistics, Device_MemoryStats, peakPoolBytes.known,
                     peak_pool_bytes_is_set);
  EXPECT_CALL_LAYOUT(MemoryId, Memory_Id, answer, id);
  EXPECT_CALL_LAYOUT(MemoryKind, Memory_Kind, answer.size, kind_size);
  EXPECT_CALL_LAYOUT(MemoryDebugString, Memory_DebugString, answer.size, debug_string_size);
  EXPECT_CALL_LAYOUT(MemoryToString, Memory_ToString, answer.size, to_string_size);
  EXPECT_CALL_LAYOUT(MemoryDevices, Memory_AddressableByDevices, answer.size, num_devices);
  EXPECT_CALL_LAYOUT(MemoryKindId, Memory_Kind_Id, answer, kind_id);
  EXPECT_CALL_LAYOUT(ClientUpload, Client_BufferFromHostBuffer, answer, buffer);
  EXPECT_CALL_LAYOUT(BufferDestroy, Buffer_Destroy, subject, buffer);
  EXPECT_CALL_LAYOUT(BufferElementType, Buffer_ElementType, answer, type);
  EXPECT_CALL_LAYOUT(BufferDimensions, Buffer_Dimensions, answer.size, num_dims);
  EXPECT_CALL_LAYOUT(BufferUnpaddedDimensions, Buffer_UnpaddedDimensions, answer.size, num_dims);
  EXPECT_CALL_LAYOUT(BufferDynamicDimensions, Buffer_DynamicDimensionIndices, answer.size,
                     num_dynamic_dims);
  EXPECT_CALL_LAYOUT(BufferSize, Buffer_OnDeviceSizeInBytes, answer, on_device_size_in_bytes);
  EXPECT_CALL_LAYOUT(BufferDevice, Buffer_Device, answer, device);
  EXPECT_CALL_LAYOUT(BufferMemory, Buffer_Memory, answer, memory);
  EXPECT_CALL_LAYOUT(BufferDelete, Buffer_Delete, subject, buffer);
  EXPECT_CALL_LAYOUT(BufferIsDeleted, Buffer_IsDeleted, answer, is_deleted);
  EXPECT_CALL_LAYOUT(BufferCopyToDevice, Buffer_CopyToDevice, answer, dst_buffer);
  EXPECT_CALL_LAYOUT(BufferIsOnCpu, Buffer_IsOnCpu, answer, is_on_cpu);
  EXPECT_CALL_LAYOUT(BufferReadyEvent, Buffer_ReadyEvent, answer, event);
  EXPECT_CALL_LAYOUT(BufferUnsafePointer, Buffer_UnsafePointer, answer, buffer_pointer);
  EXPECT_CALL_LAYOUT(BufferAddExternalReference, Buffer_IncreaseExternalReferenceCount, subject,
                     buffer);
  EXPECT_CALL_LAYOUT(BufferDropExternalReference, Buffer_DecreaseExternalReferenceCount, subject,
                     buffer);
  EXPECT_CALL_LAYOUT(BufferDataPointer, Buffer_OpaqueDeviceMemoryDataPointer, answer,
                     device_memory_ptr);
  EXPECT_CALL_LAYOUT(BufferCopyToMemory, Buffer_CopyToMemory, answer, dst_buffer);
  EXPECT_CALL_LAYOUT(BufferDownload, Buffer_ToHostBuffer, done, event);
  EXPECT_CALL_LAYOUT(ClientCompile, Client_Compile, answer, executable);
  EXPECT_CALL_LAYOUT(ExecutableDestroy, Executable_Destroy, subject, executable);
  EXPECT_CALL_LAYOUT(ExecutableName, Executable_Name, answer.size, executable_name_size);
  EXPECT_CALL_LAYOUT(ExecutableReplicas, Executable_NumReplicas, answer, num_replicas);
  EXPECT_CALL_LAYOUT(ExecutablePartitions, Executable_NumPartitions, answer, num_partitions);
  EXPECT_CALL_LAYOUT(ExecutableResultCount, Executable_NumOutputs, answer, num_outputs);
  EXPECT_CALL_LAYOUT(ExecutableCodeSize, Executable_SizeOfGeneratedCodeInBytes, answer,
                     size_in_bytes);
  EXPECT_CALL_LAYOUT(ExecutableResultMemoryKinds, Executable_OutputMemoryKinds, answer.sizes,
                     memory_kind_sizes);
  EXPECT_CALL_LAYOUT(ExecutableResultTypes, Executable_OutputElementTypes, answer.size,
                     num_output_types);
  EXPECT_CALL_LAYOUT(ExecutableResultDimensions, Executable_OutputDimensions, ranks, dim_sizes);
  EXPECT_CALL_LAYOUT(ExecutableMemoryNeeds, Executable_GetCompiledMemoryStats, host.temporaryBytes,
                     host_temp_size_in_bytes);
  EXPECT_CALL_LAYOUT(LoadedDestroy, LoadedExecutable_Destroy, subject, executable);
  EXPECT_CALL_LAYOUT(LoadedExecutable, LoadedExecutable_GetExecutable, answer, executable);
  EXPECT_CALL_LAYOUT(LoadedDevices, LoadedExecutable_AddressableDevices, answer.size,
                     num_addressable_devices);
  EXPECT_CALL_LAYOUT(LoadedDelete, LoadedExecutable_Delete, subject, executable);
  EXPECT_CALL_LAYOUT(LoadedIsDeleted, LoadedExecutable_IsDeleted, answer, is_deleted);
  EXPECT_CALL_LAYOUT(LoadedExecute, LoadedExecutable_Execute, done, device_complete_events);
  EXPECT_CALL_LAYOUT(ClientTopology, Client_TopologyDescription, answer, topology);
  EXPECT_CALL_LAYOUT(TopologyPlatformName, TopologyDescription_PlatformName, answer.size,
                     platform_name_size);
  EXPECT_CALL_LAYOUT(TopologyPlatformVersion, TopologyDescription_PlatformVersion, answer.size,
                     platform_version_size);
  EXPECT_CALL_LAYOUT(TopologyDevices, TopologyDescription_GetDeviceDescriptions, answer.size,
                     num_descriptions);
  EXPECT_CALL_LAYOUT(TopologyAttributes, TopologyDescription_Attributes, answer.size,
                     num_attributes);
  EXPECT_CALL_LAYOUT(ExecutableFingerprint, Executable_Fingerprint, answer.size,
                     executable_fingerprint_size);
  EXPECT_CALL_LAYOUT(ExecutableSerialize, Executable_Serialize, cleanup.release,
                     serialized_executable_deleter);
  EXPECT_CALL_LAYOUT(ClientDeserialize, Executable_DeserializeAndLoad, answer, loaded_executable);
}

TEST(Abi, OtherFieldsMatch) {
  EXPECT_FIELD(Api, Api, minorVersion, pjrt_api_version.minor_version);
  EXPECT_FIELD(Extension, Extension_Base, next, next);
  EXPECT_FIELD(Attribute, NamedValue, integers.size, value_size);
  EXPECT_FIELD(NumberProperty, NamedValue, value, float_value);
  EXPECT_FIELD(NumberProperty, NamedValue, count, value_size);
  EXPECT_FIELD(Layout, Buffer_MemoryLayout, minorToMajor.size, tiled.minor_to_major_size);
  EXPECT_FIELD(Layout, Buffer_MemoryLayout, tileRanks.size, tiled.num_tiles);
  EXPECT_FIELD(Layout, Buffer_MemoryLayout, kind, type);
  EXPECT_FIELD(Source, Program, format.size, format_size);
  EXPECT_FIELD(ExecuteOptions, ExecuteOptions, keptArguments.size, num_non_donatable_input_indices);
  EXPECT_FIELD(ClientUpload, Client_BufferFromHostBuffer_Args, strides.size, num_byte_strides);
  EXPECT_FIELD(ClientUpload, Client_BufferFromHostBuffer_Args, memory, memory);
  EXPECT_FIELD(LoadedExecute, LoadedExecutable_Execute_Args, argumentCount, num_args);
  EXPECT_FIELD(DeviceMemoryStatistics, Device_MemoryStats_Args, limitBytes.value, bytes_limit);
  EXPECT_FIELD(LayoutSerialize, Layouts_MemoryLayout_Serialize_Args, cleanup.release,
               serialized_layout_deleter);
  EXPECT_FIELD(LayoutDefault, Layouts_PJRT_Client_GetDefaultLayout_Args, answer, layout);
  EXPECT_FIELD(LayoutOfBuffer, Layouts_PJRT_Buffer_MemoryLayout_Args, answer, layout);
}
// NOLINTEND(bugprone-macro-parentheses, bugprone-sizeof-expression)

TEST(Abi, ElementTypesMatch) {
  const auto name = [](PJRT_Buffer_Type code) {
    return nameOf(*elementTypeOf(static_cast<abi::TypeCode>(code)));
  };
  EXPECT_EQ(name(PJRT_Buffer_Type_PRED), "bool");
  EXPECT_EQ(name(PJRT_Buffer_Type_S2), "i2");
  EXPECT_EQ(name(PJRT_Buffer_Type_S4), "i4");
  EXPECT_EQ(name(PJRT_Buffer_Type_S8), "i8");
  EXPECT_EQ(name(PJRT_Buffer_Type_S16), "i16");
  EXPECT_EQ(name(PJRT_Buffer_Type_S32), "i32");
  EXPECT_EQ(name(PJRT_Buffer_Type_S64), "i64");
  EXPECT_EQ(name(PJRT_Buffer_Type_U2), "u2");
  EXPECT_EQ(name(PJRT_Buffer_Type_U4), "u4");
  EXPECT_EQ(name(PJRT_Buffer_Type_U8), "u8");
  EXPECT_EQ(name(PJRT_Buffer_Type_U16), "u16");
  EXPECT_EQ(name(PJRT_Buffer_Type_U32), "u32");
  EXPECT_EQ(name(PJRT_Buffer_Type_U64), "u64");
  EXPECT_EQ(name(PJRT_Buffer_Type_F16), "f16");
  EXPECT_EQ(name(PJRT_Buffer_Type_BF16), "bf16");
  EXPECT_EQ(name(PJRT_Buffer_Type_F32), "f32");
  EXPECT_EQ(name(PJRT_Buffer_Type_F64), "f64");
  EXPECT_EQ(name(PJRT_Buffer_Type_C64), "c64");
  EXPECT_EQ(name(PJRT_Buffer_Type_C128), "c128");
  EXPECT_EQ(name(PJRT_Buffer_Type_F4E2M1FN), "f4e2m1fn");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E3M4), "f8e3m4");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E4M3), "f8e4m3");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E4M3FN), "f8e4m3fn");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E4M3FNUZ), "f8e4m3fnuz");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E4M3B11FNUZ), "f8e4m3b11fnuz");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E5M2), "f8e5m2");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E5M2FNUZ), "f8e5m2fnuz");
  EXPECT_EQ(name(PJRT_Buffer_Type_F8E8M0FNU), "f8e8m0fnu");
}

}  // namespace
}  // namespace meshwright::pjrt
