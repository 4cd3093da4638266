#include "tensorflow/graph/editing.h"

#include <gmock/gmock.h>

#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

TEST(Editing, ListsUsesWithTheirSlots) {
  const Graph graph = {{{"a"}, {"b", "Add", {{0, 1}, {0, 0}}}, {"c", "NoOp", {}, {0}}}};
  const Users users(graph);
  EXPECT_THAT(users.of(0),
              ElementsAre(Use{1, 0, 1}, Use{1, 1, 0}, Use{2, Use::kControl, Use::kControl}));
  EXPECT_TRUE(users.of(2).empty());
}

TEST(Editing, OrdersALoopWithoutItsBackEdge) {
  Graph graph = {{{"next", "NextIteration", {{1}}}, {"merge", "Merge", {{2}, {0}}}, {"enter"}}};
  EXPECT_THAT(postOrder(graph), ElementsAre(2, 1, 0));
  EXPECT_TRUE(checkAcyclic(graph).ok());
  graph.nodes[0].op = "Identity";
  EXPECT_THAT(checkAcyclic(graph).message(), HasSubstr("'next' depends on itself"));
}

TEST(Editing, WalksAChainTooLongForRecursion) {
  constexpr int kLength = 300'000;
  Graph graph;
  for (int i = 1; i < kLength; ++i) graph.add({.inputs = {{i}}});
  graph.add({});
  EXPECT_EQ(postOrder(graph).front(), kLength - 1);
  const NodeId root = 5;
  EXPECT_EQ(prune(graph, {&root, 1})[root], 0);
  EXPECT_EQ(graph.nodes.size(), kLength - root);
}

TEST(Editing, RenumbersAFunction) {
  Function function;
  const NodeId unused = addArgument(function, "unused", DataType::Float);
  const NodeId x = addArgument(function, "x", DataType::Float);
  function.body.add({"dead", "Neg", {{x}}});
  function.controlResults = {function.body.add({"effect", "NoOp", {}, {unused}})};
  addResult(function, "y", DataType::Float, {x});
  EXPECT_THAT(prune(function), ElementsAre(0, 1, kNoNode, 2, 3));
  removeNodes(function, {true});
  EXPECT_THAT(function.arguments, ElementsAre(0));
  EXPECT_EQ(function.body.nodes[0].attributes.get<int64_t>("index", -1), 0);
  EXPECT_TRUE(function.body.nodes[function.controlResults.at(0)].controls.empty());
  EXPECT_THAT(function.body.nodes[function.results.at(0)].inputs, ElementsAre(Output{0}));
}

TEST(Editing, KeepsTheFunctionsThatAreReachedOrPublic) {
  Library library = {{"direct", {}}, {"named", {}}, {"public", {.isPublic = true}}, {"unused", {}}};
  library["direct"].body.add({.op = "If", .attributes = {{"then_branch", Callee{"named"}}}});
  pruneLibrary(library, {{{"call", "direct"}}});
  EXPECT_EQ(library.size(), 3);
  EXPECT_FALSE(library.contains("unused"));
}

TEST(Editing, HandsOutNamesThatAreFree) {
  UniqueNames names(Graph{{{"a"}, {"a_1"}}});
  EXPECT_EQ(names.take("a"), "a_2");
  EXPECT_EQ(names.take("a_2"), "a_2_1");
  EXPECT_EQ(names.take("b"), "b");
}

TEST(OpSignatures, ExpandsCountsListsAndDefaults) {
  using enum DataType;
  const OpSignatures ops;
  const Node shapes = {.op = "ShapeN", .attributes = {{"N", int64_t{2}}}};
  EXPECT_THAT(ops.outputTypes(shapes), Optional(ElementsAre(Int32, Int32)));
  EXPECT_EQ(ops.outputType(shapes, 2), Invalid);
  const Node both = {.op = "IdentityN", .attributes = {{"T", std::vector{Bool, Half}}}};
  EXPECT_EQ(ops.outputType(both, 1), Half);
  EXPECT_FALSE(ops.outputTypes({.op = "Split", .attributes = {{"T", Float}}}));
  EXPECT_FALSE(ops.outputTypes({.op = "Custom"}));
}

TEST(OpSignatures, JudgesAFunctionByItsBody) {
  Library library;
  addArgument(library["f"], "x", DataType::Float);
  library["f"].body.add({.op = "f"});
  EXPECT_FALSE(OpSignatures().isStateful({.op = "f"}, library));
  library["f"].body.add({.op = "RandomUniform"});
  EXPECT_TRUE(OpSignatures().isStateful({.op = "f"}, library));
}

}  // namespace
}  // namespace meshwright::tf
