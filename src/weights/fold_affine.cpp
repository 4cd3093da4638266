#include "weights/fold_affine.h"

#include <cmath>

#include "simplify/building.h"
#include "simplify/matching.h"
#include "weights/numbers.h"
#include "weights/weight_uses.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

/// Adjacent dimensions, in terms that no reshape changes: element `i` of the flattened tensor is at
/// position `i / stride % size` along them.
struct Span {
  int64_t stride = 1, size = 1;

  /// `dimensions` increase.
  static std::optional<Span> of(ArrayRef<int64_t> dimensions, ArrayRef<int64_t> shape) {
    if (dimensions.empty()) return Span();
    const int64_t stride = productOf(shape.drop_front(dimensions.back() + 1));
    const int64_t size = productOf(pick(shape, dimensions));
    if (stride * size != productOf(shape.drop_front(dimensions.front()))) return std::nullopt;
    return Span{stride, size};
  }

  bool contains(const Span& part) const {
    return part.size == 1 ||
           (part.stride % stride == 0 && stride * size % (part.stride * part.size) == 0);
  }
};

/// What the ops so far make of feature `f` of a product: `product * scales[f] + shifts[f]`.
struct Affine {
  std::vector<double> scales, shifts;

  /// Appends `kind` with `numbers` as its second operand, or else as its first.
  void append(PointwiseKind kind, ArrayRef<double> numbers, bool numbersComeFirst) {
    for (auto [scale, shift, number] : llvm::zip(scales, shifts, numbers)) {
      const bool negates = kind == Sub && numbersComeFirst;
      const double factor = kind == Mul ? number : kind == Div ? 1 / number : negates ? -1 : 1;
      scale *= factor;
      shift *= factor;
      if (kind == Add || kind == Sub) shift += kind == Add || negates ? number : -number;
    }
  }

  bool isFinite() const {
    return llvm::all_of(llvm::concat<const double>(scales, shifts),
                        [](double number) { return std::isfinite(static_cast<float>(number)); });
  }
};

class Folder {
 public:
  Folder(const WeightUse& use, const FixedValues& fixed)
      : product_(use.operand->getOwner()),
        side_(use.operand->getOperandNumber()),
        fixed_(fixed),
        end_(product_->getResult(0)) {
    if (auto convolution = dyn_cast<ConvolutionOp>(product_)) {
      features_ = {convolution.getResultLayout()[1]};
      weightFeatures_ = {convolution.getKernelLayout()[0]};
      return;
    }
    auto dot = cast<DotOp>(product_);
    const ArrayRef<int64_t> factors = side_ == 0 ? dot.getLhsFactors() : dot.getRhsFactors();
    features_ = llvm::filter_to_vector<6>(llvm::seq(rankOf(dot)), [&](int64_t factor) {
      return llvm::is_contained(factors, factor);
    });
    weightFeatures_ = positionsIn(factors, features_);
  }

  /// Returns how many ops it removed.
  int64_t fold() {
    const std::optional<Span> span = Span::of(features_, shapeOf(end_));
    if (!span || countOf(end_) == 0) return 0;
    Affine affine{std::vector(span->size, 1.0), std::vector(span->size, 0.0)};
    int64_t steps = 0;
    for (Value value = end_; value.hasOneUse();) {
      mlir::OpOperand& use = *value.use_begin();
      if (!isa<ReshapeOp, PointwiseOp>(use.getOwner())) break;
      value = use.getOwner()->getResult(0);
      if (isa<ReshapeOp>(use.getOwner())) continue;
      if (pointwiseOf(value, Convert) && isFloat(elementOf(value))) continue;
      if (!absorb(use, *span, affine)) break;
      end_ = value;
      ++steps;
    }
    const bool scales = llvm::any_of(affine.scales, [](double scale) { return scale != 1; });
    const bool shifts = llvm::any_of(affine.shifts, [](double shift) { return shift != 0; });
    if (steps <= (shifts && !scales ? 1 : 0)) return 0;
    rewrite(scales ? ArrayRef(affine.scales) : ArrayRef<double>(),
            shifts ? ArrayRef(affine.shifts) : ArrayRef<double>());
    return steps - (shifts ? 1 : 0);
  }

