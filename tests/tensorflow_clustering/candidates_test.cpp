#include "tensorflow/clustering/candidates.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class Candidates : public ClusteringTest {
 protected:
  std::string objectionTo(Output value) {
    return screenCandidates(module, {}, options)[value.node];
  }
};

TEST_F(Candidates, Situation3FuelLimitsTheClusteredNodes) {
  Fuel fuel(8);
  options.fuel = &fuel;
  const Output last = chain(input(), 12);
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(8));
  EXPECT_THAT(why(last), HasSubstr("fuel"));
  cluster();
  EXPECT_THAT(sizes(), IsEmpty());
}

TEST_F(Candidates, Situation11LeavesRandomOpsAndChecksOutside) {
  const Output random = add("RandomUniform", {constant({1}, {4})},
                            {{"dtype", DataType::Float}, {"T", DataType::Int32}});
  const Output check = add("CheckNumerics", {chain(random, 4)});
  chain(check, 4);
  cluster();
  EXPECT_THAT(sizes(), ElementsAre(4, 4));
  EXPECT_THAT(why(random), HasSubstr("unclustered: it draws random numbers"));
  EXPECT_THAT(why(check), HasSubstr("unclustered: it is a check"));
}

TEST_F(Candidates, NeedALoweringAndNumbers) {
  EXPECT_THAT(objectionTo(add("Unheard", {input()})), HasSubstr("no lowering"));
  EXPECT_THAT(objectionTo(add("Identity", {input(DataType::String)}, {{"T", DataType::String}})),
              HasSubstr("string"));
  EXPECT_THAT(objectionTo(add("Size", {input(DataType::String)}, {{"T", DataType::String}})),
              HasSubstr("string"));
}

TEST_F(Candidates, ObeyTheUser) {
  const Output sine = chain(input(), 1), cosine = add("Cos", {sine});
  EXPECT_THAT(objectionTo(add("Sin", {cosine}, {{"_XlaCompile", false}})),
              HasSubstr("_XlaCompile"));
  options = {.deniedOps = {"Cos"}};
  EXPECT_EQ(objectionTo(sine), "");
  EXPECT_THAT(objectionTo(cosine), HasSubstr("deny list"));
  options = {.allowedOps = {"Cos"}};
  EXPECT_THAT(objectionTo(sine), HasSubstr("allow list"));
  EXPECT_EQ(objectionTo(cosine), "");
  options = {.policy = Policy::Elementwise};
  EXPECT_EQ(objectionTo(sine), "");
  EXPECT_THAT(objectionTo(add("MatMul", {sine, sine})), HasSubstr("'elementwise'"));
  options = {.cpuOnly = true};
  (*this)[sine].device = "/device:GPU:0";
  EXPECT_THAT(objectionTo(sine), HasSubstr("GPU"));
}

TEST_F(Candidates, AnswerForTheirCallees) {
  GraphBuilder inner, outer, strings;
  inner.define(module.library, "inner", {inner.chain(inner.argument(), 1)});
  outer.define(module.library, "outer", {outer.call("inner", {outer.argument()})});
  strings.define(module.library, "strings", {strings.throughStrings(strings.argument())});
  const Output nested = call("outer", {input()});
  EXPECT_EQ(objectionTo(nested), "");
  EXPECT_THAT(objectionTo(call("strings", {input()})), HasSubstr("AsString"));
  options.deniedOps = {"Sin"};
  EXPECT_THAT(objectionTo(nested), HasSubstr("'inner', Sin is on the deny list"));
}

TEST_F(Candidates, ExcludeAReadThatDecidesAShape) {
  const Output sizes = read(variable()), shaped = read(variable());
  add("Reshape",
      {input(), add("Cast", {sizes}, {{"SrcT", DataType::Float}, {"DstT", DataType::Int32}})});
  add("Reshape", {input(), add("Shape", {shaped})});
  EXPECT_THAT(objectionTo(sizes), HasSubstr("needed at compile time"));
  EXPECT_EQ(objectionTo(shaped), "");
}

TEST_F(Candidates, IncludeWhatFeedsACallThatAlsoYieldsAShape) {
  GraphBuilder callee;
  const Output weights = callee.argument(), shape = callee.argument();
  callee.define(module.library, "f", {shape, callee.chain(weights, 1)});
  const Output value = read(variable());
  add("Reshape", {input(), call("f", {value, input()})});
  EXPECT_EQ(objectionTo(value), "");
}

TEST_F(Candidates, ExcludeTheIdentityThatStartsALoopsConstants) {
  const Loop loop = open("loop", {input(), input()});
  after(constant({}, {1}), {loop.bodyInputs[0]});
  close(loop, loop.bodyInputs);
  EXPECT_THAT(objectionTo(loop.bodyInputs[0]), HasSubstr("constants of a loop"));
  EXPECT_EQ(objectionTo(loop.bodyInputs[1]), "");
}

TEST_F(Candidates, ExcludeAnIdentityOfAReference) {
  const Output reference = add("VariableV2", {}, {{"dtype", DataType::Float}});
  EXPECT_THAT(objectionTo(add("Identity", {reference})), HasSubstr("reference"));
}

TEST_F(Candidates, ExcludeWhatIsFedOrWouldNotRun) {
  const Output shared = chain(input(), 1), cutOff = chain(shared, 1), fed = chain(cutOff, 1);
  const Output result = add("AddV2", {shared, fed}), update = write(variable(), shared);
  options.fed = {(*this)[fed].name};
  EXPECT_THAT(objectionTo(fed), HasSubstr("fed"));
  EXPECT_THAT(objectionTo(cutOff), HasSubstr("nothing that is run needs it"));
  EXPECT_EQ(objectionTo(update), "");
  options.fetched = {(*this)[result].name};
  options.targets.emplace();
  EXPECT_EQ(objectionTo(shared), "");
  EXPECT_THAT(objectionTo(update), HasSubstr("nothing that is run needs it"));
}

}  // namespace
}  // namespace meshwright::tf
