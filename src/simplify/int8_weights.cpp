#include "simplify/int8_weights.h"

#include <llvm/ADT/TypeSwitch.h>

#include "simplify/building.h"
#include "simplify/matching.h"
#include "simplify/reshaped_dimensions.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// How many ops may lie between the integers and their user.
constexpr int kLongestChain = 8;
/// The convolution kernel widens no integers beyond five spatial dimensions.
constexpr int64_t kHighestConvolutionRank = 7;

/// A tensor seen as `convert(integers) * broadcast(scale)`. The scale may be null. It has the rank
/// of the integers, and size 1 along the dimensions in which it does not vary.
struct Scaled {
  Value integers, scale;

  Dimensions varying() const { return scale ? longDimensionsOf(shapeOf(scale)) : Dimensions(); }
};

Dimensions onlyAlong(ArrayRef<int64_t> dimensions, ArrayRef<int64_t> shape) {
  Dimensions sizes(shape.size(), 1);
  for (int64_t d : dimensions) sizes[d] = shape[d];
  return sizes;
}

/// What `factor` repeats, in the form of a scale; or null.
Value asScale(Value factor, TensorBuilder& build) {
  if (mlir::DenseElementsAttr uniform = uniformConstantOf(factor))
    return build.constant(uniform.resizeSplat(typeOf(factor).clone(Dimensions(rankOf(factor), 1))));
  auto broadcast = factor.getDefiningOp<BroadcastOp>();
  if (!broadcast) return {};
  return build.reshape(broadcast.getInput(), onlyAlong(broadcast.getDimensions(), shapeOf(factor)));
}

/// The scale that the result of a movement has, or null if it would be as large as that result.
Value moveScale(Operation* op, const Scaled& input, TensorBuilder& build) {
  ArrayRef<int64_t> shape = shapeOf(op->getResult(0));
  const Dimensions varying = input.varying();
  return llvm::TypeSwitch<Operation*, Value>(op)
      .Case([&](ReshapeOp) {
        auto made = reshapedDimensions(shapeOf(input.integers), varying, shape);
        return made ? build.reshape(input.scale, onlyAlong(*made, shape)) : Value();
      })
      .Case([&](TransposeOp transpose) {
        return build.transpose(input.scale, transpose.getPermutation());
      })
      .Case([&](SliceOp slice) {
        Dimensions starts(shape.size(), 0);
        for (int64_t d : varying) starts[d] = slice.getStarts()[d];
        return build.slice(input.scale, starts, onlyAlong(varying, shape), slice.getStrides());
      })
      .Case<DynamicSliceOp, ReverseOp>([&](auto) {
        Values operands = op->getOperands();
        operands[0] = input.scale;
        return rebuild(build, op, operands, typeOf(input.scale).clone(onlyAlong(varying, shape)))
            ->getResult(0);
      });
}

/// Applies `op` to the integers in place of its first operand.
Value moveIntegers(Operation* op, Value integers, TensorBuilder& build) {
  Values operands = op->getOperands();
  operands[0] = integers;
  return rebuild(build, op, operands, typeOf(op->getResult(0)).clone(elementOf(integers)))
      ->getResult(0);
}

std::optional<Scaled> asScaled(Value value, TensorBuilder& build, int depth = 0) {
  if (elementOf(value).isSignlessInteger(8)) return Scaled{value};
  Operation* op = value.getDefiningOp();
  // These three hold every 8-bit integer exactly.
  Type element = elementOf(value);
  if (!op || depth == kLongestChain || !(element.isF32() || element.isF16() || element.isBF16()))
    return std::nullopt;

  if (isa<ReshapeOp, TransposeOp, SliceOp, DynamicSliceOp, ReverseOp>(op)) {
    std::optional<Scaled> input = asScaled(op->getOperand(0), build, depth + 1);
    if (!input) return std::nullopt;
    Value scale = input->scale ? moveScale(op, *input, build) : Value();
    if (input->scale && !scale) return std::nullopt;
    return Scaled{moveIntegers(op, input->integers, build), scale};
  }
  if (pointwiseOf(value, Convert)) {
    std::optional<Scaled> input = asScaled(op->getOperand(0), build, depth + 1);
    return input && !input->scale ? input : std::nullopt;
  }
  // A narrower product is rounded, which could not be left out.
  if (!pointwiseOf(value, Mul) || !element.isF32()) return std::nullopt;
  for (int side : {0, 1}) {
    Value scale = asScale(op->getOperand(side), build);
    if (!scale) continue;
    std::optional<Scaled> input = asScaled(op->getOperand(1 - side), build, depth + 1);
    return input && !input->scale ? std::optional(Scaled{input->integers, scale}) : std::nullopt;
  }
  return std::nullopt;
}

