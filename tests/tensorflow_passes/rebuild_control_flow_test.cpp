#include "tensorflow/passes/rebuild_control_flow.h"

#include <random>

#include "tensorflow/passes/prepare.h"
#include "tensorflow/passes/verify_calls.h"
#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

class RebuildControlFlow : public testing::Test, public FunctionBuilder {
 protected:
  Output enter(Output value, bool isConstant) {
    return add("Enter", {value},
               {{"frame_name", std::string("loop")}, {"is_constant", isConstant}});
  }

  /// Runs `step` on `start` while that is below a constant.
  Output loop(Output start, const std::function<Output(Output)>& step) {
    const Output merged = add("Merge", {enter(start, false)});
    const Output goesOn = add("LoopCond", {add("Less", {merged, enter(constant(9), true)})});
    const auto [leaving, staying] = branch(merged, goesOn);
    const Output next = add("NextIteration", {step(staying)});
    (*this)[merged].inputs.push_back(next);
    return add("Exit", {leaving});
  }

  std::pair<Output, Output> branch(Output value, Output predicate) {
    const NodeId id = add("Switch", {value, predicate}).node;
    return {{id, 0}, {id, 1}};
  }

  RebuildReport rebuild(const RebuildOptions& options = {}) {
    graph = function.body;
    return rebuildControlFlow(graph, library, options);
  }

  const Function& callee(const Graph& within, std::string_view op, std::string_view attribute) {
    return library.at(nodeWithOp(within, op).attributes.get<Callee>(attribute).name);
  }

  Graph graph;
  Library library;
};

TEST_F(RebuildControlFlow, ALoopTakesWhatItCapturesAndPassesItThrough) {
  const Output x = argument(), y = argument(kFloat, "y");
  result(loop(x, [&](Output value) { return add("Mul", {value, enter(y, true)}); }));
  EXPECT_EQ(rebuildControlFlow(function, library).loops, 1);
  EXPECT_EQ(formulaOf(function, 0), "StatelessWhile(x, y)");
  EXPECT_THAT(opsOf(function.body), ElementsAre("Identity", "StatelessWhile"));
  const Function& body = callee(function.body, "StatelessWhile", "body");
  EXPECT_EQ(formulaOf(body, 0), "Mul(argument0, argument1)");
  EXPECT_EQ(formulaOf(body, 1), "argument1");
  EXPECT_EQ(formulaOf(callee(function.body, "StatelessWhile", "cond"), 0),
            "Less(argument0, Const)");
  EXPECT_TRUE(verifyCalls(function, library).ok());
}

TEST_F(RebuildControlFlow, AConditionalInALoop) {
  loop(argument(), [&](Output value) {
    const auto [no, yes] = branch(value, add("IsNan", {value}));
    return add("Merge", {add("Sin", {yes}), no});
  });
  const RebuildReport report = rebuild();
  EXPECT_EQ(std::pair(report.loops, report.conditionals), std::pair(1, 1));
  const Graph& body = callee(graph, "StatelessWhile", "body").body;
  EXPECT_EQ(formulaOf(callee(body, "StatelessIf", "then_branch"), 0), "Sin(argument0)");
  EXPECT_EQ(formulaOf(callee(body, "StatelessIf", "else_branch"), 0), "argument0");
}

TEST_F(RebuildControlFlow, ConditionalsThatShareWorkAndFeedEachOtherStayApart) {
  const Output x = argument(), p = argument(kBool, "p");
  const auto [no, yes] = branch(x, p);
  const Output shared = add("Sin", {yes});
  const auto [laterNo, laterYes] = branch(add("Exp", {add("Merge", {shared, no})}), p);
  result(add("Merge", {add("Mul", {laterYes, shared}), laterNo}));
  EXPECT_EQ(rebuildControlFlow(function, library).conditionals, 2);
  EXPECT_EQ(formulaOf(function, 0), "StatelessIf(p, x, Exp(StatelessIf(p, x)))");
}

TEST_F(RebuildControlFlow, WhatIsNotAdmittedStaysUnchanged) {
  loop(argument(), [&](Output value) { return add("Sin", {value}); });
  const auto admits = [](const Graph& g, NodeId id, const Library&) {
    return g.nodes[id].op != "Sin";
  };
  EXPECT_THAT(rebuild({.admits = admits}).refusals, ElementsAre(HasSubstr("'Sin'")));
  EXPECT_EQ(opsOf(graph), opsOf(function.body));
  EXPECT_THAT(rebuild({.preserved = {"Sin"}}).refusals, ElementsAre(HasSubstr("fetched")));
  EXPECT_THAT(library, IsEmpty());
}

TEST_F(RebuildControlFlow, StateThatEscapesItsBranchIsNotCopied) {
  const Output x = argument();
  const auto [no, yes] = branch(x, argument(kBool));
  const Output random = add("RandomUniform", {yes});
  add("Merge", {random, no});
  add("PrintV2", {random});
  EXPECT_THAT(rebuild().refusals, ElementsAre(HasSubstr("it has state")));
  EXPECT_EQ(opsOf(graph), opsOf(function.body));
}

TEST_F(RebuildControlFlow, AMergeOfUnrelatedBranchesStays) {
  const Output x = argument(), p = argument(kBool), q = argument(kBool);
  result(add("Merge", {branch(x, p).first, branch(x, q).second}));
  EXPECT_EQ(rebuild().conditionals, 0);
  EXPECT_EQ(prepare(function, library).status().code(), StatusCode::Unimplemented);
}

TEST_F(RebuildControlFlow, DamagedGraphsGiveErrorsOrValidFunctions) {
  const Output x = argument(), v = argument(kHandle);
  const Output handle = enter(v, true);
  (*this)[handle].attributes["T"] = kHandle;
  result(loop(x, [&](Output value) {
    const auto [no, yes] = branch(value, add("IsNan", {value}));
    const Output written = add("AssignAddVariableOp", {handle, yes}, {{"dtype", kFloat}});
    return add("Merge", {after(add("Sin", {yes}), written), no});
  }));
  ASSERT_TRUE(prepare(function, library).ok());
  const std::vector<std::string> ops = {"Switch",   "Merge",         "Enter",    "Exit",
                                        "LoopCond", "NextIteration", "Identity", "_SwitchN",
                                        "StackV2",  "Const"};
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    Function damaged = function;
    std::vector<Node>& nodes = damaged.body.nodes;
    for (int edit = 0; edit <= trial % 3; ++edit) {
      Node& node = nodes[2 + random() % (nodes.size() - 3)];
      const Output other{static_cast<NodeId>(random() % nodes.size()),
                         static_cast<int>(random() % 2)};
      const unsigned kind = random() % 4;
      if (kind == 0) node.op = ops[random() % ops.size()];
      if (kind == 1) node.controls.push_back(other.node);
      if (kind >= 2 && !node.inputs.empty()) node.inputs.pop_back();
      if (kind == 3) node.inputs.push_back(other);
    }
    if (!checkAcyclic(damaged.body).ok()) continue;
    const Result<Prepared> prepared = prepare(damaged, library);
    refused += prepared.ok() ? 0 : 1;
    if (prepared.ok()) ASSERT_TRUE(checkAcyclic(prepared->function.body).ok()) << trial;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace meshwright::tf
