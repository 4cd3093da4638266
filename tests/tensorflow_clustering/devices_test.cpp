#include "tensorflow/clustering/devices.h"

#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

/// What becomes of two chains, one feeding the other.
std::vector<int> sizesAcross(const std::string& from, const std::string& to) {
  GraphBuilder graph;
  graph.chain(graph.input(), 8);
  for (NodeId id = 1; id <= 8; ++id) graph[{id}].device = id <= 4 ? from : to;
  graph.mark();
  return graph.sizes();
}

TEST(Devices, Situation10MergesCpuOnlyWithGpu) {
  EXPECT_THAT(sizesAcross("/device:CPU:0", "/device:GPU:0"), ElementsAre(8));
  EXPECT_THAT(sizesAcross("/device:CPU:0", "/device:CPU:1"), ElementsAre(4, 4));
  EXPECT_THAT(sizesAcross("/device:CPU:0", "/device:XPU:0"), ElementsAre(4, 4));
}

TEST(Devices, AreKnownByAnyOfTheirNames) {
  EXPECT_THAT(sizesAcross("/cpu:0", "/job:localhost/replica:0/task:0/device:CPU:0"),
              ElementsAre(8));
  EXPECT_THAT(sizesAcross("", "/device:CPU:*"), ElementsAre(8));
  EXPECT_THAT(sizesAcross("/job:a/task:0/cpu:0", "/job:a/task:1/cpu:0"), ElementsAre(4, 4));
}

using Placing = ClusteringTest;

TEST_F(Placing, KeepsResourceOpsOnTheirDevice) {
  options.minimumSize = 1;
  const Output value = read(variable()), user = chain(value, 1);
  (*this)[user].device = "/device:GPU:0";
  mark();
  EXPECT_THAT(why(value), HasSubstr("leave the resource's device"));
  std::swap((*this)[user].device, (*this)[value].device);
  mark();
  EXPECT_TRUE(together(value, user));
}

TEST_F(Placing, MakesNoProducerWaitForAnotherDevice) {
  options.minimumSize = 1;
  const Output near = chain(input(), 1), far = chain(input(), 1), sum = add("AddV2", {near, far});
  (*this)[far].device = "/device:CPU:1";
  mark();
  EXPECT_TRUE(apart(near, sum));
  EXPECT_THAT(why(near), HasSubstr("wait for another device"));
}

TEST_F(Placing, LaunchesOnTheGpuOrElseOnAnUnknownDevice) {
  for (const char* device : {"/cpu:0", "/device:XPU:0", "/gpu:1"}) (*this)[input()].device = device;
  EXPECT_EQ(launchDeviceOf(module.graph, std::array{0, 1, 2}), "/gpu:1");
  EXPECT_EQ(launchDeviceOf(module.graph, std::array{0, 1}), "/device:XPU:0");
}

}  // namespace
}  // namespace meshwright::tf
