// Spreads axes from annotations, forwards and backwards, until nothing changes.
//
// Dimensions that sites tie together form a *class*: the batch, the features, one layer's heads.
// Where two classes want the same axis in one tensor, the first to spread gets it. So within each
// priority, classes go in the order of what sharding them is worth: the work that it divides, less
// the bytes that it would have to move. A fully sharded model's batch thus beats its features, and
// it is the weights that are gathered.
//
// Constraints spread backwards last, so that a change of layout stays on the line that asked for it
// unless `refineLayouts` finds a cheaper place.
#include <deque>

#include <llvm/ADT/IntEqClasses.h>

#include "shard/layout_graph.h"

namespace meshwright::shard {
namespace {

struct Place {
  int node;
  int64_t dimension;
};

double bytesOf(RankedTensorType type) {
  return static_cast<double>(type.getNumElements()) * meshwright::bytesOf(type.getElementType());
}

class DimensionClasses {
 public:
  explicit DimensionClasses(const LayoutGraph& graph) {
    unsigned count = 0;
    for (const Node& node : graph.nodes)
      firsts_.push_back(std::exchange(count, count + node.type.getRank()));
    classes_.grow(count);
    for (const Site& site : graph.sites) {
      SmallVector<std::optional<unsigned>> seen(site.rule.factors.size());
      forEachDimension(site, [&](size_t, unsigned id, int factor) {
        if (site.rule.factors[factor].kind == FactorKind::Indivisible) return;
        seen[factor] = seen[factor] ? classes_.join(*seen[factor], id) : id;
      });
    }
    classes_.compress();
    worth_.resize(classes_.getNumClasses());
    for (const Site& site : graph.sites) addWorth(site);
  }

  double worthOf(Place place) const {
    return worth_[classes_[firsts_[place.node] + place.dimension]];
  }

 private:
  /// Visits the dimensions with their major factors, which are the first to be sharded.
  template <typename Visit>
  void forEachDimension(const Site& site, Visit visit) const {
    for (auto [tensor, node] : llvm::enumerate(site.nodes)) {
      for (auto [d, factors] : llvm::enumerate(site.rule.factorsOf(tensor))) {
        if (!factors.empty()) visit(tensor, firsts_[node] + d, factors.front());
      }
    }
  }

  /// As if a class were split between two devices.
  void addWorth(const Site& site) {
    const Rule& rule = site.rule;
    llvm::SmallDenseMap<unsigned, int, 8> factorOfClass;
    forEachDimension(site, [&](size_t tensor, unsigned id, int factor) {
      double& worth = worth_[classes_[id]];
      FactorKind kind = rule.factors[factor].kind;
      auto [first, isNew] = factorOfClass.try_emplace(classes_[id], factor);
      if (kind == FactorKind::Indivisible || first->second != factor) {
        if (tensor < rule.operands.size()) worth -= site.weight * bytesOf(rule.types[tensor]) / 2;
      } else if (isNew) {
        double summed = kind == FactorKind::Reduced ? bytesOf(rule.types.back()) : 0;
        worth += site.weight * (rule.work / 2 - summed);
      }
    });
  }

  std::vector<unsigned> firsts_;
  llvm::IntEqClasses classes_;
  std::vector<double> worth_;
};

class Spreader {
 public:
  explicit Spreader(LayoutGraph& graph) : graph_(graph) {}

  void run() {
    keepTermsApart();
    std::map<int, std::vector<Place>> seeds;
    for (auto [number, node] : llvm::enumerate(graph_.nodes)) {
      for (auto [d, dimension] : llvm::enumerate(node.layout.dimensions)) {
        if (!dimension.axes.empty() || dimension.priority != 0)
          seeds[dimension.priority].push_back({static_cast<int>(number), static_cast<int64_t>(d)});
      }
    }
    DimensionClasses classes(graph_);
    for (auto& [priority, places] : seeds) {
      // What a higher priority decided is not traded away for bytes.
      for (Node& node : graph_.nodes) node.required = node.layout;
      priority_ = priority;
      auto rank = [&](Place place) {
        return std::tuple(-classes.worthOf(place), -bytesOf(graph_.nodes[place.node].type),
                          place.node, place.dimension);
      };
      llvm::sort(places, [&](Place a, Place b) { return rank(a) < rank(b); });
      for (Place place : places) flood(place, /*fromRequests=*/false);
      for (Place place : std::exchange(postponed_, {})) flood(place, /*fromRequests=*/true);
    }
    for (const Site& site : graph_.sites) spreadDisplaced(site);
  }

