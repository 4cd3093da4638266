#include "tensorflow/clustering/resource_order.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class OrderOfResources : public ClusteringTest {
 protected:
  OrderOfResources() { options.minimumSize = 1; }

  Output increment(Output handle) {
    return add("AssignAddVariableOp", {handle, input()}, {{"dtype", DataType::Float}});
  }

  const Output v = variable(), w = variable();
};

TEST_F(OrderOfResources, Situation8ReadThenWriteIsOneCluster) {
  options.minimumSize = 4;
  write(v, chain(read(v), 8));
  mark();
  EXPECT_THAT(sizes(), ElementsAre(10));
}

TEST_F(OrderOfResources, Situation8WriteThenReadIsTwo) {
  options.minimumSize = 4;
  const Output written = write(v, chain(input(), 4)), value = after(read(v), {written});
  chain(value, 4);
  mark();
  EXPECT_THAT(sizes(), ElementsAre(5, 5));
  EXPECT_THAT(why(value), HasSubstr("read after one is written"));
}

TEST_F(OrderOfResources, HoldsForDifferentVariablesAndLongPaths) {
  const Output written = write(v, input());
  const Output value = after(read(w), {chain(after(chain(input(), 1), {written}), 3)});
  mark();
  EXPECT_TRUE(apart(written, value));
}

TEST_F(OrderOfResources, LetsAPureWriteFollowAnything) {
  const Output first = increment(v), second = after(write(v, input()), {first});
  const Output third = after(increment(v), {second});
  mark();
  EXPECT_TRUE(apart(second, third));
  EXPECT_TRUE(together(first, second));
}

TEST_F(OrderOfResources, IgnoresOpsThatNoPathJoins) {
  const Output shared = chain(input(), 1), written = write(v, shared), value = read(w);
  add("AddV2", {shared, value});
  mark();
  EXPECT_TRUE(together(written, value));
}

TEST_F(OrderOfResources, CountsACallAsReadingAndWriting) {
  GraphBuilder callee;
  callee.define(module.library, "f", {callee.chain(callee.argument(), 1)});
  const Output value = read(v), first = call("f", {value}), second = call("f", {first});
  mark();
  EXPECT_TRUE(together(value, first));
  EXPECT_TRUE(apart(first, second));
}

}  // namespace
}  // namespace meshwright::tf
