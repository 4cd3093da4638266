#include "tensorflow/clustering/clone_constants.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class CloneConstants : public ClusteringTest {
 protected:
  /// Whether two consumers of a constant end up with one each.
  bool clones(int64_t elements, const std::string& device = "") {
    const Output shared = constant({elements}, std::vector<int64_t>(elements, 7));
    (*this)[shared].device = device;
    const Output first = add("Neg", {shared}), second = add("Neg", {shared});
    cloneConstants(module.graph, options.fed);
    return (*this)[first].inputs != (*this)[second].inputs;
  }
};

TEST_F(CloneConstants, Situation12ClonesFifteenElementsButNotSixteen) {
  EXPECT_TRUE(clones(15));
  EXPECT_FALSE(clones(16));
}

TEST_F(CloneConstants, LeavesThoseOfOtherDevices) {
  EXPECT_TRUE(clones(1, "/cpu:1"));
  EXPECT_FALSE(clones(1, "/device:GPU:0"));
}

TEST_F(CloneConstants, LeavesOneThatIsFed) {
  options.fed = {"Const_0"};
  EXPECT_FALSE(clones(1));
}

TEST_F(CloneConstants, LeavesAGraphThatUpdatesInPlace) {
  add("InplaceAdd");
  EXPECT_FALSE(clones(1));
}

TEST_F(CloneConstants, MakesOneCopyForEachConsumerWithItsControlEdges) {
  const Output pivot = input(), shared = after(constant({}, {3}), {pivot});
  add("Neg", {shared});
  const Output twice = add("Mul", {shared, shared}), waiting = after(add("NoOp"), {shared});
  cloneConstants(module.graph);
  const Output copy = {named("Const_1/clone")};
  EXPECT_THAT((*this)[twice].inputs, ElementsAre(copy, copy));
  EXPECT_THAT((*this)[waiting].controls, ElementsAre(named("Const_1/clone_1")));
  EXPECT_THAT((*this)[copy].controls, ElementsAre(pivot.node));
  EXPECT_EQ((*this)[copy].attributes, (*this)[shared].attributes);
}

}  // namespace
}  // namespace meshwright::tf
