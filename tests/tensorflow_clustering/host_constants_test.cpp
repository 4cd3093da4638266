#include "tensorflow/clustering/host_constants.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

using HostConstants = ClusteringTest;

TEST_F(HostConstants, AreTheCompileTimeArgumentsOfMustCompileCalls) {
  GraphBuilder callee;
  const Output data = callee.argument(), shape = callee.argument(DataType::Int32);
  callee.define(module.library, "f", {callee.add("Reshape", {data, shape})});
  const std::vector<Output> inputs = {input(), input(DataType::Int32)};
  const Output plain = call("f", inputs), compiled = call("f", inputs);
  (*this)[compiled].attributes["_XlaMustCompile"] = true;
  forceConstantsOnHost(module);
  EXPECT_THAT((*this)[compiled].attributes.get<std::vector<int64_t>>("_input_hostmem"),
              ElementsAre(1));
  EXPECT_FALSE((*this)[plain].attributes.contains("_input_hostmem"));
}

}  // namespace
}  // namespace meshwright::tf
