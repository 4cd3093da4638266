#include "tensorflow/clustering/report.h"

#include "tensorflow/clustering/labels.h"
#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

using Report = ClusteringTest;

TEST_F(Report, IsAGoldenSummary) {
  chain(add("Cos", {throughStrings(chain(input(), 4))}), 4);
  cluster();
  EXPECT_EQ(summarize(module.graph, assignment), R"(Clustered nodes: 9
Unclustered nodes: 3
Number of clusters: 2

unclustered size 3
 AsString 1
 Placeholder 1
 StringToNumber 1
cluster 0 size 4
 Sin 4
cluster 1 size 5
 Cos 1
 Sin 4
)");
}

TEST_F(Report, LeavesAMarkedGraphAlone) {
  const Output x = input();
  for (const char* label : {"cluster_10", "cluster_0", "mine"}) {
    chain(add("Cos", {x}, {{kClusterLabel, std::string(label)}}), 4);
  }
  cluster();
  EXPECT_THAT(summarize(module.graph, assignment),
              testing::EndsWith(" Sin 12\ncluster 0 size 1\n Cos 1\ncluster 1 size 1\n Cos 1\n"
                                "cluster 10 size 1\n Cos 1\n"));
}

TEST_F(Report, ReadsBackItsOwnLabels) {
  chain(throughStrings(chain(input(), 4)), 4);
  cluster();
  EXPECT_FALSE(readLabels(module.graph));
  writeLabels(module.graph, assignment);
  EXPECT_EQ(readLabels(module.graph)->clusterOf, assignment.clusterOf);
}

}  // namespace
}  // namespace meshwright::tf