 private:
  bool absorb(mlir::OpOperand& use, const Span& features, Affine& affine) const {
    auto op = cast<PointwiseOp>(use.getOwner());
    const bool isSecond = use.getOperandNumber() == 1;
    if (!llvm::is_contained({Add, Sub, Mul, Div}, op.getKind()) ||
        (op.getKind() == Div && isSecond)) {
      return false;
    }
    const std::optional<std::vector<double>> numbers =
        byFeature(op.getOperand(isSecond ? 0 : 1), features);
    if (!numbers) return false;
    Affine longer = affine;
    longer.append(op.getKind(), *numbers, isSecond);
    if (!longer.isFinite()) return false;
    affine = std::move(longer);
    return true;
  }

  /// The number that `value` has for each feature, if it is fixed and varies with nothing else.
  std::optional<std::vector<double>> byFeature(Value value, const Span& features) const {
    if (!fixed_.contains(value)) return std::nullopt;
    value = storageOf(value);
    if (std::optional<double> uniform = uniformFloatOf(value))
      return std::vector(features.size, *uniform);
    const Spread spread = spreadOf(value).value_or(Spread{value, longDimensionsOf(shapeOf(value))});
    const std::optional<Span> varying = Span::of(spread.dimensions, shapeOf(value));
    if (!varying || !features.contains(*varying)) return std::nullopt;
    const Result<std::vector<double>> source = fixed_.evaluate(spread.source);
    if (!source.ok()) return std::nullopt;
    std::vector<double> numbers(features.size);
    for (auto [feature, number] : llvm::enumerate(numbers))
      number = (*source)[feature * features.stride / varying->stride % varying->size];
    return numbers;
  }

  void rewrite(ArrayRef<double> scales, ArrayRef<double> shifts) {
    mlir::OpBuilder builder(product_);
    TensorBuilder build(builder, product_->getLoc());
    const RankedTensorType type = typeOf(product_->getResult(0)).clone(workingTypeOf(product_));
    const auto apply = [&](PointwiseKind kind, Value value, ArrayRef<double> numbers,
                           ArrayRef<int64_t> dimensions) {
      if (numbers.empty()) return value;
      Value vector = build.constant(fromBytes(type.clone(pick(type.getShape(), features_)),
                                              fromNumbers(type.getElementType(), numbers)));
      return build.apply(kind, build.convert(value, type.getElementType()),
                         build.broadcast(vector, shapeOf(value), dimensions));
    };
    Values operands = product_->getOperands();
    operands[side_] = apply(Mul, operands[side_], scales, weightFeatures_);
    Value result =
        apply(Add, rebuild(build, product_, operands, type)->getResult(0), shifts, features_);
    end_.replaceAllUsesWith(build.reshape(build.convert(result, elementOf(end_)), shapeOf(end_)));
  }

  Operation* product_;
  unsigned side_;
  const FixedValues& fixed_;
  /// The dimensions of the product that the weight has too, and which those are in the weight.
  Dimensions features_, weightFeatures_;
  /// The result of the last op that is folded.
  Value end_;
};

bool isFoldable(const WeightUse& use, const FixedValues& fixed) {
  return isa<DotOp, ConvolutionOp>(use.operand->getOwner()) && fixed.contains(use.operand->get()) &&
         use.weight.hasOneUse() && llvm::all_of(use.path, std::mem_fn(&Operation::hasOneUse));
}

}  // namespace

int64_t foldAffineOps(FuncOp function) {
  const FixedValues fixed(function);
  int64_t removed = 0;
  for (const WeightUse& use : findWeightUses(function, fixed)) {
    if (isFoldable(use, fixed)) removed += Folder(use, fixed).fold();
  }
  eraseDeadOps(function.front());
  return removed;
}

}  // namespace meshwright
