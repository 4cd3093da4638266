#include "tensorflow/clustering/encapsulate.h"
#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class Dynamism : public ClusteringTest {
 protected:
  Output slice(const std::vector<int64_t>& size) {
    return add("Slice", {chain(input(), 4), begin, constant({2}, size)},
               {{"Index", DataType::Int32}});
  }

  /// The values that the only cluster is compiled for.
  std::vector<Output> specialisations() {
    cluster();
    const Cluster only = outlineClusters(module, assignment, {})->at(0);
    std::vector<Output> values(only.constantCount);
    for (int i = 0; i < only.constantCount; ++i) values[i] = only.inputs[i].output;
    return values;
  }

  const Output begin = input(DataType::Int32);
};

TEST_F(Dynamism, Situation15CompilesAMovingSliceOfFixedSizeOnce) {
  const Output moving = slice({2, 3});
  EXPECT_THAT(specialisations(), IsEmpty());
  EXPECT_FALSE(isOutside(moving));
}

TEST_F(Dynamism, SpecialisesOnlyOnTheDimensionsThatReachTheEnd) {
  slice({2, -1});
  const std::vector<Output> values = specialisations();
  ASSERT_EQ(values.size(), 1);
  const Node product = (*this)[values[0]];
  EXPECT_EQ(product.op, "Mul");
  EXPECT_EQ(product.inputs[0], begin);
  EXPECT_THAT(*(*this)[product.inputs[1]].attributes.get<Tensor>("value").integers(),
              ElementsAre(0, 1));
}

TEST_F(Dynamism, YieldsToTheMaximumSize) {
  options.maximumSize = 8;
  slice({2, -1});
  EXPECT_THAT(specialisations(), ElementsAre(begin));
  EXPECT_THAT(sizes(), ElementsAre(6));
}

}  // namespace
}  // namespace meshwright::tf
