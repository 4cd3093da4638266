#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class Decluster : public ClusteringTest {
 protected:
  Output onIntegers(const std::string& op, const std::vector<Output>& inputs) {
    return add(op, inputs, {{"T", DataType::Int32}, {"N", std::ssize(inputs)}});
  }
  Output toFloat(Output value) {
    return add("Cast", {value}, {{"SrcT", DataType::Int32}, {"DstT", DataType::Float}});
  }
  void placeAll(const std::string& device) {
    for (Node& node : module.graph.nodes) node.device = device;
  }

  const Output i = input(DataType::Int32), j = input(DataType::Int32);
};

TEST_F(Decluster, Situation13EvictsTheSubThatMakesAShape) {
  const Output negated = onIntegers("Neg", {j}), difference = onIntegers("Sub", {i, negated});
  const Output shape = onIntegers("Pack", {difference, constant({}, {-1})});
  const Output reshaped = add("Reshape", {chain(input(), 4), shape});
  cluster();
  EXPECT_TRUE(isOutside(negated));
  EXPECT_THAT(why(difference), HasSubstr("evicted: it computes a compile-time value"));
  EXPECT_TRUE(together(shape, reshaped));
}

TEST_F(Decluster, KeepsAShapeThatIsComputedFromTheCluster) {
  const Output value = chain(input(), 4), shape = add("Shape", {value});
  const Output reshaped = add("Reshape", {value, onIntegers("Sub", {shape, i})});
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(7));
  EXPECT_TRUE(together(shape, reshaped));
}

TEST_F(Decluster, Situation14EvictsTheSizeOfAnInput) {
  const Output size = add("Size", {input()});
  chain(toFloat(size), 4);
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(5));
  EXPECT_THAT(why(size), HasSubstr("evicted: it reads only the shape"));
}

TEST_F(Decluster, DuplicatesWhatAGpuKeepsInHostMemory) {
  const Output negated = onIntegers("Neg", {i}), sum = onIntegers("AddV2", {negated, j});
  const Output end = chain(toFloat(sum), 4), outside = add("Unheard", {sum});
  placeAll("/device:GPU:0");
  cluster();
  EXPECT_TRUE(together(negated, end) && together(sum, end));
  const Output copy = (*this)[outside].inputs[0];
  EXPECT_EQ((*this)[copy].name, (*this)[sum].name + "/declustered");
  EXPECT_EQ((*this)[(*this)[copy].inputs[0]].name, (*this)[negated].name + "/declustered");
  EXPECT_TRUE(isOutside(copy));
}

TEST_F(Decluster, DuplicatesNothingOnACpu) {
  const Output sum = onIntegers("AddV2", {i, j}), outside = add("Unheard", {sum});
  chain(toFloat(sum), 4);
  cluster();
  EXPECT_THAT((*this)[outside].inputs, ElementsAre(sum));
}

}  // namespace
}  // namespace meshwright::tf
