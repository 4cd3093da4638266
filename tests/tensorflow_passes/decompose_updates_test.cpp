#include "tensorflow/passes/decompose_updates.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

TEST(DecomposeUpdates, AnOptimiserReadsComputesAndWritesInItsPlace) {
  FunctionBuilder f;
  const Output a = f.argument(kHandle), b = f.argument(kHandle), x = f.argument();
  const Output before = f.add("NoOp");
  const Output update = f.after(f.add("ResourceApplyMomentum", {a, b, x, x, x}), before);
  ASSERT_TRUE(decomposeUpdates(f.function).ok());
  const Graph& graph = f.function.body;
  EXPECT_THAT(opsOf(graph), ElementsAre("NoOp", "NoOp", "ReadVariableOp", "ReadVariableOp",
                                        "_ApplyMomentum", "AssignVariableOp", "AssignVariableOp"));
  EXPECT_THAT(nodeWithOp(graph, "ReadVariableOp").controls, ElementsAre(before.node));
  EXPECT_EQ(graph.nodes.back().inputs[0], b);
  EXPECT_EQ(graph.nodes.back().inputs[1].index, 1);
  EXPECT_THAT(f[update].controls, Contains(graph.nodes.size() - 1));
}

TEST(DecomposeUpdates, RefusesAnOpWithoutItsHandles) {
  FunctionBuilder f;
  f.add("ResourceApplyAdam", {f.argument(kHandle)});
  EXPECT_THAT(decomposeUpdates(f.function).message(), HasSubstr("too few inputs"));
}

}  // namespace
}  // namespace meshwright::tf