 private:
  /// A value stays unreduced if all that use it hand its terms on to something unreduced.
  void keepTermsApart() {
    std::vector<int> pending;
    auto addOperandsOfProducers = [&](int node) {
      for (int site : graph_.nodes[node].sites) {
        ArrayRef<int> nodes = graph_.sites[site].nodes;
        if (nodes.back() == node) llvm::append_range(pending, nodes.drop_back());
      }
    };
    for (auto [number, node] : llvm::enumerate(graph_.nodes)) {
      if (!node.layout.unreduced.empty()) addOperandsOfProducers(number);
    }
    while (!pending.empty()) {
      int number = pending.back();
      pending.pop_back();
      Node& node = graph_.nodes[number];
      if (node.annotated || node.atBoundary || !node.layout.unreduced.empty()) continue;
      // A constant is whole for free, and a user that wanted it so would have to sum its terms.
      if (llvm::any_of(node.sites,
                       [&](int site) { return graph_.sites[site].rule.operands.empty(); }))
        continue;
      node.layout.unreduced = termsWantedOf(number);
      if (!node.layout.unreduced.empty()) addOperandsOfProducers(number);
    }
  }

  Axes termsWantedOf(int number) const {
    std::optional<Axes> wanted;
    for (int each : graph_.nodes[number].sites) {
      const Site& site = graph_.sites[each];
      if (!llvm::is_contained(ArrayRef(site.nodes).take_front(site.rule.operands.size()), number))
        continue;
      const Axes& terms = graph_.nodes[site.nodes.back()].layout.unreduced;
      if (!site.rule.linear || (wanted && wanted != terms)) return {};
      wanted = terms;
    }
    return wanted.value_or(Axes());
  }

  /// Axes that stop at an op which cannot divide their dimension go on along another.
  void spreadDisplaced(const Site& site) {
    const Rule& rule = site.rule;
    for (size_t operand = 0; operand < std::min(rule.operands.size(), kMostLeads); ++operand) {
      std::optional<Split> split = displacingSplit(rule, graph_.layoutsAt(site), operand);
      if (!split) continue;
      Division division = divide(rule, *split);
      for (auto [result, holding] : llvm::enumerate(division.results)) {
        int node = site.nodes[rule.operands.size() + result];
        for (auto [d, dimension] : llvm::enumerate(graph_.nodes[node].layout.dimensions)) {
          if (dimension.open) offer({node, static_cast<int64_t>(d)}, holding.layout[d]);
        }
      }
      drain(/*fromRequests=*/true);
    }
  }

  void flood(Place seed, bool fromRequests) {
    queue_.push_back(seed);
    drain(fromRequests);
  }

  void drain(bool fromRequests) {
    for (; !queue_.empty(); queue_.pop_front()) {
      Place place = queue_.front();
      for (int number : graph_.nodes[place.node].sites) {
        const Site& site = graph_.sites[number];
        if (site.isRequest && site.nodes.back() == place.node && !fromRequests) {
          postponed_.push_back(place);
          continue;
        }
        for (auto [tensor, node] : llvm::enumerate(site.nodes)) {
          if (node == place.node) cross(site, tensor, place.dimension);
        }
      }
    }
  }

  /// Offers the axes of one dimension to the others that share a factor with it.
  void cross(const Site& site, size_t source, int64_t dimension) {
    const Rule& rule = site.rule;
    const DimensionFactors& moving = rule.factorsOf(source)[dimension];
    std::optional<Split> split;
    for (auto [tensor, number] : llvm::enumerate(site.nodes)) {
      for (auto [d, factors] : llvm::enumerate(rule.factorsOf(tensor))) {
        const DimensionLayout& target = graph_.nodes[number].layout.dimensions[d];
        if (!target.open || target.priority > priority_ || number == site.nodes[source] ||
            llvm::none_of(factors, [&](int each) { return llvm::is_contained(moving, each); })) {
          continue;
        }
        if (!split) split = splitLedBy(rule, graph_.layoutsAt(site), source, /*mayRefine=*/false);
        Axes axes;
        for (int factor : factors) axes = joined(axes, (*split)[factor]);
        // A few rows cut from a long dimension are better whole than on a device each.
        int64_t size = rule.types[tensor].getDimSize(d);
        if (size < shardCount(axes) && size < rule.types[source].getDimSize(dimension))
          axes = prefixDividing(axes, size);
        offer({number, static_cast<int64_t>(d)}, axes);
      }
    }
  }

  void offer(Place place, const Axes& axes) {
    Node& node = graph_.nodes[place.node];
    Axes& own = node.layout[place.dimension];
    if (shardCount(axes) <= shardCount(own)) return;
    Axes accepted = graph_.admissible(node, place.dimension, axes);
    if (accepted == own || !isPrefix(own, accepted)) return;
    own = std::move(accepted);
    queue_.push_back(place);
  }

  LayoutGraph& graph_;
  int priority_ = 0;
  std::deque<Place> queue_;
  std::vector<Place> postponed_;
};

}  // namespace

void spreadLayouts(LayoutGraph& graph) {
  Spreader(graph).run();
  // Results keep what reached them, so that they can be the next call's arguments as they are.
  for (const Site& site : graph.sites) {
    if (!site.isRequest) continue;
    Node& node = graph.nodes[site.nodes.back()];
    if (node.atBoundary) node.required = node.layout;
  }
}

}  // namespace meshwright::shard