/// Multiplies `value` by the scale of `weights`, whose varying dimensions run along `dimensions`.
Value applyScale(Value value, const Scaled& weights, ArrayRef<int64_t> dimensions,
                 TensorBuilder& build) {
  if (!weights.scale) return value;
  return build.apply(Mul, value,
                     build.broadcast(squeeze(build, weights.scale), shapeOf(value), dimensions));
}

Value readInt8(DotOp dot, TensorBuilder& build) {
  const ArrayRef<int64_t> factors[] = {dot.getLhsFactors(), dot.getRhsFactors()};
  for (int side : {1, 0}) {
    Values operands = dot->getOperands();
    std::optional<Scaled> weights = asScaled(operands[side], build);
    if (!weights || weights->integers == operands[side]) continue;
    operands[side] = weights->integers;
    const Dimensions varying = pick(factors[side], weights->varying());
    if (llvm::all_of(varying, [&](int64_t factor) { return factor < rankOf(dot); })) {
      return applyScale(rebuild(build, dot, operands, dot.getType())->getResult(0), *weights,
                        varying, build);
    }
    Value& other = operands[1 - side];
    const Dimensions shared = positionsIn(factors[1 - side], varying);
    if (shared.size() != varying.size() || asScaled(other, build)) continue;
    other = applyScale(build.convert(other, elementOf(dot)), *weights, shared, build);
    return rebuild(build, dot, operands, dot.getType())->getResult(0);
  }
  return {};
}

Value readInt8(ConvolutionOp op, TensorBuilder& build) {
  if (rankOf(op) > kHighestConvolutionRank) return {};
  std::optional<Scaled> weights = asScaled(op.getKernel(), build);
  if (!weights || weights->integers == op.getKernel()) return {};
  const Dimensions varying = weights->varying();
  const Dimensions features = positionsIn(op.getKernelLayout().take_front(1), varying);
  if (features.size() != varying.size()) return {};
  Value product =
      rebuild(build, op, {op.getInput(), weights->integers}, op.getType())->getResult(0);
  return applyScale(product, *weights, pick(op.getResultLayout().drop_front(), features), build);
}

Value readInt8(GatherOp op, TensorBuilder& build) {
  std::optional<Scaled> table = asScaled(op.getTable(), build);
  if (!table) return {};
  Value rows = build.convert(moveIntegers(op, table->integers, build), elementOf(op));
  if (!table->scale) return rows;
  // Simplification reduces this to a gather from the scale itself.
  Value scales =
      build.broadcast(squeeze(build, table->scale), shapeOf(op.getTable()), table->varying());
  return build.apply(Mul, rows, moveIntegers(op, scales, build));
}

class Int8Reader : public Sweep {
 public:
  explicit Int8Reader(Fuel& fuel) : fuel_(fuel) {}

 private:
  Values rewrite(Operation* op, TensorBuilder& build) override {
    Value replacement = llvm::TypeSwitch<Operation*, Value>(op)
                            .Case<DotOp, ConvolutionOp, GatherOp>([&](auto user) {
                              return elementOf(user).isF32() ? readInt8(user, build) : Value();
                            })
                            .Default(Value());
    return replacement && fuel_.spend() ? Values{replacement} : Values();
  }

  Fuel& fuel_;
};

}  // namespace

LogicalResult readInt8Weights(FuncOp function, PassContext& context) {
  if (Int8Reader(context.fuel).run(function.getBody())) eraseDeadOps(function.front());
  return success();
}

}  // namespace meshwright
