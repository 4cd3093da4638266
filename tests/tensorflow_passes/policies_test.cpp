#include "tensorflow/passes/policies.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

TEST(Policies, AreSelectedByName) {
  EXPECT_TRUE(accepts(*parsePolicy("elementwise"), {.op = "Tanh"}));
  EXPECT_FALSE(accepts(*parsePolicy("elementwise"), {.op = "MatMul"}));
  EXPECT_TRUE(accepts(*parsePolicy("everything"), {.op = "MatMul"}));
  EXPECT_THAT(parsePolicy("all").status().message(), HasSubstr("'elementwise' or 'everything'"));
}

TEST(Policies, TheStrongestRequirementReachesEachArgument) {
  FunctionBuilder f;
  const Output ranked = f.argument(), shaped = f.argument(), sizes = f.argument(kInt);
  for (const Output x : {ranked, shaped}) f.result(f.add("Rank", {f.add("Identity", {x})}), kInt);
  f.result(f.add("Reshape", {f.add("Identity", {shaped}), sizes}));
  EXPECT_THAT(argumentRequirements(f.function, {false, false, true}),
              ElementsAre(Requirement::Rank, Requirement::Shape, Requirement::Value));
}

}  // namespace
}  // namespace meshwright::tf
