#include "codegen/element_graph.h"

namespace meshwright {

size_t Node::Hash::operator()(const Node& node) const {
  return llvm::hash_combine(node.kind, node.type, node.value, node.array, Index::Hash()(node.index),
                            node.function, llvm::hash_combine_range(node.operands));
}

const Node* ElementGraph::add(Node node) {
  node.level = node.index.level();
  node.lanes = node.index.lanes();
  for (const Node* operand : node.operands) {
    node.level = std::max(node.level, operand->level);
    // All lanes of a load from one address get its element, if any lane wants it.
    if (node.kind != Node::Kind::Load) node.lanes = std::max(node.lanes, operand->lanes);
  }
  auto [found, isNew] = nodes_.insert(std::move(node));
  if (isNew) order_.push_back(&*found);
  return &*found;
}

const Node* ElementGraph::constant(mlir::DenseElementsAttr splat) {
  return add({.kind = Node::Kind::Constant, .type = splat.getElementType(), .value = splat});
}

const Node* ElementGraph::integer(Type type, int64_t value) {
  llvm::APInt bits = llvm::APInt(64, value).trunc(type.getIntOrFloatBitWidth());
  return constant(mlir::DenseElementsAttr::get(RankedTensorType::get({}, type), bits));
}

const Node* ElementGraph::load(Type type, int array, Index offset, Condition guard) {
  Node node = {.kind = Node::Kind::Load, .type = type, .array = array, .index = std::move(offset)};
  if (guard) node.operands = {guard};
  return add(std::move(node));
}

const Node* ElementGraph::indexValue(Type type, Index index) {
  if (index.isConstant()) return integer(type, index.constant());
  return add({.kind = Node::Kind::IndexValue, .type = type, .index = std::move(index)});
}

const Node* ElementGraph::apply(PointwiseKind function, ArrayRef<const Node*> operands, Type type) {
  if (function == PointwiseKind::Select && operands[0]->kind == Node::Kind::Constant)
    return operands[operands[0]->value.getSplatValue<bool>() ? 1 : 2];
  return add({.kind = Node::Kind::Apply,
              .type = type,
              .function = function,
              .operands = SmallVector<const Node*, 3>(operands)});
}

const Node* ElementGraph::multiplyAdd(const Node* a, const Node* b, const Node* addend) {
  return add({.kind = Node::Kind::MultiplyAdd, .type = a->type, .operands = {a, b, addend}});
}

const Node* ElementGraph::select(Condition condition, const Node* onTrue, const Node* onFalse) {
  if (!condition || onTrue == onFalse) return onTrue;
  return apply(PointwiseKind::Select, {condition, onTrue, onFalse}, onTrue->type);
}

Condition ElementGraph::inRange(const Index& index, int64_t limit) {
  if (index.min() >= 0 && index.max() < limit) return nullptr;
  if (index.max() < 0 || index.min() >= limit) return integer(bool_, 0);
  // If the bounds fall between vectors, the answer is the same in every lane.
  int64_t grain = IndexAlgebra::coarsestGrain(index, limit);
  return add({.kind = Node::Kind::InRange,
              .type = bool_,
              .index = indices_.divide(index, grain),
              .limit = limit / grain});
}

Condition ElementGraph::both(Condition first, Condition second) {
  if (!first || first == second || isNever(second)) return second;
  if (!second || isNever(first)) return first;
  return apply(PointwiseKind::And, {first, second}, bool_);
}

bool ElementGraph::isNever(Condition condition) {
  return condition && condition->kind == Node::Kind::Constant;
}

ElementGraph::Clamped ElementGraph::clamp(const Node* start, int64_t max) {
  using enum PointwiseKind;
  bool isUnsigned = !isSigned(start->type);
  if (start->kind == Node::Kind::Constant) {
    auto bits = start->value.getSplatValue<llvm::APInt>();
    int64_t value = isUnsigned ? bits.getLimitedValue(INT64_MAX) : bits.getSExtValue();
    int64_t clamped = std::clamp<int64_t>(value, 0, max);
    return {clamped, clamped == value ? nullptr : integer(bool_, 0)};
  }
  unsigned width = start->type.getIntOrFloatBitWidth() <= 32 && max <= INT32_MAX ? 32 : 64;
  Type type = mlir::IntegerType::get(
      bool_.getContext(), width,
      isUnsigned ? mlir::IntegerType::Unsigned : mlir::IntegerType::Signless);
  if (start->type != type) start = apply(Convert, {start}, type);
  const Node* clamped = isUnsigned ? start : apply(Max, {start, integer(type, 0)}, type);
  clamped = apply(Min, {clamped, integer(type, max)}, type);
  return {max == 0 ? Index(0) : indices_.element(clamped, max, clamped->level, clamped->lanes),
          apply(Eq, {clamped, start}, bool_)};
}

}  // namespace meshwright
