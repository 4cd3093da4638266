#include "tensorflow/clustering/size_limits.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

using SizeLimits = ClusteringTest;

TEST_F(SizeLimits, Situation1NeedsFourNodes) {
  const Output three = chain(input(), 3);
  chain(input(), 4);
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(4));
  EXPECT_THAT(why(three), HasSubstr("too small, with 3 of the minimum of 4"));
}

TEST_F(SizeLimits, Situation2StaysWithinTheMaximum) {
  options.maximumSize = 5;
  chain(input(), 12);
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(5, 5));
  EXPECT_THAT(why({8}), HasSubstr("exceed the maximum size"));
}

TEST_F(SizeLimits, CountConstantsAndIdentitiesOnlyTowardsTheMaximum) {
  chain(add("Identity", {constant({}, {1})}), 3);
  mark();
  EXPECT_THAT(sizes(), IsEmpty());
  options = {.minimumSize = 3, .maximumSize = 4};
  mark();
  EXPECT_THAT(sizes(), ElementsAre(4));
}

TEST_F(SizeLimits, ExemptControlFlowAndRequests) {
  const Output requested = add("Sin", {}, {{"_XlaCompile", true}}), plain = add("Sin");
  const Output loop = add("While", {}, {{"cond", Callee{"c"}}, {"body", Callee{"b"}}});
  assignment = Assignment(3);
  assignment.clusterOf = {2, 0, 1};
  keepWorthwhileClusters(module, 4, assignment);
  EXPECT_THAT(assignment.clusterOf, ElementsAre(0, Assignment::kOutside, 1));
  EXPECT_THAT(why(requested), HasSubstr("it was requested"));
  EXPECT_THAT(why(plain), HasSubstr("too small"));
  EXPECT_THAT(why(loop), HasSubstr("it holds control flow"));
}

}  // namespace
}  // namespace meshwright::tf
