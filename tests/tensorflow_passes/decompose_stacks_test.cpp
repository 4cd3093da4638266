#include "tensorflow/passes/decompose_stacks.h"

#include "tensorflow/passes/prepare.h"
#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

TEST(DecomposeStacks, AStackBecomesAListThatALoopCarries) {
  Library library;
  defineCondition(library, "cond", {kHandle});
  FunctionBuilder body("body"), f;
  const Output inner = body.argument(kHandle);
  body.add("StackPushV2", {inner, body.constant(1)}, {{"T", kInt}});
  body.result(inner, kHandle).defineIn(library);
  const Output stack = f.add("StackV2", {f.constant(8)}, {{"elem_type", kInt}});
  const Output loop = f.call(library, {CallSite::Kind::While, {"cond", "body"}}, {stack});
  f.result(f.add("StackPopV2", {loop}, {{"elem_type", kInt}}), kInt);

  const Result<Prepared> prepared = prepare(f.function, library);
  ASSERT_TRUE(prepared.ok()) << prepared.status().message();
  const std::string carried = "While(_ListEmpty(Const, Const), _ListEmpty(Const, Const):1)";
  EXPECT_EQ(formulaOf(prepared->function, 0),
            "_ListPopBack(" + carried + ", " + carried + ":1, Const):2");
  EXPECT_THAT(prepared->variables, IsEmpty());
}

TEST(DecomposeStacks, RefusesAnArrayThatMayGrow) {
  FunctionBuilder f;
  f.add("TensorArrayV3", {f.constant(0)}, {{"dynamic_size", true}});
  EXPECT_EQ(decomposeStacks(f.function).code(), StatusCode::Unimplemented);
}

}  // namespace
}  // namespace meshwright::tf
