#include "ir/attention_op.h"

#include "ir/op_check.h"

#define GET_OP_CLASSES
#include "ir/attention_op.cpp.inc"

namespace meshwright {

Dimensions AttentionOp::getFactorSizes() {
  Dimensions sizes(getType().getShape());
  sizes.append(2, 1);
  for (auto [factor, size] : llvm::zip(getKeyFactors(), shapeOf(getKey()))) {
    if (factor >= getType().getRank()) sizes[factor] = size;
  }
  return sizes;
}

Dimensions AttentionOp::getSteps(unsigned operand) {
  Dimensions steps(getType().getRank() + 2, 0);
  const Dimensions strides = rowMajorStrides(shapeOf(getOperand(operand)));
  const ArrayRef<int64_t> factors = getFactors()[operand];
  for (auto [factor, stride] : llvm::zip(factors, strides)) steps[factor] = stride;
  return steps;
}

LogicalResult AttentionOp::verify() {
  const int64_t keys = getType().getRank();
  OpCheck check(*this);
  for (auto [operand, factors] : llvm::zip(getOperands(), getFactors())) {
    check.lengths({factors}, rankOf(operand)).distinctBelow(factors, keys + 2);
  }
  if (check.failed()) return check;
  const Dimensions sizes = getFactorSizes();
  for (auto [operand, factors] : llvm::zip(getOperands(), getFactors())) {
    for (auto [size, factor] : llvm::zip(shapeOf(operand), factors))
      check.that(size == sizes[factor], "one size for each factor");
  }
  for (ArrayRef<int64_t> factors : {getMaskFactors(), getBiasFactors()})
    check.that(factors.empty() || factors.back() == keys,
               "a mask and a bias that end with the keys");
  for (Value array : {getQuery(), getKey(), getValue(), getBias(), getResult()})
    check.that(elementOf(array).isF32(), "f32");
  return check.that(isBool(elementOf(getMask())), "a mask of booleans");
}

}  // namespace meshwright
