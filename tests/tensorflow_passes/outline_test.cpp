#include "tensorflow/passes/outline.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

TEST(Outline, CopiesConstantsInAndTakesOtherCapturesAsArguments) {
  FunctionBuilder f;
  const Output captured = f.add("Sin", {f.argument()});
  const Output product = f.after(f.add("Mul", {captured, f.constant(2)}), f.add("NoOp"));
  const Function outlined =
      outline(f.function.body, {{product.node}, {{captured, kFloat}}, {{product, kFloat}}}, "part");
  EXPECT_EQ(formulaOf(outlined, 0), "Mul(argument0, Const)");
  EXPECT_THAT(nodeWithOp(outlined.body, "Mul").controls, IsEmpty());
}

TEST(Outline, MakesNamesValidAndUnique) {
  const Library library{{"loop_body", {}}};
  EXPECT_EQ(uniqueFunctionName(library, "loop/body"), "loop_body_1");
  EXPECT_EQ(uniqueFunctionName(library, "1st"), "f1st");
}

}  // namespace
}  // namespace meshwright::tf
