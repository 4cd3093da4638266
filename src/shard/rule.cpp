#include "shard/rule.h"

#include <llvm/ADT/TypeSwitch.h>

#include "shard/cost.h"
#include "shard/families.h"
#include "shard/positions.h"
#include "simplify/building.h"
#include "simplify/legal_forms.h"
#include "support/rounding.h"

namespace meshwright::shard {
namespace {

using enum FactorKind;

/// Calls `hook` with the op as its own class, if any family knows that.
template <typename Hook>
auto dispatch(Operation* op, Hook hook) {
  return llvm::TypeSwitch<Operation*, decltype(hook(op))>(op)
      .template Case<ConcatenateOp, ConstantOp, ConvolutionOp, DotOp, DynamicSliceOp,
                     DynamicUpdateSliceOp, ExternalCallOp, FftOp, GatherOp, IotaOp, PadOp, ReduceOp,
                     ReduceWindowOp, ReverseOp, ScanOp, ScatterOp, SelectAndScatterOp, SliceOp,
                     TopKOp>(hook)
      .Default(hook);
}

/// For ops that have no index space, since fusion must leave them alone. Each input of a barrier
/// or a collective goes to its own result, along the dimensions that no route touches.
IndexSpace spaceOfOpaqueOp(Operation* op) {
  IndexSpace space;
  bool passesOn = isa<BarrierOp>(op) || isCollective(op);
  auto routes = isCollective(op) ? op->getAttrOfType<mlir::ArrayAttr>("routes") : nullptr;
  for (auto [number, input] : llvm::enumerate(op->getOperands())) {
    space.operands.push_back(space.addFactors(shapeOf(input), passesOn ? Parallel : Indivisible));
    if (!routes) continue;
    for (const DimensionRoute& each : cast<RouteAttr>(routes[number]).getValue().dimensions)
      space.factors[space.operands.back()[each.dimension][0]].kind = Indivisible;
  }
  if (passesOn) {
    space.results.assign(space.operands.begin(), space.operands.end());
    return space;
  }
  for (Value result : op->getResults())
    space.results.push_back(space.addFactors(shapeOf(result), Indivisible));
  return space;
}

bool isLinear(Operation* op) {
  using enum PointwiseKind;
  if (auto pointwise = dyn_cast<PointwiseOp>(op))
    return llvm::is_contained({Add, Sub, Neg}, pointwise.getKind());
  if (auto reduce = dyn_cast<ReduceOp>(op)) return combinerOf(reduce.getBody()) == Add;
  return isa<BroadcastOp, ConcatenateOp, PadOp, ReshapeOp, ReverseOp, SliceOp, TransposeOp>(op);
}

/// Whether the type lacks a zero to pad with, or an integer of its width to carry its bits.
bool isExotic(RankedTensorType type) {
  Type element = type.getElementType();
  return isFloat(element) &&
         (element.getIntOrFloatBitWidth() < 8 || isa<mlir::Float8E8M0FNUType>(element));
}

void finish(Rule& rule) {
  rule.pinned.resize(rule.factors.size());
  rule.even.resize(rule.factors.size());
  // Padding a minor factor would put holes in the middle of its dimension.
  for (size_t tensor = 0; tensor < rule.types.size(); ++tensor) {
    for (const DimensionFactors& dimension : rule.factorsOf(tensor)) {
      for (size_t i = 1; i < dimension.size(); ++i) rule.requireEven(dimension[i]);
    }
  }
}

Holding holdingOf(const Rule& rule, const Split& split, size_t tensor) {
  Holding holding;
  for (auto [factors, size] : llvm::zip(rule.factorsOf(tensor), rule.types[tensor].getShape())) {
    Axes axes;
    int64_t length = 1;
    for (int factor : factors) {
      if (!split[factor].empty()) axes = joined(axes, split[factor]);
      length *= ceilDiv(factors.size() == 1 ? size : rule.factors[factor].size,
                        shardCount(split[factor]));
    }
    holding.shard.push_back(axes.empty() ? size : length);
    holding.layout.dimensions.push_back({std::move(axes)});
  }
  return holding;
}

}  // namespace

void Rule::requireEven(int factor) {
  even.resize(factors.size());
  even.set(factor);
}

Rule ruleOf(Operation* op) {
  auto described = dyn_cast<IndexSpaceOpInterface>(op);
  Rule rule = {described ? described.getIndexSpace() : spaceOfOpaqueOp(op), op};
  for (Value operand : op->getOperands()) rule.types.push_back(typeOf(operand));
  for (Value result : op->getResults()) rule.types.push_back(typeOf(result));
  rule.work = workOf(op, rule);
  bool empty = hasEmptyTensor(op), exotic = llvm::any_of(rule.types, isExotic);
  rule.linear = isLinear(op) && !empty && !exotic;
  if (!empty) dispatch(op, [&](auto typed) { amend(typed, rule); });
  for (Factor& factor : rule.factors) {
    if (empty || (exotic && factor.kind != Parallel)) factor.kind = Indivisible;
  }
  finish(rule);
  return rule;
}

Rule identityRule(RankedTensorType type) {
  Rule rule = {.types = {type, type}, .linear = true};
  rule.operands = {rule.addFactors(type.getShape(), Parallel)};
  rule.results = {rule.operands[0]};
  finish(rule);
  return rule;
}

Rule blockRule(RankedTensorType whole, const Layout& manual, bool entering) {
  Rule rule;
  TensorFactors outer, inner;
  Dimensions block;
  for (auto [d, size] : llvm::enumerate(whole.getShape())) {
    block.push_back(size / shardCount(manual[d]));
    inner.push_back({rule.addFactor(block.back(), Parallel)});
    outer.push_back(inner.back());
    if (manual[d].empty()) continue;
    outer.back().insert(outer.back().begin(), rule.addFactor(shardCount(manual[d]), Indivisible));
    rule.pinned.resize(rule.factors.size());
    rule.pinned.back() = manual[d];
  }
  rule.operands = {entering ? outer : inner};
  rule.results = {entering ? inner : outer};
  rule.types = {whole, whole.clone(block)};
  if (!entering) std::swap(rule.types[0], rule.types[1]);
  finish(rule);
  return rule;
}

Division divide(const Rule& rule, Split split, const Axes& unreduced) {
  Division division = {std::move(split)};
  std::optional<PointwiseKind> combiner;
  for (auto [factor, axes] : llvm::zip(rule.factors, division.split)) {
    if (factor.kind != Reduced || axes.empty()) continue;
    division.reduced = joined(division.reduced, axes);
    combiner = factor.combiner;
  }
  for (size_t tensor = 0; tensor < rule.types.size(); ++tensor) {
    Holding holding = holdingOf(rule, division.split, tensor);
    holding.layout.unreduced = unreduced;
    if (tensor < rule.operands.size()) {
      division.operands.push_back(Want::of(holding));
      continue;
    }
    if (combiner) {
      holding.layout.unreduced = asSet(joined(unreduced, division.reduced));
      holding.combiner = *combiner;
    } else if (!division.reduced.empty()) {
      // Every device gathers all the partial results, and finishes the work itself.
      division.ownCost += kBytesPerCollective + static_cast<double>(productOf(holding.shard)) *
                                                    bytesOf(rule.types[tensor].getElementType()) *
                                                    (shardCount(division.reduced) - 1);
    }
    division.results.push_back(std::move(holding));
  }
  if (rule.op && !hasEmptyTensor(rule.op))
    dispatch(rule.op, [&](auto typed) { arrange(typed, rule, division); });
  return division;
}

Operation* LocalOp::rebuild(Type element) const {
  SmallVector<Type> types;
  for (unsigned result = 0; result < division.results.size(); ++result)
    types.push_back(element ? resultType(result).clone(element) : resultType(result));
  Operation* copy = meshwright::rebuild(build, rule.op, operands, types);
  copy->removeDiscardableAttr(kLayoutsAttribute);
  return copy;
}

void LocalOp::maskReducedPadding(unsigned operand, Value scalar) {
  for (auto [d, factors] : llvm::enumerate(rule.operands[operand])) {
    bool padded = factors.size() == 1 && rule.factors[factors[0]].kind == Reduced &&
                  !rule.even[factors[0]] && !division.split[factors[0]].empty();
    if (!padded) continue;
    operands[operand] = fillOutside(build, operands[operand], d, windowOf(operand, d),
                                    rule.types[operand].getDimSize(d), scalar);
  }
}

Values buildLocalOp(TensorBuilder& build, const Rule& rule, const Division& division,
                    Values operands) {
  LocalOp local = {build, rule, division, std::move(operands)};
  if (hasEmptyTensor(rule.op)) return emit(rule.op, local);
  return dispatch(rule.op, [&](auto typed) { return emit(typed, local); });
}

Value restoreElements(TensorBuilder& build, Value local, Type element) {
  return isInteger(elementOf(local)) ? build.bitcast(local, element)
                                     : build.convert(local, element);
}

}  // namespace meshwright::shard
