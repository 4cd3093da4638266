#include "tensorflow/clustering/deadness.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class Deadness : public ClusteringTest {
 protected:
  bool equal(Output a, Output b) {
    const Result<Frames> frames = findFrames(module.graph);
    const std::vector<Formula> liveness = livenessOf(module.graph, *frames, options.fed);
    return liveness[a.node] == liveness[b.node];
  }

  const Output x = input(), p = input(DataType::Bool), q = input(DataType::Bool);
};

TEST_F(Deadness, Situation6SeparatesTheBranchesOfAConditional) {
  const auto [no, yes] = branch(x, p);
  const Output shared = chain(x, 4);
  const Output left = chain(add("AddV2", {no, shared}), 3),
               right = chain(add("Mul", {yes, shared}), 3);
  merge({left, right});
  mark();
  EXPECT_THAT(sizes(), ElementsAre(4, 4, 4));
  EXPECT_TRUE(apart(left, right));
  EXPECT_THAT(why(shared), HasSubstr("one may be dead"));
}

TEST_F(Deadness, FollowsThePredicateThroughIdentities) {
  const Output copy = add("Identity", {p}, {{"T", DataType::Bool}});
  const Output first = chain(branch(x, p).second, 1), second = chain(branch(x, copy).second, 1);
  EXPECT_TRUE(equal(first, second));
  EXPECT_FALSE(equal(first, chain(branch(x, q).second, 1)));
  EXPECT_FALSE(equal(first, chain(branch(x, p).first, 1)));
  options.fed = {(*this)[copy].name};
  EXPECT_FALSE(equal(first, second));
}

TEST_F(Deadness, CancelsNestedConditionalsAtTheirMerges) {
  const auto [no, yes] = branch(x, p);
  const auto [innerNo, innerYes] = branch(yes, q);
  const Output inner = merge({innerNo, innerYes});
  EXPECT_TRUE(equal(inner, chain(yes, 1)));
  EXPECT_TRUE(equal(merge({no, inner}), x));
  EXPECT_FALSE(equal(merge({no, innerYes}), x));
}

TEST_F(Deadness, CancelsAllBranchesOfACase) {
  const NodeId gate = add("_SwitchN", {x, input(DataType::Int32)}, {{"num_outs", int64_t{3}}}).node;
  EXPECT_TRUE(equal(merge({{gate, 0}, {gate, 1}, {gate, 2}}), x));
  EXPECT_FALSE(equal(merge({{gate, 0}, {gate, 2}}), x));
}

TEST_F(Deadness, TravelsAlongControlEdges) {
  const Output pivot = chain(branch(x, p).second, 1);
  EXPECT_TRUE(equal(after(constant({}, {1}), {pivot}), pivot));
  EXPECT_TRUE(equal(after(add("ControlTrigger"), {pivot}), x));
}

TEST_F(Deadness, TrustsNothingThatIsReceived) { EXPECT_FALSE(equal(add("_Recv"), x)); }

TEST_F(Deadness, EquatesTheVariablesOfALoopInABranch) {
  const Output start = chain(branch(x, p).second, 1);
  const Loop loop = open("loop", {start, start});
  close(loop, {loop.bodyInputs[0], add("Mul", {loop.bodyInputs[1], invariant("loop", start)})});
  EXPECT_TRUE(equal(loop.bodyInputs[0], loop.bodyInputs[1]));
  EXPECT_FALSE(equal(loop.merges[0], loop.bodyInputs[0]));
  EXPECT_TRUE(equal(chain(loop.exits[1], 1), start));
}

TEST_F(Deadness, SeesThroughAnInnerLoop) {
  const Loop outer = open("outer", {x, x}), inner = open("inner", {outer.bodyInputs[1]});
  close(inner, inner.bodyInputs);
  close(outer, {outer.bodyInputs[0], inner.exits[0]});
  EXPECT_TRUE(equal(outer.merges[0], outer.merges[1]));
  EXPECT_TRUE(equal(chain(outer.exits[1], 1), x));
}

TEST_F(Deadness, GivesUpOnALoopWhoseVariableMayDie) {
  const Loop loop = open("loop", {x, x});
  close(loop, {loop.bodyInputs[0], branch(loop.bodyInputs[1], invariant("loop", p)).second});
  EXPECT_FALSE(equal(loop.merges[0], loop.merges[1]));
  EXPECT_FALSE(equal(chain(loop.exits[1], 1), x));
}

TEST(Formulas, NeverEquateWhatIsTooLargeToWorkOut) {
  Formulas formulas;
  const Formula oldest = formulas.symbol();
  Formula many = Formulas::kTrue;
  for (int i = 0; i < 100'000; ++i) many = formulas.both(many, formulas.symbol());
  const Formula all = formulas.both(many, oldest);
  EXPECT_NE(all, many);
  EXPECT_EQ(all, formulas.both(oldest, many));
}

}  // namespace
}  // namespace meshwright::tf
