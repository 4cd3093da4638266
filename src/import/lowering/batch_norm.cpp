// Batch normalisation, as sums and arithmetic in at least `f32`.
#include "import/lowering/rules.h"
#include "ir/channels.h"

namespace meshwright {
namespace {

/// The channels of the first operand.
class Features : public Channels {
 public:
  explicit Features(OpLowering& op)
      : Channels(op, shapeOf(op.operand()), op.integer("feature_index")),
        op_(op),
        shape_(shapeOf(op.operand())),
        dimension_(op.integer("feature_index")),
        epsilon_(op.real("epsilon")),
        element_(bytesOf(elementOf(op.operand())) < 4 ? op.ops().getF32Type()
                                                      : elementOf(op.operand())) {}

  /// Requires float operands, which are vectors of features unless they are among `whole`.
  bool check(ArrayRef<size_t> whole) {
    if (!op_.requireDimensions(dimension_, std::ssize(shape_), "feature_index")) return false;
    for (auto [i, operand] : llvm::enumerate(op_.operands())) {
      ArrayRef<int64_t> shape = llvm::is_contained(whole, i) ? shape_ : shape_.slice(dimension_, 1);
      op_.require(isFloat(elementOf(operand)) && shapeOf(operand) == shape,
                  "float operands, with a scale and the like for each feature");
    }
    return op_.ok();
  }

  Term operand(size_t index) { return Term(op_, op_.operand(index)).to(element_); }
  Term deviation(Term variance) { return (variance + epsilon_).apply(PointwiseKind::Sqrt); }
  /// Operands 1 and 2 are the scale and the offset.
  Term normalize(Term centered, Term variance) {
    return centered * spread(operand(1) / deviation(variance)) + spread(operand(2));
  }

 private:
  OpLowering& op_;
  ArrayRef<int64_t> shape_;
  int64_t dimension_;
  double epsilon_;
  Type element_;
};

Values lowerInference(OpLowering& op) {
  Features features(op);
  if (!features.check({0})) return {};
  Term centered = features.operand(0) - features.spread(features.operand(3));
  return op.convertToResults(features.normalize(centered, features.operand(4)).value());
}

Values lowerTraining(OpLowering& op) {
  Features features(op);
  if (!features.check({0})) return {};
  Term input = features.operand(0), mean = features.mean(input);
  Term centered = input - features.spread(mean), variance = features.mean(centered * centered);
  return op.convertToResults(
      {features.normalize(centered, variance).value(), mean.value(), variance.value()});
}

Values lowerGradient(OpLowering& op) {
  Features features(op);
  if (!features.check({0, 4})) return {};
  Term deviation = features.deviation(features.operand(3)), gradient = features.operand(4);
  Term normal =
      (features.operand(0) - features.spread(features.operand(2))) / features.spread(deviation);
  Term along = gradient * normal;
  Term residual = features.residual(gradient, normal, along);
  Term ofInput = residual * features.spread(features.operand(1) / deviation);
  return op.convertToResults(
      {ofInput.value(), features.sum(along).value(), features.sum(gradient).value()});
}

constexpr Rule kRules[] = {
    flexible({"batch_norm_grad", lowerGradient, 5, 3}),
    flexible({"batch_norm_inference", lowerInference, 5}),
    flexible({"batch_norm_training", lowerTraining, 3, 3}),
};

}  // namespace

ArrayRef<Rule> batchNormRules() { return kRules; }

}  // namespace meshwright
