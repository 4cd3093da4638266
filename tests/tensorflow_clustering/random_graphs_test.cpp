// Holds the clusters of random graphs to the rules, which are checked here the slow and plain way.
#include <algorithm>
#include <bitset>
#include <random>

#include "tensorflow/clustering/encapsulate.h"
#include "tensorflow/clustering/op_kinds.h"
#include "tensorflow/graph/editing.h"
#include "tests/tensorflow_clustering/graph_builder.h"

namespace meshwright::tf {
namespace {

constexpr int kPredicates = 3;
/// Under which values of the predicates a node runs.
using Liveness = std::bitset<1 << kPredicates>;
using NodeSet = std::bitset<512>;

/// What the generator knows of each node as it makes it.
struct Truth {
  Liveness liveness;
  int frame = 0;
  bool operator==(const Truth&) const = default;
};

class RandomGraph : public GraphBuilder {
 public:
  explicit RandomGraph(int seed) : random_(seed) {
    const Truth always = {Liveness().set()};
    for (int i = 0; i < kPredicates; ++i) predicates_.push_back(input(DataType::Bool));
    handles_ = {variable(), variable()};
    values_ = {{input(), always}, {input(), always}};
    for (int steps = 10 + below(40); steps > 0; --steps) grow();
    options.minimumSize = 1 + below(4);
    if (below(3) == 0) options.maximumSize = 3 + below(8);
  }

  /// Only of candidates.
  std::map<NodeId, Truth> truths;

 private:
  struct Value {
    Output output;
    Truth truth;
  };

  int below(size_t bound) { return static_cast<int>(random_() % bound); }
  Value pick() {
    return values_[values_.size() - 1 -
                   below(below(2) ? values_.size() : std::min<size_t>(3, values_.size()))];
  }

  /// Notes the truth of a new node, and sometimes orders it after an earlier effect.
  Truth note(Output node, Liveness liveness) {
    if (!effects_.empty() && below(3) == 0) {
      const NodeId earlier = effects_[below(effects_.size())];
      after(node, {{earlier}});
      liveness &= truths[earlier].liveness;
    }
    return truths[node.node] = {liveness};
  }

  void grow() {
    const Value a = pick(), b = pick();
    const int kind = below(14);
    if (kind < 6) {
      const Output sum = add("AddV2", {a.output, b.output});
      values_.push_back({sum, note(sum, a.truth.liveness & b.truth.liveness)});
    } else if (kind < 8) {
      const Output value = read(handles_[below(2)]);
      values_.push_back({value, note(value, Liveness().set())});
      effects_.push_back(value.node);
    } else if (kind < 10) {
      const Output update = write(handles_[below(2)], a.output);
      if (below(2)) (*this)[update].op = "AssignAddVariableOp";
      note(update, a.truth.liveness);
      effects_.push_back(update.node);
    } else if (kind == 10) {
      values_.push_back({throughStrings(a.output), a.truth});
    } else if (kind == 11) {
      values_.push_back({merge({a.output, b.output}), {a.truth.liveness | b.truth.liveness}});
    } else if (kind == 12) {
      addSwitch(a);
    } else {
      addLoop(a);
    }
  }

  void addSwitch(const Value& value) {
    const int predicate = below(kPredicates);
    Liveness holds;
    for (size_t run = 0; run < holds.size(); ++run) holds[run] = (run >> predicate & 1) != 0;
    const auto [no, yes] = branch(value.output, predicates_[predicate]);
    values_.push_back({no, {value.truth.liveness & ~holds}});
    values_.push_back({yes, {value.truth.liveness & holds}});
  }

  void addLoop(const Value& start) {
    const NodeId first = std::ssize(module.graph.nodes);
    const Loop loop = open("loop_" + std::to_string(first), {start.output, start.output});
    close(loop, {chain(loop.bodyInputs[1], 2), add("Mul", loop.bodyInputs)});
    for (NodeId id = first; id < std::ssize(module.graph.nodes); ++id) {
      // The condition runs once more than the body, which makes it a frame of its own here.
      truths[id] = {start.truth.liveness, (*this)[{id}].op == "Less" ? -first : first};
    }
    values_.push_back({loop.exits[below(2)], start.truth});
  }

  std::mt19937 random_;
  std::vector<Output> predicates_, handles_;
  std::vector<Value> values_;
  std::vector<NodeId> effects_;
};

class Oracle {
 public:
  explicit Oracle(const RandomGraph& graph) : graph_(graph), nodes_(graph.module.graph.nodes) {
    for (NodeId id = 0; id < std::ssize(nodes_); ++id) {
      clusters_[graph.assignment.clusterOf[id]].set(id);
    }
    clusters_.erase(Assignment::kOutside);
    ancestors_.resize(nodes_.size());
    for (const NodeId id : postOrder(graph.module.graph)) {
      forEachProducer(nodes_[id], [&](NodeId producer) {
        if (!startsBackEdges(nodes_[producer]))
          (ancestors_[id] |= ancestors_[producer]).set(producer);
      });
    }
  }

