#include "weights/quantize.h"

#include <cfloat>
#include <cmath>

#include "ir/source_place.h"
#include "simplify/building.h"
#include "simplify/matching.h"
#include "simplify/passes.h"
#include "weights/bound_arrays.h"
#include "weights/fold_affine.h"
#include "weights/weight_uses.h"

namespace meshwright {
namespace {

/// Leaving out -128 keeps the range symmetric.
constexpr double kLargestInteger = 127;

struct Quantized {
  mlir::DenseElementsAttr integers, scales;
  Dimensions channels;
  ConstantOp storage;
};

/// Calls `visit(element, channel)` with the numbers of each, both counted in row-major order.
template <typename Visit>
void forEachElement(ArrayRef<int64_t> shape, ArrayRef<int64_t> channels, const Visit& visit) {
  Dimensions steps(shape.size(), 0);
  for (auto [d, step] : llvm::zip(channels, rowMajorStrides(pick(shape, channels))))
    steps[d] = step;
  const Dimensions strides = rowMajorStrides(shape);
  for (int64_t row = 0, count = productOf(shape); row < count; row += shape.back()) {
    int64_t first = 0;
    for (int64_t d : channels) first += row / strides[d] % shape[d] * steps[d];
    for (int64_t i = 0; i < shape.back(); ++i) visit(row + i, first + i * steps.back());
  }
}

Quantized quantize(const WeightUse& use, ArrayRef<double> numbers, Deviation& error) {
  RankedTensorType type = typeOf(use.weight);
  const auto scaleType =
      type.clone(pick(type.getShape(), use.channels), workingTypeOf(use.operand->getOwner()));
  std::vector<double> scales(scaleType.getNumElements());
  forEachElement(type.getShape(), use.channels, [&](int64_t element, int64_t channel) {
    scales[channel] = std::max(scales[channel], std::abs(numbers[element]));
  });
  for (double& scale : scales) scale /= kLargestInteger;
  const std::vector<std::byte> storedScales = fromNumbers(scaleType.getElementType(), scales);
  scales = toNumbers(scaleType.getElementType(), storedScales);

  std::vector<int8_t> integers(numbers.size());
  forEachElement(type.getShape(), use.channels, [&](int64_t element, int64_t channel) {
    const double steps = scales[channel] == 0 ? 0 : numbers[element] / scales[channel];
    integers[element] =
        static_cast<int8_t>(std::lrint(std::clamp(steps, -kLargestInteger, kLargestInteger)));
    error.add(numbers[element], integers[element] * scales[channel]);
  });
  const auto integerType = type.clone(mlir::IntegerType::get(type.getContext(), 8));
  return {mlir::DenseElementsAttr::get(integerType, ArrayRef(integers)),
          fromBytes(scaleType, storedScales), use.channels};
}

std::string whyKept(const WeightUse& use, ArrayRef<double> numbers) {
  Type scale = workingTypeOf(use.operand->getOwner());
  const double limit = scale.isF64() ? DBL_MAX : FLT_MAX;
  if (!llvm::all_of(numbers, [&](double number) { return std::abs(number) <= limit; }))
    return "it is not finite";
  const int64_t scaleBytes = productOf(pick(shapeOf(use.weight), use.channels)) * bytesOf(scale);
  return countOf(use.weight) + scaleBytes < bytesOf(use.weight) ? "" : "it would be no smaller";
}

std::string nameOf(ConstantOp constant) {
  const std::string place = describeLocation(constant.getLoc());
  auto named = constant.getLoc()->findInstanceOf<mlir::NameLoc>();
  return place.empty() && named ? named.getName().str() : place;
}

/// Gives every user of `weight` its quantized value, and returns that in the type of the scales.
Value replace(Value weight, const Quantized& quantized) {
  mlir::OpBuilder builder(weight.getDefiningOp());
  TensorBuilder build(builder, quantized.storage->getLoc());
  const auto store = [&](mlir::DenseElementsAttr elements, StringRef suffix) {
    Value constant = build.constant(elements);
    if (auto name = quantized.storage->getAttrOfType<mlir::StringAttr>(kArrayNameAttribute)) {
      constant.getDefiningOp()->setDiscardableAttr(kArrayNameAttribute,
                                                   builder.getStringAttr(name.getValue() + suffix));
    }
    return constant;
  };
  Value integers = store(quantized.integers, ""), scales = store(quantized.scales, ".scale");
  Value converted = build.convert(integers, elementOf(scales));
  Value restored = build.apply(PointwiseKind::Mul, converted,
                               build.broadcast(scales, shapeOf(weight), quantized.channels));
  weight.replaceAllUsesWith(build.convert(restored, elementOf(weight)));
  return restored;
}

/// Takes `restored` to its user with no rounding on the way, which a kernel could not leave out.
void connect(const WeightUse& use, Value restored) {
  Operation* user = use.operand->getOwner();
  mlir::OpBuilder builder(user);
  TensorBuilder build(builder, user->getLoc());
  Type working = workingTypeOf(user);
  Value value = build.convert(restored, working);
  for (Operation* step : use.path) {
    if (isa<PointwiseOp>(step)) continue;
    Values operands = step->getOperands();
    operands[0] = value;
    value = rebuild(build, step, operands, typeOf(step->getResult(0)).clone(working))->getResult(0);
  }
  use.operand->set(value);

  Value result = user->getResult(0);
  Type narrow = elementOf(result);
  if (narrow == working) return;
  result.setType(typeOf(result).clone(working));
  builder.setInsertionPointAfter(user);
  Value rounded = build.convert(result, narrow);
  result.replaceAllUsesExcept(rounded, rounded.getDefiningOp());
}

}  // namespace

Result<QuantizationReport> quantizeWeights(FuncOp function) {
  // Among much else, this shows which of the values that a loop carries are its weights.
  PassContext context;
  simplifyRegion(function.getBody(), context);
  QuantizationReport report{.foldedOps = foldAffineOps(function)};

  const FixedValues fixed(function);
  const std::vector<WeightUse> uses = findWeightUses(function, fixed);
  llvm::MapVector<Value, Quantized> quantized;
  llvm::DenseSet<Value> seen;
  for (const WeightUse& use : uses) {
    if (!seen.insert(use.weight).second) continue;
    const Result<std::vector<double>> numbers = fixed.evaluate(use.weight);
    if (!numbers.ok()) return numbers.status();
    ConstantOp storage = fixed.storageOf(use.weight);
    WeightReport& weight = report.weights.emplace_back(WeightReport{
        nameOf(storage), toShape(use.weight.getType()), use.channels, {}, whyKept(use, *numbers)});
    if (!weight.whyKept.empty()) continue;
    (quantized[use.weight] = quantize(use, *numbers, weight.error)).storage = storage;
  }

  llvm::DenseMap<Value, Value> restored;
  for (const auto& [weight, value] : quantized) restored[weight] = replace(weight, value);
  for (const WeightUse& use : uses) {
    if (Value value = restored.lookup(use.weight)) connect(use, value);
  }
  eraseDeadOps(function.front());
  return report;
}

}  // namespace meshwright
