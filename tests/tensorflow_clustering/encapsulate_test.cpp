#include "tensorflow/clustering/encapsulate.h"

#include "tensorflow/clustering/labels.h"
#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

class Encapsulate : public ClusteringTest {
 protected:
  Node& node(std::string_view name) { return module.graph.nodes[named(name)]; }
};

TEST_F(Encapsulate, PutsConstantsFirstAndResourcesLast) {
  const Output handle = variable(), data = input(), shape = input(DataType::Int32);
  const Output reshaped = add("Reshape", {add("Mul", {read(handle), data}), shape});
  const Output update = write(handle, chain(reshaped, 1));
  add("AsString", {reshaped});
  cluster();
  const Cluster only = outlineClusters(module, assignment, {})->at(0);

  const auto is = [](Output value) { return testing::Field(&TypedOutput::output, value); };
  EXPECT_THAT(only.inputs, ElementsAre(is(shape), is(data), is(handle)));
  EXPECT_THAT(only.outputs, ElementsAre(is(reshaped)));
  EXPECT_EQ(only.constantCount, 1);
  EXPECT_EQ(only.resourceCount, 1);
  const std::vector<Node>& body = only.function.body.nodes;
  for (int position = 0; position < 3; ++position) {
    const Attributes& attributes = body[only.function.arguments[position]].attributes;
    EXPECT_EQ(attributes.get<DataType>("T"), only.inputs[position].type);
    EXPECT_EQ(attributes.get<int64_t>("index"), position);
  }
  ASSERT_EQ(only.function.controlResults.size(), 1);
  EXPECT_EQ(body[only.function.controlResults[0]].name, (*this)[update].name);
}

TEST_F(Encapsulate, KeepsTheControlEdgesOfTheBoundary) {
  const Output x = input(), earlier = add("Earlier"), middle = after(chain(x, 2), {earlier});
  const Output last = chain(middle, 2);
  after(add("Later", {last}), {middle, last});
  cluster();
  ASSERT_TRUE(encapsulate(module, assignment, {}).ok());
  EXPECT_EQ(module.graph.nodes.size(), 4);
  EXPECT_EQ(node("cluster_0").attributes.get<Callee>("f").name, "cluster_0");
  EXPECT_EQ(module.library.at("cluster_0").body.nodes.size(), 6);
  EXPECT_THAT(node("cluster_0").controls, ElementsAre(named("Earlier_1")));
  EXPECT_THAT(node("Later_6").inputs, ElementsAre(Output{named("cluster_0"), 0}));
  EXPECT_THAT(node("Later_6").controls, ElementsAre(named("cluster_0")));
}

TEST_F(Encapsulate, KeepsTheNamesThatTheCallerKnows) {
  write(variable(), chain(input(), 4));
  options.fetched = {"Sin_3"};
  cluster();
  const auto clusters = outlineClusters(module, assignment, {}, options.fetched);
  const auto launchOf = [](const Cluster&) { return Node{.name = "launch", .op = "Launch"}; };
  ASSERT_TRUE(
      replaceClusters(module.graph, *clusters, launchOf, options.fetched, {"AssignVariableOp_6"})
          .ok());
  EXPECT_EQ(node("Sin_3").op, "IdentityN");
  EXPECT_THAT(node("Sin_3").inputs, ElementsAre(Output{named("launch"), 0}));
  EXPECT_EQ(node("AssignVariableOp_6").op, "NoOp");
  EXPECT_THAT(node("AssignVariableOp_6").controls, ElementsAre(named("launch")));
}

TEST_F(Encapsulate, DropsColocationWithNodesThatAreGone) {
  using Groups = std::vector<std::string>;
  add("Later", {chain(input(), 4)}, {{"_class", Groups{"loc:@Sin_1", "loc:@Placeholder_0"}}});
  cluster();
  ASSERT_TRUE(encapsulate(module, assignment, {}).ok());
  EXPECT_THAT(node("Later_5").attributes.get<Groups>("_class"), ElementsAre("loc:@Placeholder_0"));
}

TEST_F(Encapsulate, RefusesLabelsThatMakeACycle) {
  const Attributes label = {{kClusterLabel, std::string("cluster_0")}};
  add("Sin", {chain(add("Sin", {input()}, label), 1)}, label);
  cluster();
  EXPECT_THAT(encapsulate(module, assignment, {}).message(), HasSubstr("depends on itself"));
}

TEST_F(Encapsulate, NamesAnInputOfUnknownType) {
  chain(add("Unheard"), 4);
  cluster();
  EXPECT_THAT(encapsulate(module, assignment, {}).message(), HasSubstr("'Unheard_0'"));
}

}  // namespace
}  // namespace meshwright::tf
