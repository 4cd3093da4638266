#include "tensorflow/clustering/inline_calls.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class InlineCalls : public ClusteringTest {
 protected:
  const Node& node(std::string_view name) { return module.graph.nodes[named(name)]; }
  auto count(std::string_view op) { return std::ranges::count(module.graph.nodes, op, &Node::op); }

  GraphBuilder inner, outer;
};

TEST_F(InlineCalls, ExpandsNestedCalls) {
  inner.define(module.library, "inner", {inner.chain(inner.argument(), 2)});
  outer.define(module.library, "outer",
               {outer.call("inner", {outer.call("inner", {outer.argument()})})});
  add("Cos", {call("outer", {input()})});
  ASSERT_TRUE(inlineCalls(module).ok());
  EXPECT_THAT(node("StatefulPartitionedCall_1/StatefulPartitionedCall_1/Sin_1").inputs,
              ElementsAre(Output{named("Placeholder_0")}));
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(8));
  EXPECT_EQ(module.graph.nodes.size(), 9);
}

TEST_F(InlineCalls, KeepsEffectsInOrder) {
  const Output handle = inner.argument(DataType::Resource), value = inner.argument();
  const Output update = inner.write(handle, value);
  inner.define(module.library, "set", {value});
  module.library["set"].controlResults = {update.node};
  const Output v = variable(), x = input();
  after(call("set", {v, x}), {call("set", {v, x})});
  ASSERT_TRUE(inlineCalls(module).ok());
  EXPECT_EQ(count("AssignVariableOp"), 2);
  options.minimumSize = 1;
  cluster();
  EXPECT_EQ(sizes().size(), 1);
}

TEST_F(InlineCalls, KeepsConstantsInTheirLoop) {
  const Output x = inner.argument();
  inner.define(module.library, "f", {inner.add("AddV2", {x, inner.constant({}, {1})})});
  const Loop loop = open("loop", {input()});
  close(loop, {call("f", {loop.bodyInputs[0]})});
  ASSERT_TRUE(inlineCalls(module).ok());
  EXPECT_EQ(count("AddV2"), 1);
  EXPECT_NO_THROW(cluster());
}

TEST_F(InlineCalls, StopsAtRecursionAndAtNoInline) {
  inner.define(module.library, "again", {inner.call("again", {inner.chain(inner.argument(), 1)})});
  outer.define(module.library, "whole", {outer.add("Cos", {outer.argument()})});
  module.library["whole"].attributes["_noinline"] = true;
  add("Neg", {call("whole", {call("again", {input()})})});
  ASSERT_TRUE(inlineCalls(module).ok());
  EXPECT_EQ(count("StatefulPartitionedCall"), 2);
  EXPECT_EQ(count("Sin"), 1);
  EXPECT_EQ(count("Cos"), 0);
}

}  // namespace
}  // namespace meshwright::tf
