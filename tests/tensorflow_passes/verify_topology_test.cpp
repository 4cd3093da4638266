#include "tensorflow/passes/verify_topology.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

using Numbers = std::vector<int64_t>;

/// One task with two devices, in a mesh of 2 x 1 x 1 x 2.
std::string topologyWith(const Numbers& coordinates) {
  std::string bytes{10, 4, 2, 1, 1, 2, 16, 1, 24, 2, 34, static_cast<char>(coordinates.size())};
  bytes.append(coordinates.begin(), coordinates.end());
  return bytes;
}

std::string problemWith(const std::optional<std::string>& topology, const Numbers& assignment) {
  FunctionBuilder f;
  const Output node = f.add("TPUReplicateMetadata", {},
                            {{"num_replicas", int64_t{2}}, {"device_assignment", assignment}});
  f[node].name = "cluster";
  if (topology) f[node].attributes["topology"] = *topology;
  return verifyTopologies(f.function.body).message();
}

TEST(VerifyTopology, AcceptsDefaultAndExplicitPlacement) {
  EXPECT_EQ(problemWith("", {}), "");
  EXPECT_EQ(problemWith(topologyWith({0, 0, 0, 0, 1, 0, 0, 1}), {1, 0, 0, 1, 0, 0, 0, 0}), "");
}

TEST(VerifyTopology, LocatesEachMistake) {
  const Numbers both{0, 0, 0, 0, 1, 0, 0, 1}, twice{1, 0, 0, 1, 1, 0, 0, 1};
  const std::string topology = topologyWith(both);
  EXPECT_EQ(problemWith(std::nullopt, {}),
            "node 'cluster' (TPUReplicateMetadata) needs the attribute 'topology'");
  EXPECT_THAT(problemWith("", both), HasSubstr("needs a topology for its device assignment"));
  EXPECT_THAT(problemWith(topology, twice),
              HasSubstr("duplicate coordinate (1, 0, 0, 1) in its device assignment"));
  EXPECT_THAT(problemWith(topologyWith(twice), both), HasSubstr("(1, 0, 0, 1) in its topology"));
  EXPECT_THAT(problemWith(topology, {0, 0, 0, 0}), HasSubstr("needs 2 x 1 coordinates"));
  EXPECT_THAT(problemWith(topology, {0, 0, 0, 0, 1, 0, 0, 0}), HasSubstr("has no device"));
  EXPECT_THAT(problemWith(topologyWith({0, 0, 0, 0, 2, 0, 0, 0}), both), HasSubstr("outside"));
  EXPECT_THAT(problemWith(topology.substr(0, 14), both), HasSubstr("damaged"));
  EXPECT_THAT(problemWith(topology.substr(6), both), HasSubstr("4 dimensions, not 0"));
}

}  // namespace
}  // namespace meshwright::tf
