#include "tensorflow/clustering/scoping.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

using Scoping = ClusteringTest;

TEST_F(Scoping, Situation9KeepsPipelineStagesApart) {
  const std::vector<DataType> floats = {DataType::Float};
  const Output staged = chain(input(), 4);
  add("Stage", {staged}, {{"dtypes", floats}});
  const Output unstaged =
      chain(add("AddV2", {staged, add("Unstage", {}, {{"dtypes", floats}})}), 3);
  mark();
  EXPECT_TRUE(apart(staged, unstaged));
  EXPECT_THAT(why(staged), HasSubstr("different scopes"));
}

TEST_F(Scoping, AccumulatesLabels) {
  const Output both = chain(input(), 1), alsoBoth = chain(both, 1);
  const Output left = chain(alsoBoth, 1), right = chain(alsoBoth, 1), neither = chain(right, 1);
  add("Stage", {left});
  add("Stage", {right});
  const std::vector<Scope> scopes = pipelineScopes(module.graph);
  EXPECT_EQ(scopes[both.node], scopes[alsoBoth.node]);
  EXPECT_EQ(scopes[neither.node], kNoScope);
  EXPECT_EQ(std::set({scopes[both.node], scopes[left.node], scopes[right.node], kNoScope}).size(),
            4);
}

TEST_F(Scoping, IgnoresBackEdges) {
  const Loop loop = open("loop", {input()});
  const Output step =
      add("AddV2", {loop.bodyInputs[0], after(add("Unstage"), {loop.bodyInputs[0]})});
  close(loop, {step});
  const std::vector<Scope> scopes = pipelineScopes(module.graph);
  EXPECT_NE(scopes[step.node], kNoScope);
  EXPECT_EQ(scopes[loop.merges[0].node], kNoScope);
}

TEST_F(Scoping, HonoursTheUsersScopesOnlyOnRequestAndPassesThemOn) {
  const Output first =
      add("Sin", {input()}, {{"_XlaCompile", true}, {"_XlaScope", std::string("a")}});
  const Output middle = add("Sin", {first}, {{"_XlaCompile", true}});
  const Output last =
      add("Sin", {middle}, {{"_XlaCompile", true}, {"_XlaScope", std::string("b")}});
  const Output unasked = add("Sin", {last});
  mark();
  EXPECT_THAT(sizes(), ElementsAre(4));
  options.requestedOnly = true;
  mark();
  EXPECT_TRUE(together(middle, last));
  EXPECT_TRUE(apart(first, middle));
  EXPECT_THAT(why(unasked), HasSubstr("lacks _XlaCompile=true"));
}

}  // namespace
}  // namespace meshwright::tf
