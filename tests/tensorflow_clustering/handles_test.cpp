#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class HandlesInClusters : public ClusteringTest {
 protected:
  Output listOf(Output tensor) {
    return add("TensorListFromTensor", {tensor, constant({0}, {})}, types_);
  }
  Output stack(Output list) { return add("TensorListStack", {list, constant({0}, {})}, types_); }

 private:
  const Attributes types_ = {{"element_dtype", DataType::Float}, {"shape_type", DataType::Int32}};
};

TEST_F(HandlesInClusters, TakeAListsWholeLife) {
  const Output list = listOf(chain(input(), 4)), stacked = stack(list);
  cluster();
  EXPECT_TRUE(together(list, stacked));
}

TEST_F(HandlesInClusters, LeaveAListThatTensorFlowUses) {
  const Output list = listOf(chain(input(), 4)), stacked = stack(list);
  chain(stacked, 4);
  add("Unheard", {list});
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(4, 4));
  EXPECT_THAT(why(stacked), HasSubstr("a list would cross"));
}

TEST_F(HandlesInClusters, LeaveAListThatIsFetched) {
  const Output list = listOf(chain(input(), 4));
  options.fetched = {(*this)[list].name};
  cluster();
  EXPECT_THAT(why(list), HasSubstr("to the caller"));
}

TEST_F(HandlesInClusters, LeaveAListThatWouldJoinTwoClusters) {
  const Output early = chain(input(), 4), list = listOf(early);
  const Output stacked = after(stack(list), {throughStrings(stack(list))});
  const Output late = chain(stacked, 4);
  cluster();
  EXPECT_TRUE(isOutside(list) && isOutside(stacked));
  EXPECT_TRUE(apart(early, late));
}

TEST_F(HandlesInClusters, LetNoResourceLeave) {
  const Attributes resource = {{"T", DataType::Resource}};
  const Output first = add("Identity", {variable()}, resource),
               second = add("Identity", {first}, resource);
  chain(read(second), 4);
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(7));
  add("Unheard", {second});
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(5));
  EXPECT_THAT(why(first), HasSubstr("a resource would cross"));
}

}  // namespace
}  // namespace meshwright::tf
