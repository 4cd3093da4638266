#include "tensorflow/model/model.h"

#include <gmock/gmock.h>

#include "tensorflow/graph/editing.h"
#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/lowering/support.h"

namespace meshwright::tf {
namespace {

using ::testing::HasSubstr;

/// A model is stored without signatures, so its functions may use only the built-in ones.
TEST(Model, EveryOpThatIsLoweredHasABuiltInSignature) {
  for (const std::string_view op : loweredOps()) {
    // The passes make up ops of their own, after the model has been read.
    EXPECT_TRUE(op.starts_with('_') || OpSignatures().find(op)) << op;
  }
}

TEST(Model, IsDecodedOnlyIfWholeAndOfAKnownVersion) {
  Model model = {.inputs = {{"x", ElementType::F32, {{{-1, 2}}}}},
                 .variables = {{"w", Tensor::ofBytes({ElementType::U8, {3}}, "abc")}},
                 .outputs = {"y"},
                 .function = {"main"}};
  const NodeId x = addArgument(model.function, "x", DataType::Float);
  addArgument(model.function, "w", DataType::Resource);
  addResult(model.function, "y", DataType::Float, {x});
  std::string source = *encodeModel(model);

  const Result<Model> decoded = decodeModel(source);
  ASSERT_TRUE(decoded.ok()) << decoded.status().message();
  EXPECT_EQ(decoded->inputs.at(0).shape, model.inputs[0].shape);
  EXPECT_EQ(decoded->variables.at(0).value, model.variables[0].value);
  for (size_t size = 0; size < source.size(); ++size) {
    EXPECT_THAT(decodeModel(source.substr(0, size)).status().message(), HasSubstr("truncated"));
  }
  source[8] = 2;
  EXPECT_THAT(decodeModel(source).status().message(), HasSubstr("needs a later release"));
}

}  // namespace
}  // namespace meshwright::tf
