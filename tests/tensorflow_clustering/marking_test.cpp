#include "tensorflow/clustering/marking.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

using Marking = ClusteringTest;

TEST_F(Marking, Situation4SplitsAroundAStringDetour) {
  const Output early = chain(input(), 4), late = add("AddV2", {early, throughStrings(early)});
  chain(late, 3);
  mark();
  EXPECT_THAT(sizes(), ElementsAre(4, 4));
  EXPECT_THAT(why(late), testing::ContainsRegex("a cycle through '(AsString|StringToNumber)"));
}

TEST_F(Marking, Situation5PutsSizeWithItsProducer) {
  const Output large = chain(input(), 4), size = add("Size", {large});
  const Output count = add("Cast", {size}, {{"SrcT", DataType::Int32}, {"DstT", DataType::Float}});
  const Output late = chain(add("Mul", {count, throughStrings(large)}), 3);
  cluster();
  EXPECT_TRUE(together(size, large));
  EXPECT_TRUE(apart(size, late));
}

TEST_F(Marking, Situation7CrossesNoFrame) {
  const Output before = chain(input(), 4);
  const Loop loop = open("loop", {before});
  const Output inside = chain(add("Mul", {loop.bodyInputs[0], invariant("loop", before)}), 3);
  close(loop, {inside});
  const Output afterwards = chain(add("AddV2", {loop.exits[0], before}), 3);
  mark();
  EXPECT_THAT(sizes(), ElementsAre(4, 5, 4));
  EXPECT_TRUE(apart(before, inside) && apart(inside, afterwards) && apart(before, afterwards));
  EXPECT_THAT(why(before), HasSubstr("a loop lies between them"));
}

TEST_F(Marking, SeesThatALoopJoinsAllItsVariables) {
  const Output start = chain(input(), 4);
  const Loop loop = open("loop", {input(), start});
  close(loop, {loop.bodyInputs[1], loop.bodyInputs[0]});
  const Output afterwards = chain(add("AddV2", {loop.exits[0], start}), 3);
  mark();
  EXPECT_TRUE(apart(start, afterwards));
}

TEST_F(Marking, LeavesATerminalNoOpToTheLastSweep) {
  const Output early = chain(input(), 4), late = chain(throughStrings(early), 4);
  const Output side = chain(early, 1);
  after(add("NoOp"), {side, late});
  mark();
  EXPECT_TRUE(together(side, early));
}

TEST_F(Marking, LeavesTheUsersOfACounterToTheLastSweep) {
  const Output early = chain(input(), 4);
  const Output step =
      after(add("AssignAddVariableOp", {variable(), constant({}, {1}, DataType::Int64)},
                {{"dtype", DataType::Int64}}),
            {early});
  chain(after(chain(throughStrings(early), 1), {step}), 3);
  mark();
  EXPECT_TRUE(together(step, early));
}

TEST_F(Marking, RefusesALoopThatFeedsItself) {
  const Loop loop = open("loop", {input()});
  close(loop, loop.bodyInputs);
  invariant("loop", loop.exits[0]);
  EXPECT_THAT(markClusters(module, {}, {}).status().message(), HasSubstr("its own result"));
}

}  // namespace
}  // namespace meshwright::tf
