#include "tensorflow/passes/promote_variables.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

using enum CallSite::Kind;

TEST(PromoteVariables, OneReadAndAnotherWrittenAreTwoArgumentsAndOneAliasedResult) {
  FunctionBuilder f;
  const Output sum = f.add("AddV2", {f.read(f.variable("a")), f.read(f.variable("a"))});
  f.write(f.variable("b"), sum);
  Library library;
  const auto variables = promoteVariables(f.function, library);
  ASSERT_TRUE(variables.ok()) << variables.status().message();
  ASSERT_EQ(variables->size(), 2);
  EXPECT_THAT(typesOf(f.function, f.function.arguments), ElementsAre(kFloat, kFloat));
  ASSERT_EQ(f.function.results.size(), 1);
  EXPECT_EQ(formulaOf(f.function, 0), "AddV2(variable, variable)");

  const Attributes& a = f[{f.function.arguments[0]}].attributes;
  const Attributes& b = f[{f.function.arguments[1]}].attributes;
  EXPECT_EQ(a.get<std::string>("tf.resource_name"), "a");
  EXPECT_FALSE(a.contains("tf.aliasing_output"));
  EXPECT_EQ(b.get<std::string>("tf.resource_name"), "b");
  EXPECT_EQ(b.get<int64_t>("tf.aliasing_output", -1), 0);
  EXPECT_TRUE((*variables)[0].isRead);
  EXPECT_FALSE((*variables)[1].isRead);
}

TEST(PromoteVariables, ControlEdgesDecideWhatAReadSees) {
  FunctionBuilder f;
  const Output v = f.argument(kHandle, "v"), x = f.argument();
  const Output late = f.read(v), write = f.write(v, x, "AssignAddVariableOp"), early = f.read(v);
  f.after(late, f.after(write, early));
  f.result(early).result(late);
  Library library;
  ASSERT_TRUE(promoteVariables(f.function, library).ok());
  EXPECT_EQ(formulaOf(f.function, 0), "v");
  EXPECT_EQ(formulaOf(f.function, 1), "AddV2(v, x)");
  EXPECT_EQ(formulaOf(f.function, 2), "AddV2(v, x)");
}

TEST(PromoteVariables, UpdatesThroughAliasesAreNotLost) {
  Library library;
  FunctionBuilder callee("callee"), f;
  const Output a = callee.argument(kHandle, "a"), b = callee.argument(kHandle, "b");
  const Output x = callee.argument();
  callee.write(a, x, "AssignAddVariableOp");
  callee.write(b, x, "AssignSubVariableOp");
  callee.write(callee.variable("v"), x, "AssignAddVariableOp");
  callee.defineIn(library);
  const Output v = f.variable("v");
  f.call(library, {Call, {"callee"}}, {v, v, f.argument()});

  ASSERT_TRUE(promoteVariables(f.function, library).ok());
  const Node& call = nodeWithOp(f.function.body, "PartitionedCall");
  const Function& copy = library.at(call.attributes.get<Callee>("f").name);
  ASSERT_EQ(copy.results.size(), 1);
  EXPECT_EQ(formulaOf(copy, 0), "AddV2(Sub(AddV2(a, x), x), x)");
}

TEST(PromoteVariables, ABranchThatDoesNotWritePassesTheValueOn) {
  Library library;
  FunctionBuilder writing("writing"), idle("idle"), f;
  const Output x = writing.argument();
  writing.write(writing.variable("v"), x);
  writing.defineIn(library);
  idle.argument();
  idle.defineIn(library);
  const Output p = f.argument(kBool, "p");
  f.call(library, {If, {"writing", "idle"}}, {p, f.argument()});

  ASSERT_TRUE(promoteVariables(f.function, library).ok());
  EXPECT_EQ(formulaOf(f.function, 0), "If(p, x, variable)");
  const CallSite site = *callSiteOf(nodeWithOp(f.function.body, "If"), library);
  EXPECT_EQ(formulaOf(library.at(site.callees[0]), 0), "x");
  EXPECT_EQ(formulaOf(library.at(site.callees[1]), 0), "variable");
}

class PromoteLoop : public testing::Test {
 protected:
  Status promote(bool swaps) {
    defineCondition(library, "cond", {kHandle, kHandle});
    FunctionBuilder body("body");
    const Output a = body.argument(kHandle, "a"), b = body.argument(kHandle, "b");
    body.write(a, body.add("Sin", {body.read(a)}));
    body.write(b, body.add("Cos", {body.read(b)}));
    body.result(swaps ? b : a, kHandle).result(swaps ? a : b, kHandle).defineIn(library);
    f.call(library, {While, {"cond", "body"}},
           {f.argument(kHandle, "v"), f.argument(kHandle, "w")});
    return promoteVariables(f.function, library).status();
  }

  Library library;
  FunctionBuilder f;
};

TEST_F(PromoteLoop, CarriesEachChainApart) {
  ASSERT_TRUE(promote(false).ok());
  EXPECT_EQ(formulaOf(f.function, 1), "While(v, w):1");
  const Node& loop = nodeWithOp(f.function.body, "While");
  const Function& body = library.at(loop.attributes.get<Callee>("body").name);
  EXPECT_EQ(formulaOf(body, 0), "Sin(a)");
  EXPECT_EQ(formulaOf(body, 1), "Cos(b)");
}

TEST_F(PromoteLoop, RefusesHandlesThatChangePlaces) {
  EXPECT_THAT(promote(true).message(), HasSubstr("known only at run time"));
}

}  // namespace
}  // namespace meshwright::tf
