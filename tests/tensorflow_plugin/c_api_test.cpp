// Compares our declaration of TensorFlow's C API with its headers.
#include "tensorflow/plugin/c_api.h"

#include <type_traits>

#include <gtest/gtest.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/experimental/grappler/grappler.h>
#include <tensorflow/c/kernels.h>
#include <tensorflow/c/kernels_experimental.h>
#include <tensorflow/c/ops.h>

namespace meshwright::tf {
namespace {

/// Replaces our types with TensorFlow's, at any depth.
template <typename T>
struct Translate : std::type_identity<T> {};
template <typename T>
using Theirs = Translate<T>::type;
template <typename T>
struct Translate<T*> : std::type_identity<Theirs<T>*> {};
template <typename T>
struct Translate<const T> : std::type_identity<const Theirs<T>> {};
template <typename Result, typename... Arguments>
struct Translate<Result(Arguments...)> : std::type_identity<Theirs<Result>(Theirs<Arguments>...)> {
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TRANSLATE(ours, theirs) \
  template <>                   \
  struct Translate<ours> : std::type_identity<theirs> {}

TRANSLATE(DataType, TF_DataType);
TRANSLATE(c::Buffer, TF_Buffer);
TRANSLATE(c::Code, TF_Code);
TRANSLATE(c::Construction, TF_OpKernelConstruction);
TRANSLATE(c::Context, TF_OpKernelContext);
TRANSLATE(c::FunctionLibrary, TF_FunctionLibraryDefinition);
TRANSLATE(c::Item, TF_GrapplerItem);
TRANSLATE(c::KernelBuilder, TF_KernelBuilder);
TRANSLATE(c::LoadedLibrary, TF_Library);
TRANSLATE(c::Locks, TF_VariableInputLockHolder);
TRANSLATE(c::OpBuilder, TF_OpDefinitionBuilder);
TRANSLATE(c::Optimizer, TP_Optimizer);
TRANSLATE(c::OptimizerRegistration, TP_OptimizerRegistrationParams);
TRANSLATE(c::OptimizerToggles, TP_OptimizerConfigs);
TRANSLATE(c::ShapeContext, TF_ShapeInferenceContext);
TRANSLATE(c::Status, TF_Status);
TRANSLATE(c::Tensor, TF_Tensor);
TRANSLATE(c::Toggle, TF_TriState);

#define EXPECT_FUNCTION(name, symbol, ...) \
  EXPECT_TRUE((std::is_same_v<Theirs<decltype(c::name)>, decltype(&symbol)>)) << #symbol;

#define EXPECT_FIELD(type, ours, theirs)                                 \
  EXPECT_EQ(offsetof(c::type, ours), offsetof(Theirs<c::type>, theirs)); \
  EXPECT_TRUE((std::is_same_v<Theirs<decltype(c::type::ours)>, decltype(Theirs<c::type>::theirs)>))
// NOLINTEND(bugprone-macro-parentheses)

TEST(CApi, FunctionsMatch) { MESHWRIGHT_TF_FUNCTIONS(EXPECT_FUNCTION); }

TEST(CApi, StructsMatch) {
  EXPECT_FIELD(Buffer, data, data);
  EXPECT_FIELD(Buffer, size, length);
  EXPECT_FIELD(Buffer, release, data_deallocator);
  EXPECT_FIELD(OptimizerToggles, remapping, remapping);
  EXPECT_FIELD(OptimizerToggles, memory, memory_optimization);
  EXPECT_FIELD(Optimizer, create, create_func);
  EXPECT_FIELD(Optimizer, optimize, optimize_func);
  EXPECT_FIELD(Optimizer, destroy, destroy_func);
  EXPECT_FIELD(OptimizerRegistration, deviceType, device_type);
  EXPECT_FIELD(OptimizerRegistration, toggles, optimizer_configs);
  EXPECT_FIELD(OptimizerRegistration, optimizer, optimizer);
  EXPECT_EQ(sizeof(c::OptimizerToggles), sizeof(TP_OptimizerConfigs));
  EXPECT_EQ(c::OptimizerToggles().structSize, TP_OPTIMIZER_CONFIGS_STRUCT_SIZE);
  EXPECT_EQ(c::Optimizer().structSize, TP_OPTIMIZER_STRUCT_SIZE);
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  EXPECT_EQ(c::OptimizerRegistration().structSize, TP_OPTIMIZER_REGISTRATION_PARAMS_STRUCT_SIZE);
}

TEST(CApi, NumbersMatch) {
  EXPECT_EQ(sizeof(DataType), sizeof(TF_DataType));
  EXPECT_EQ(sizeof(c::Code), sizeof(TF_Code));
  EXPECT_EQ(static_cast<int>(c::Code::Aborted), TF_ABORTED);
  EXPECT_EQ(static_cast<int>(StatusCode::ResourceExhausted), TF_RESOURCE_EXHAUSTED);
  EXPECT_EQ(static_cast<int>(c::Toggle::Off), TF_TriState_Off);
}

}  // namespace
}  // namespace meshwright::tf
