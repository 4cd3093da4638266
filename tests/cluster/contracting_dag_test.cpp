#include "cluster/contracting_dag.h"

#include <algorithm>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

namespace meshwright {
namespace {

using Edges = std::vector<ContractingDag::Edge>;

bool reaches(const Edges& edges, int from, int to) {
  std::vector<int> found = {from};
  for (size_t next = 0; next < found.size(); ++next) {
    for (const auto [a, b] : edges) {
      if (a == found[next] && std::ranges::count(found, b) == 0) found.push_back(b);
    }
  }
  return std::ranges::count(found, to) > 0;
}

bool liesBetween(const Edges& edges, int a, int middle, int b) {
  return middle != a && middle != b &&
         ((reaches(edges, a, middle) && reaches(edges, middle, b)) ||
          (reaches(edges, b, middle) && reaches(edges, middle, a)));
}

TEST(ContractingDag, RefusesACyclicGraph) {
  EXPECT_FALSE(ContractingDag::of(3, Edges{{0, 1}, {1, 2}, {2, 1}}));
}

TEST(ContractingDag, AgreesWithAPlainSearch) {
  constexpr int kNodes = 24;
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<int> nodes(kNodes);
    std::iota(nodes.begin(), nodes.end(), 0);
    std::ranges::shuffle(nodes, random);
    Edges edges;
    for (int i = 0; i < 20 + trial / 2; ++i) {
      const size_t from = random() % (kNodes - 1), to = from + 1 + random() % 4;
      if (to < kNodes) edges.emplace_back(nodes[from], nodes[to]);
    }
    ContractingDag graph = *ContractingDag::of(kNodes, edges);
    for (int attempt = 0; attempt < 60; ++attempt) {
      const int a = nodes[random() % nodes.size()], b = nodes[random() % nodes.size()];
      if (a == b) continue;
      if (graph.contract(a, b) == ContractingDag::Outcome::Cycle) {
        ASSERT_TRUE(liesBetween(edges, a, graph.detour(), b));
        continue;
      }
      for (const int node : nodes) ASSERT_FALSE(liesBetween(edges, a, node, b));
      std::erase(nodes, b);
      for (auto& [from, to] : edges)
        std::tie(from, to) = std::pair(from == b ? a : from, to == b ? a : to);
    }
  }
}

TEST(RankedList, KeepsItsOrderWhenInsertionsCrowdOnePlace) {
  constexpr int kItems = 2000;
  RankedList list(kItems);
  list.insertAfter(list.head(), std::array{0});
  for (int item = 1; item < kItems; ++item) list.insertAfter(0, std::array{item});
  EXPECT_LT(list.rank(0), list.rank(kItems - 1));
  for (int item = 2; item < kItems; ++item) EXPECT_LT(list.rank(item), list.rank(item - 1));
}

}  // namespace
}  // namespace meshwright