  const std::map<int, NodeSet>& clusters() const { return clusters_; }

  /// The rule that a cluster of these members would break, beside the clusters that there are.
  std::string faultOf(const NodeSet& members) const {
    if (std::cmp_greater(members.count(), graph_.options.maximumSize)) return "size";
    for (const NodeId a : idsOf(members)) {
      for (const NodeId b : idsOf(members)) {
        if (graph_.truths.at(a) != graph_.truths.at(b)) return "frame or deadness";
        const bool writes = nodes_[a].op.starts_with("Assign");
        const bool reads =
            nodes_[b].op == "ReadVariableOp" || nodes_[b].op == "AssignAddVariableOp";
        if (writes && reads && ancestors_[b][a]) return "resource order";
      }
    }
    return waitsForItself(members) ? "cycle" : "";
  }

  std::vector<NodeId> idsOf(const NodeSet& set) const {
    std::vector<NodeId> ids;
    for (NodeId id = 0; id < std::ssize(nodes_); ++id) {
      if (set[id]) ids.push_back(id);
    }
    return ids;
  }

 private:
  bool waitsForItself(const NodeSet& members) const {
    NodeSet seen;
    std::vector<NodeId> pending = idsOf(members);
    bool found = false;
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      forEachProducer(nodes_[id], [&](NodeId producer) {
        found |= members[producer] && !members[id];
        // A loop's own cycle counts only for those who see the loop from outside.
        const bool isOwnLoop =
            startsBackEdges(nodes_[producer]) && graph_.truths.at(idsOf(members)[0]).frame != 0;
        if (members[producer] || seen[producer] || isOwnLoop) return;
        const int cluster = graph_.assignment.clusterOf[producer];
        const NodeSet reached = cluster < 0 ? NodeSet().set(producer) : clusters_.at(cluster);
        seen |= reached;
        std::ranges::copy(idsOf(reached), std::back_inserter(pending));
      });
    }
    return found;
  }

  const RandomGraph& graph_;
  const std::vector<Node>& nodes_;
  std::map<int, NodeSet> clusters_;
  std::vector<NodeSet> ancestors_;
};

constexpr int kSeeds = 300;

TEST(RandomGraphs, HaveOnlyLegalClustersAndAReasonForTheRest) {
  size_t clusters = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph graph(seed);
    graph.cluster();
    const Oracle oracle(graph);
    for (const auto& [number, members] : oracle.clusters()) {
      EXPECT_EQ(oracle.faultOf(members), "");
      const auto works = [&](NodeId id) { return !isTrivial(graph[{id}]); };
      EXPECT_GE(std::ranges::count_if(oracle.idsOf(members), works), graph.options.minimumSize);
    }
    for (NodeId id = 0; id < std::ssize(graph.module.graph.nodes); ++id) {
      EXPECT_TRUE(graph.assignment.isClustered(id) || !graph.assignment.reasons[id].empty());
    }
    clusters += oracle.clusters().size();
    EXPECT_EQ(encapsulate(graph.module, graph.assignment, {}).message(), "");
  }
  EXPECT_GT(clusters, 2 * kSeeds);
}

TEST(RandomGraphs, LeaveNothingForAFurtherSweep) {
  std::map<std::string, int> faults;
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    RandomGraph graph(seed);
    graph.options.minimumSize = 0;
    graph.mark();
    const Oracle oracle(graph);
    std::set<std::pair<NodeId, NodeId>> refused;
    for (const RefusedMerge& merge : graph.assignment.refusedMerges) {
      if (!merge.reason.empty()) refused.emplace(merge.producer, merge.consumer);
    }
    for (NodeId id = 0; id < std::ssize(graph.module.graph.nodes); ++id) {
      forEachProducer(graph[{id}], [&](NodeId producer) {
        if (!graph.apart({producer}, {id})) return;
        ++faults[oracle.faultOf(oracle.clusters().at(graph.clusterOf({producer})) |
                                oracle.clusters().at(graph.clusterOf({id})))];
        EXPECT_TRUE(refused.contains({producer, id}));
      });
    }
  }
  using testing::Key;
  EXPECT_THAT(faults, ElementsAre(Key("cycle"), Key("frame or deadness"), Key("resource order"),
                                  Key("size")));
}

}  // namespace
}  // namespace meshwright::tf
