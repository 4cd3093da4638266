#include "ir/attention_op.h"

#include "ir/op_check.h"

#define GET_OP_CLASSES
#include "ir/attention_op.cpp.inc"

namespace meshwright {
namespace {

template <typename Op>
std::array<ArrayRef<int64_t>, 5> factorsOf(Op op) {
  return {op.getQueryFactors(), op.getKeyFactors(), op.getValueFactors(), op.getMaskFactors(),
          op.getBiasFactors()};
}

/// `result` has the shape of the attention's.
template <typename Op>
AttentionSpace spaceOf(Op op, Value result) {
  AttentionSpace space = {.sizes = Dimensions(shapeOf(result)),
                          .scale = op.getScale().convertToFloat(),
                          .fill = op.getFill().convertToFloat()};
  space.sizes.append(2, 1);
  for (auto [factor, size] : llvm::zip(op.getKeyFactors(), shapeOf(op.getKey()))) {
    if (factor >= space.keys()) space.sizes[factor] = size;
  }
  for (auto [operand, factors, steps] : llvm::zip(op.getOperands(), factorsOf(op), space.steps)) {
    steps.resize(space.sizes.size(), 0);
    const Dimensions strides = rowMajorStrides(shapeOf(operand));
    for (auto [factor, stride] : llvm::zip(factors, strides)) steps[factor] = stride;
  }
  space.steps.back() = rowMajorStrides(shapeOf(result));
  space.steps.back().append(2, 0);
  return space;
}

template <typename Op>
LogicalResult verifyAttention(Op op, Value result) {
  const int64_t keys = rankOf(result);
  OpCheck check(op);
  for (auto [operand, factors] : llvm::zip(op.getOperands(), factorsOf(op))) {
    check.lengths({factors}, rankOf(operand)).distinctBelow(factors, keys + 2);
  }
  if (check.failed()) return check;
  const Dimensions sizes = op.getSpace().sizes;
  for (auto [operand, factors] : llvm::zip(op.getOperands(), factorsOf(op))) {
    for (auto [size, factor] : llvm::zip(shapeOf(operand), factors))
      check.that(size == sizes[factor], "one size for each factor");
  }
  for (ArrayRef<int64_t> factors : {op.getMaskFactors(), op.getBiasFactors()})
    check.that(factors.empty() || factors.back() == keys,
               "a mask and a bias that end with the keys");
  for (Value array :
       std::array<Value, 5>{op.getQuery(), op.getKey(), op.getValue(), op.getBias(), result})
    check.that(elementOf(array).isF32(), "f32");
  return check.that(isBool(elementOf(op.getMask())), "a mask of booleans");
}

}  // namespace

AttentionSpace AttentionOp::getSpace() { return spaceOf(*this, getResult()); }
AttentionSpace AttentionGradientOp::getSpace() { return spaceOf(*this, getResultGradient()); }

LogicalResult AttentionOp::verify() { return verifyAttention(*this, getResult()); }

LogicalResult AttentionGradientOp::verify() {
  if (failed(verifyAttention(*this, getResultGradient()))) return failure();
  return OpCheck(*this).that(llvm::equal(getResultTypes(), getOperands().take_front(3).getTypes()),
                             "results of the types of the query, the key and the value");
}

}  // namespace meshwright
