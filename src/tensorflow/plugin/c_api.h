// The part of TensorFlow's C API that the plugin uses.
//
// It is declared here in our own terms and found in the running process, so that the plugin builds
// without TensorFlow. tests/tensorflow_plugin compares the declarations with TensorFlow's headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "support/status.h"
#include "tensorflow/graph/tensor.h"

namespace meshwright::tf::c {

// The objects that we see only through pointers.
struct Construction;
struct Context;
struct FunctionLibrary;
struct Item;
struct KernelBuilder;
struct LoadedLibrary;
struct Locks;
struct OpBuilder;
struct ShapeContext;
struct Status;
struct Tensor;

/// The numbers are those of `StatusCode`.
enum class Code : int32_t { Ok = 0, Aborted = 10 };
enum class Toggle : int32_t { Default = 0, Off = 1 };

struct Buffer {
  const void* data = nullptr;
  size_t size = 0;
  void (*release)(void* data, size_t size) = nullptr;
};

/// Which of TensorFlow's own graph optimizers run.
struct OptimizerToggles {
  size_t structSize = sizeof(OptimizerToggles) - sizeof(Toggle);
  void* extension = nullptr;
  Toggle earlier[13] = {};
  Toggle remapping = Toggle::Default;
  Toggle between[3] = {};
  Toggle memory = Toggle::Default;
  Toggle later = Toggle::Default;
};

struct Optimizer {
  size_t structSize = sizeof(Optimizer);
  void* extension = nullptr;
  void* (*create)() = nullptr;
  void (*optimize)(void* self, const Buffer* graph, const Item*, Buffer* result, Status*) = nullptr;
  void (*destroy)(void* self) = nullptr;
};

struct OptimizerRegistration {
  size_t structSize = sizeof(OptimizerRegistration);
  void* extension = nullptr;
  int32_t version[3] = {0, 0, 1};
  const char* deviceType = nullptr;
  OptimizerToggles* toggles = nullptr;
  Optimizer* optimizer = nullptr;
};

/// Owns both tensors.
using Copier = void (*)(Context*, Tensor* from, Tensor* to);

// clang-format off
/// Calls `X(our name, TensorFlow's name, type)` for each function.
#define MESHWRIGHT_TF_FUNCTIONS(X)                                                                 \
  X(loadPlugin, TF_LoadPluggableDeviceLibrary, LoadedLibrary*(const char*, Status*))               \
  X(newStatus, TF_NewStatus, Status*())                                                            \
  X(deleteStatus, TF_DeleteStatus, void(Status*))                                                  \
  X(setStatus, TF_SetStatus, void(Status*, Code, const char*))                                     \
  X(code, TF_GetCode, Code(const Status*))                                                         \
  X(message, TF_Message, const char*(const Status*))                                               \
  X(newBuffer, TF_NewBuffer, Buffer*())                                                            \
  X(deleteBuffer, TF_DeleteBuffer, void(Buffer*))                                                  \
  X(countPreserved, TF_GetNodesToPreserveListSize, void(const Item*, int*, size_t*, Status*))      \
  X(listPreserved, TF_GetNodesToPreserveList,                                                      \
    void(const Item*, char**, size_t*, int, void*, size_t, Status*))                               \
  X(countFetched, TF_GetFetchNodesListSize, void(const Item*, int*, size_t*, Status*))             \
  X(listFetched, TF_GetFetchNodesList,                                                             \
    void(const Item*, char**, size_t*, int, void*, size_t, Status*))                               \
  X(newFunctionLibrary, TF_NewFunctionLibraryDefinition, FunctionLibrary*(const Buffer*, Status*)) \
  X(deleteFunctionLibrary, TF_DeleteFunctionLibraryDefinition, void(FunctionLibrary*))             \
  X(lookUpOp, TF_LookUpOpDef, void(FunctionLibrary*, const char*, Buffer*, Status*))               \
  X(newOp, TF_NewOpDefinitionBuilder, OpBuilder*(const char*))                                     \
  X(addAttribute, TF_OpDefinitionBuilderAddAttr, void(OpBuilder*, const char*))                    \
  X(addInput, TF_OpDefinitionBuilderAddInput, void(OpBuilder*, const char*))                       \
  X(addOutput, TF_OpDefinitionBuilderAddOutput, void(OpBuilder*, const char*))                     \
  X(setStateful, TF_OpDefinitionBuilderSetIsStateful, void(OpBuilder*, bool))                      \
  X(setShapeFunction, TF_OpDefinitionBuilderSetShapeInferenceFunction,                             \
    void(OpBuilder*, void (*)(ShapeContext*, Status*)))                                            \
  X(inferUnknownShapes, TF_ShapeInferenceContextSetUnknownShape, void(ShapeContext*, Status*))     \
  X(registerOp, TF_RegisterOpDefinition, void(OpBuilder*, Status*))                                \
  X(newKernel, TF_NewKernelBuilder,                                                                \
    KernelBuilder*(const char*, const char*, void* (*)(Construction*), void (*)(void*, Context*),  \
                   void (*)(void*)))                                                               \
  X(registerKernel, TF_RegisterKernelBuilder, void(const char*, KernelBuilder*, Status*))          \
  X(attributeSize, TF_OpKernelConstruction_GetAttrSize,                                            \
    void(Construction*, const char*, int32_t*, int32_t*, Status*))                                 \
  X(stringAttribute, TF_OpKernelConstruction_GetAttrString,                                        \
    void(Construction*, const char*, char*, size_t, Status*))                                      \
  X(failConstruction, TF_OpKernelConstruction_Failure, void(Construction*, Status*))               \
  X(fail, TF_OpKernelContext_Failure, void(Context*, Status*))                                     \
  X(inputCount, TF_NumInputs, int(Context*))                                                       \
  X(outputCount, TF_NumOutputs, int(Context*))                                                     \
  X(outputType, TF_ExpectedOutputDataType, DataType(Context*, int))                                \
  X(input, TF_GetInput, void(Context*, int, Tensor**, Status*))                                    \
  X(allocateOutput, TF_AllocateOutput,                                                             \
    Tensor*(Context*, int, DataType, const int64_t*, int, size_t, Status*))                        \
  X(encodeHandle, TF_GetSerializedResourceHandleProto, void(Context*, int, Buffer*, Status*))      \
  X(lockVariables, TF_MaybeLockVariableInputMutexesInOrder,                                        \
    void(Context*, bool, bool, const int*, size_t, Copier, Locks**, Status*))                      \
  X(unlockVariables, TF_ReleaseVariableInputLockHolder, void(Locks*))                              \
  X(variable, TF_GetInputTensorFromVariable,                                                       \
    void(Context*, int, bool, bool, bool, Copier, Tensor**, Status*))                              \
  X(deleteTensor, TF_DeleteTensor, void(Tensor*))                                                  \
  X(typeOf, TF_TensorType, DataType(const Tensor*))                                                \
  X(rankOf, TF_NumDims, int(const Tensor*))                                                        \
  X(dimensionOf, TF_Dim, int64_t(const Tensor*, int))                                              \
  X(bytesOf, TF_TensorByteSize, size_t(const Tensor*))                                             \
  X(dataOf, TF_TensorData, void*(const Tensor*))
// clang-format on

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define MESHWRIGHT_TF_DECLARE(name, symbol, ...) inline std::add_pointer_t<__VA_ARGS__> name;
MESHWRIGHT_TF_FUNCTIONS(MESHWRIGHT_TF_DECLARE)
#undef MESHWRIGHT_TF_DECLARE

/// Finds the functions, the first time that it is called. None may be used unless it succeeds.
const meshwright::Status& resolve();

struct Deleter {
  void operator()(Buffer* buffer) const { deleteBuffer(buffer); }
  void operator()(FunctionLibrary* library) const { deleteFunctionLibrary(library); }
  void operator()(Locks* locks) const { unlockVariables(locks); }
  void operator()(Status* status) const { deleteStatus(status); }
  void operator()(Tensor* tensor) const { deleteTensor(tensor); }
};

template <typename T>
using Owned = std::unique_ptr<T, Deleter>;

/// The last argument of a call that may fail.
class Outcome {
 public:
  explicit Outcome(const meshwright::Status& status = {});

  operator Status*() const { return status_.get(); }
  bool ok() const { return code(status_.get()) == Code::Ok; }
  meshwright::Status toStatus() const;

 private:
  Owned<Status> status_{newStatus()};
};

/// The encoded `OpDef` of an op that TensorFlow has registered, or nothing.
std::string definitionOf(const std::string& op);

}  // namespace meshwright::tf::c
