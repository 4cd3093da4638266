#include "codegen/nest_probe.h"

#include "fuse/fusion_anatomy.h"
#include "support/rounding.h"

namespace meshwright {
namespace {

constexpr int64_t kLongRow = 32;

double accessCost(const Index& offset, Type element) {
  double parts = isComplex(element) ? 4 : 1;
  std::optional<int64_t> stride = offset.laneStride();
  if (stride == 0 || stride == 1) return parts;
  if (stride && std::abs(*stride) <= kUnrolledSize) return parts * 2 * std::abs(*stride);
  return parts * 2 * offset.lanes();
}

double writeCost(const Write& write) { return 2 * accessCost(write.offset, write.value->type); }

}  // namespace

NestProbe::NestProbe(const Nest& nest, ArrayRef<Loop> loops, ArrayRef<LoopPiece> pieces)
    : kind_(nest.kind()), loops_(loops), graph_(nest.fusion().getContext()) {
  IndexAlgebra& indices = graph_.indices();
  Position point;
  for (auto [depth, loop] : llvm::enumerate(loops)) {
    LoopPiece piece = pieces.empty() ? loop.longestPiece() : pieces[depth];
    // The lanes that a tiling imposes may be more than a piece has.
    if (piece.size < loop.lanes) piece = {0, loop.size()};
    variables_.push_back(indices.variable(piece.size / loop.lanes, depth + 1));
    Index position =
        Index(*variables_.back()) * loop.lanes + piece.start + indices.lane(loop.lanes);
    point.append(indices.delinearize(position, loop.shape));
  }
  ElementLowering lowering(graph_);
  effects_ = nest.effectsAt(point, graph_, lowering);
}

template <typename Visit>
void NestProbe::forEachWrite(const Visit& visit) const {
  llvm::for_each(effects_.stores, visit);
  for (const Fold& fold : effects_.folds) llvm::for_each(fold.writes, visit);
}

Dimensions NestProbe::findCuts(size_t depth, bool edgesOfWindows) const {
  const Atom* variable = variables_[depth];
  Dimensions cuts;
  for (const Node* node : graph_.nodes()) {
    int64_t step = node->index.coefficientOf(variable);
    if (node->kind != Node::Kind::InRange || step == 0) continue;
    // Mirroring the range makes the index grow with the variable.
    Index rest = step > 0 ? node->index : node->limit - 1 - node->index;
    step = std::abs(step);
    rest = rest - Index(*variable) * step;
    if (!rest.isConstant() && !edgesOfWindows) continue;
    int64_t begin = std::max<int64_t>(llvm::divideCeilSigned(-rest.min(), step), 0);
    int64_t end =
        std::min(llvm::divideCeilSigned(node->limit - rest.max(), step), variable->max + 1);
    if (begin >= end) continue;
    if (begin > 0) cuts.push_back(begin);
    if (end <= variable->max) cuts.push_back(end);
  }
  llvm::sort(cuts);
  cuts.erase(llvm::unique(cuts), cuts.end());
  return cuts;
}

bool NestProbe::canMerge(size_t outer) {
  bool merges = loops_[outer].dependence == loops_[outer + 1].dependence;
  auto check = [&](const Index& index) {
    merges &= index.coefficientOf(variables_[outer]) ==
              index.coefficientOf(variables_[outer + 1]) * loops_[outer + 1].size();
  };
  for (const Node* node : graph_.nodes()) check(node->index);
  for (const Atom& atom : graph_.indices().atoms()) check(atom.dividend);
  forEachWrite([&](const Write& write) { check(write.offset); });
  return merges;
}

int64_t NestProbe::prevailingElementBytes() const {
  // What is computed once for a long row is seldom a vector.
  int level = std::ssize(loops_);
  for (int64_t row = 1; level > 1 && (row *= loops_[level - 1].size()) < kLongRow;) --level;
  Dimensions widths;
  auto record = [&](const Node* node) { widths.push_back(bytesOf(realTypeOf(node->type))); };
  for (const Node* node : graph_.nodes()) {
    if (node->level >= std::max(level, 1) && !isBool(node->type)) record(node);
  }
  forEachWrite([&](const Write& write) { record(write.value); });
  llvm::sort(widths, std::greater());
  return widths[widths.size() / 4];
}

bool NestProbe::crosses(const Node& node, size_t depth) const {
  return node.isTransposableLoad() && *node.index.laneStride() > kUnrolledSize &&
         node.index.coefficientOf(variables_[depth]) == 1;
}

std::optional<size_t> NestProbe::findCrossingLoop() const {
  if (kind_ == Nest::Kind::Scatter) return std::nullopt;
  for (auto [depth, loop] : llvm::enumerate(loops_)) {
    bool mayUnroll = loop.dependence == Dependence::None || depth + 1 == loops_.size();
    auto crossesHere = [&](const Node* node) { return crosses(*node, depth); };
    if (mayUnroll && loop.lanes == 1 && llvm::any_of(graph_.nodes(), crossesHere)) return depth;
  }
  return std::nullopt;
}

double NestProbe::costOf(const Node& node) const {
  switch (node.kind) {
    case Node::Kind::Constant:
      return 0;
    case Node::Kind::Load:
      for (auto [depth, loop] : llvm::enumerate(loops_)) {
        if (loop.unroll == 1 || !crosses(node, depth)) continue;
        return std::log2(loop.unroll) + 2.0 * node.lanes / loop.unroll - 1;
      }
      return accessCost(node.index, node.type) + 2 * node.operands.size();
    case Node::Kind::Apply:
      return functionCost(node.function, node.operands.back()->type);
    default:
      return 1;
  }
}

int64_t NestProbe::combinerCost() const {
  int64_t cost = 0;
  for (const Fold& fold : effects_.folds)
    cost += std::ssize(fold.combiner->front().getOperations()) - 1;
  return cost;
}

int64_t NestProbe::bodyCost() const {
  double cost = combinerCost();
  for (const Node* node : graph_.nodes()) cost += costOf(*node);
  forEachWrite([&](const Write&) { ++cost; });
  return static_cast<int64_t>(cost);
}

int64_t NestProbe::longestChain() const {
  llvm::DenseMap<const Node*, double> chains;
  double longest = 0;
  for (const Node* node : graph_.nodes()) {
    if (node->level < std::ssize(loops_)) continue;
    double before = 0;
    for (const Node* operand : node->operands) before = std::max(before, chains.lookup(operand));
    longest = std::max(longest, chains[node] = before + costOf(*node));
  }
  return static_cast<int64_t>(longest);
}

double NestProbe::totalCost() {
  // How often code at each level runs.
  SmallVector<double> runs = {1};
  double outputs = 1, foldedLanes = 1;
  for (const Loop& loop : loops_) {
    int64_t steps = 0;
    for (LoopPiece piece : loop.pieces()) steps += ceilDiv(piece.size, loop.lanes);
    runs.push_back(runs.back() * steps);
    loop.dependence == Dependence::None ? outputs = runs.back() : foldedLanes *= loop.lanes;
  }
  double foldWrites = kind_ == Nest::Kind::Reduce ? outputs : runs.back();
  // Combining across lanes is a chain of shuffles, and so costs their latency.
  double cost = combinerCost() * (runs.back() + 4 * std::log2(foldedLanes) * foldWrites);
  for (const Node* node : graph_.nodes()) cost += costOf(*node) * runs[node->level];
  for (const Atom& atom : graph_.indices().atoms()) {
    if (atom.kind == Atom::Kind::Quotient) cost += (atom.lanes > 1 ? 8 : 2) * runs[atom.level];
  }
  for (const Write& write : effects_.stores) cost += writeCost(write) * runs.back();
  for (const Fold& fold : effects_.folds) {
    // A scatter branches on its guard, so the lanes must agree.
    if (kind_ == Nest::Kind::Scatter && fold.guard && fold.guard->lanes > 1) return INFINITY;
    for (const Write& write : fold.writes) cost += writeCost(write) * foldWrites;
  }
  return cost;
}

}  // namespace meshwright
