#include "tensorflow/formats/graph_def.h"

#include <cmath>

#include <gmock/gmock.h>

#include "support/protobuf.h"

namespace meshwright::tf {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

Module read(std::string_view bytes) {
  Result<Module> module = readGraphDef(bytes, "graph");
  EXPECT_TRUE(module.ok()) << module.status().message();
  return module.ok() ? *std::move(module) : Module();
}

std::string constant(const std::string& tensor) {
  return "node { name: 'c' op: 'Const' attr { key: 'value' value { tensor { " + tensor + " } } } }";
}

Tensor tensorOf(const std::string& text) {
  return read(constant(text)).graph.nodes.at(0).attributes.get<Tensor>("value");
}

std::string function(const std::string& body) {
  return "library { function { signature { name: 'f' input_arg { name: 'x' type: DT_FLOAT } "
         "output_arg { name: 'y' type: DT_FLOAT } } " +
         body + " } }";
}

TEST(GraphDef, ReadsEverySpellingOfText) {
  const Module module = read(
      "\xEF\xBB\xBF# comment\r\nnode: < name: \"a\\x62\" '\\143\\u00e9', op: 'P'; >\r\n"
      "node [{ name: 'b' op: 'Q' input: ['abc\xC3\xA9:1', '^abc\xC3\xA9'] "
      "attr { key: 'i' value { list { i: [0x10, -010] } } } "
      "attr { key: 'f' value { list { f: [1e-50, -inf, .5f] } } } "
      "attr { key: 't' value { type: DT_FLOAT_REF } } }]");
  const Node& node = module.graph.nodes.at(1);
  EXPECT_THAT(node.inputs, ElementsAre(Output{0, 1}));
  EXPECT_THAT(node.controls, ElementsAre(0));
  EXPECT_THAT(node.attributes.get<std::vector<int64_t>>("i"), ElementsAre(16, -8));
  EXPECT_THAT(node.attributes.get<std::vector<float>>("f"), ElementsAre(0, -INFINITY, 0.5));
  EXPECT_EQ(node.attributes.get<DataType>("t"), static_cast<DataType>(101));
}

TEST(GraphDef, CompletesATensorFromItsLastElement) {
  const std::string four = "dtype: DT_INT8 tensor_shape { dim { size: 4 } } ";
  EXPECT_THAT(tensorOf(four).integers(), Optional(ElementsAre(0, 0, 0, 0)));
  EXPECT_THAT(tensorOf(four + "int_val: [1, -2]").integers(), Optional(ElementsAre(1, -2, -2, -2)));
  EXPECT_EQ(*tensorOf(four + "int_val: 7").bytes, "\7");
}

TEST(GraphDef, FlattensTheNamesOfOutputs) {
  const Module module = read(function(R"(
      node_def { name: 'top' op: 'TopKV2' input: 'x' attr { key: 'T' value { type: DT_FLOAT } } }
      node_def { name: 'parts' op: 'Unpack' input: 'top:indices:0'
                 attr { key: 'T' value { type: DT_INT32 } } attr { key: 'num' value { i: 2 } } }
      node_def { name: 'sum' op: 'AddN' input: 'parts:output' }
      ret { key: 'y' value: 'parts:output:1' } control_ret { key: 'sum' value: 'sum' })"));
  const Function& f = module.library.at("f");
  EXPECT_THAT(f.body.nodes[2].inputs, ElementsAre(Output{1, 1}));
  EXPECT_THAT(f.body.nodes[3].inputs, ElementsAre(Output{2, 0}, Output{2, 1}));
  EXPECT_THAT(f.body.nodes[f.results.at(0)].inputs, ElementsAre(Output{2, 1}));
  EXPECT_THAT(f.controlResults, ElementsAre(3));
}

TEST(GraphDef, KeepsTheOutputNamesOfAnUnknownOpButNeverGuessesTheirNumbers) {
  Module module = read(function(
      "node_def { name: 'n' op: 'Custom' input: 'x' } ret { key: 'y' value: 'n:second:3' }"));
  EXPECT_THAT(*writeGraphDef(module), HasSubstr("n:second:3"));
  module.graph = module.library.at("f").body;
  EXPECT_THAT(writeGraphDef(module).status().message(), HasSubstr("signature of 'Custom'"));
}

TEST(GraphDef, KeepsUnknownFields) {
  using protobuf::Message;
  const Message attribute = Message().bytes(1, "a").message(2, Message().bytes(77, "of a value"));
  const Message node =
      Message().bytes(1, "n").bytes(2, "Op").message(5, attribute).bytes(88, "of a node");
  const std::string graph = Message().message(1, node).bytes(99, "of a graph").take();
  EXPECT_EQ(*writeGraphDef(read(graph)), graph);
}

TEST(GraphDef, NamesTheFileAndTheCause) {
  const std::string plain = "node { name: 'a' op: 'Neg' attr { key: 'T' value { type: 1 } } }\n";
  const std::string binary = *writeGraphDef(read(plain));
  std::string nested = "node { experimental_type { ";
  for (int i = 0; i < 200; ++i) nested += "args { ";
  const std::pair<std::string, std::string> cases[] = {
      {"", "the file is empty"},
      {binary + binary.substr(0, 9),
       "byte " + std::to_string(binary.size()) + ": a field runs past"},
      {plain + "node { name: 'b'", "line 2, column 17: expected a field or '}', but the file ends"},
      {plain + " node { nome: 'b' }", "line 2, column 9: NodeDef has no field 'nome'"},
      {"node { name: 'a }", "line 1, column 14: this string is never closed"},
      {constant("dtype: DT_FLAOT"), "expected a DataType, not 'DT_FLAOT'"},
      {plain + '\0' + plain, "line 2, column 1: expected a field, not the byte 0"},
      {nested, "nested too deeply"},
      {plain + plain, "two nodes are named 'a'"},
      {"node { name: 'a' }", "node 'a': it has no op"},
      {"node { name: 'a' op: 'Neg' input: 'b' }", "an input of node 'a': there is no node 'b'"},
      {"node { name: 'a' op: 'Neg' input: 'a' }", "node 'a' depends on itself"},
      {plain + "node { name: 'b' op: 'Neg' input: 'a:1' }", "a 'Neg', has no output '1'"},
      {constant("dtype: DT_FLOAT tensor_content: 'ab'"), "f32[] needs 4 bytes, but has 2"},
      {constant("dtype: DT_FLOAT tensor_shape { dim { size: -1 } }"), "negative dimension"},
      {function("node_def { name: 'n' op: 'NoOp' }"), "nothing is returned as its result 'y'"},
  };
  for (const auto& [bytes, cause] : cases) {
    const std::string message = readGraphDef(bytes, "graph.pb").status().message();
    EXPECT_TRUE(message.starts_with("graph.pb: ")) << message;
    EXPECT_THAT(message, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace meshwright::tf
