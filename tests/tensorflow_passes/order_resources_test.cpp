#include "tensorflow/passes/order_resources.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

Result<std::vector<ResourceChain>> ordered(Function& function) {
  const Library library;
  return orderResources(function, ResourceAliases(library).analyze(function));
}

TEST(OrderResources, ALoopWithTwoVariablesHasTwoChainsUntilAnEffectIsUnknown) {
  FunctionBuilder body;
  const Output a = body.argument(kHandle), b = body.argument(kHandle), x = body.argument();
  const Output first = body.write(a, x, "AssignAddVariableOp");
  const Output other = body.write(b, x, "AssignAddVariableOp");
  const Output second = body.write(a, x, "AssignSubVariableOp");
  body.result(a, kHandle).result(b, kHandle).result(x);

  Function known = body.function;
  const auto chains = ordered(known);
  ASSERT_EQ(chains->size(), 2);
  EXPECT_THAT((*chains)[0].nodes, ElementsAre(first.node, second.node));
  EXPECT_THAT((*chains)[1].nodes, ElementsAre(other.node));
  EXPECT_THAT(known.body.nodes[second.node].controls, ElementsAre(first.node));
  EXPECT_THAT(known.body.nodes[other.node].controls, IsEmpty());

  body.add("DestroyResourceOp", {b});
  EXPECT_THAT(ordered(body.function).status().message(), HasSubstr("'DestroyResourceOp'"));
  for (const Node& node : body.function.body.nodes) EXPECT_THAT(node.controls, IsEmpty());
}

TEST(OrderResources, ResourcesThatOneOpTouchesShareAChain) {
  FunctionBuilder f;
  const Output a = f.argument(kHandle), b = f.argument(kHandle), x = f.argument();
  f.read(a);
  f.read(b);
  EXPECT_EQ(ordered(f.function)->size(), 2);
  f.add("ResourceApplyMomentum", {a, b, x, x, x});
  EXPECT_EQ(ordered(f.function)->size(), 1);
}

TEST(OrderResources, AnUnorderedReadGoesFirst) {
  FunctionBuilder f;
  const Output v = f.argument(kHandle), write = f.write(v, f.argument());
  const Output late = f.after(f.read(v), write), early = f.read(f.add("Identity", {v}));
  EXPECT_THAT(ordered(f.function)->front().nodes, ElementsAre(early.node, write.node, late.node));
}

TEST(OrderResources, TheCopiesOfAPackedVariableProceedIndependently) {
  FunctionBuilder f;
  const Output v = f.argument(kHandle), x = f.argument();
  f[f.write(v, x)].device = "/CPU:0";
  f[f.write(v, x)].device = "/CPU:1";
  Function plain = f.function;
  EXPECT_EQ(ordered(plain)->size(), 1);
  f[v].attributes["_composite_device"] = std::string("/COMPOSITE:0");
  EXPECT_EQ(ordered(f.function)->size(), 2);
  f.read(v);
  EXPECT_EQ(ordered(f.function)->size(), 1);
}

}  // namespace
}  // namespace meshwright::tf
