// Fused batch normalisation and its gradient, in at least `f32`.
#include "ir/channels.h"
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

/// The channels of input 0. Each of `vectors` must have a float for every one.
std::optional<Channels> channelsOf(NodeLowering& op, ArrayRef<Value> vectors) {
  if (!requireRankFrom(op, 0, 4)) return std::nullopt;
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  const int64_t axis = channelAxisOf(op, std::ssize(shape));
  for (Value vector : vectors) {
    op.require(shapeOf(vector) == shape.slice(axis, 1) && isFloat(elementOf(vector)),
               "a scale and the like for each channel");
  }
  return op.ok() ? std::optional<Channels>(std::in_place, op, shape, axis) : std::nullopt;
}

Term inverseDeviation(NodeLowering& op, Term variance) {
  return (variance + op.attribute("epsilon", 1e-4f)).apply(Rsqrt);
}

/// Takes the tensor, the scale, the offset, and the running mean and variance. Gives the result,
/// the new running statistics, and those that it normalised with, for the gradient.
Values lowerBatchNorm(NodeLowering& op) {
  const bool isTraining = op.attribute("is_training", true);
  const float factor = op.attribute("exponential_avg_factor", 1.0f);
  const bool readsStatistics = !isTraining || factor != 1;
  std::optional<Channels> channels = channelsOf(op, op.inputs().slice(1, readsStatistics ? 4 : 2));
  if (!channels) return {};
  const Term x = widened(op, op.input());
  const auto vector = [&](size_t input) {
    return op.term(op.input(input)).to(elementOf(x.value()));
  };

  const Term mean = isTraining ? channels->mean(x) : vector(3);
  const Term centered = x - channels->spread(mean);
  const Term variance = isTraining ? channels->mean(centered * centered) : vector(4);
  const Term y = centered * channels->spread(inverseDeviation(op, variance) * vector(1)) +
                 channels->spread(vector(2));

  Term runningMean = mean, runningVariance = variance;
  if (isTraining) {
    const double count = channels->population();
    runningVariance = variance * (count / std::max(count - 1, 1.0));
  }
  if (isTraining && readsStatistics) {
    runningMean = vector(3) * (1 - factor) + runningMean * factor;
    runningVariance = vector(4) * (1 - factor) + runningVariance * factor;
  }
  Values results = {y.to(elementOf(op.input())).value()};
  for (Term statistic : {runningMean, runningVariance, mean, variance}) {
    results.push_back(statistic.to(elementOf(op.input(1))).value());
  }
  // The last output of the third version means nothing on a CPU.
  results.push_back(scalarLike(op, op.input(1), 0));
  return results;
}

/// Takes the gradient, the tensor, the scale, the mean and the variance.
Values lowerBatchNormGrad(NodeLowering& op) {
  std::optional<Channels> channels = channelsOf(op, op.inputs().slice(2, 3));
  if (!channels || !requireEqualShapes(op, op.inputs().take_front(2))) return {};
  const Term gradient = widened(op, op.input(0));
  const auto input = [&](size_t index) {
    return op.term(op.input(index)).to(elementOf(gradient.value()));
  };
  const Term inverse = inverseDeviation(op, input(4));
  const Term normal = (input(1) - channels->spread(input(3))) * channels->spread(inverse);
  const Term along = gradient * normal;
  const Term passed =
      op.attribute("is_training", true) ? channels->residual(gradient, normal, along) : gradient;
  const Type statistic = elementOf(op.input(3));
  const Value nothing = op.splat(RankedTensorType::get({0}, statistic), 0);
  return {(passed * channels->spread(input(2) * inverse)).to(elementOf(op.input())).value(),
          channels->sum(along).to(statistic).value(), channels->sum(gradient).to(statistic).value(),
          nothing, nothing};
}

constexpr Rule kRules[] = {
    {"FusedBatchNorm", lowerBatchNorm, "Ttttt", kFloats},
    {"FusedBatchNormGrad", lowerBatchNormGrad, "TTttt", kFloats},
    {"FusedBatchNormGradV2", lowerBatchNormGrad, "TTttt", kFloats},
    {"FusedBatchNormGradV3", lowerBatchNormGrad, "TTttts", kFloats},
    {"FusedBatchNormV2", lowerBatchNorm, "Ttttt", kFloats},
    {"FusedBatchNormV3", lowerBatchNorm, "Ttttt", kFloats},
};

}  // namespace

ArrayRef<Rule> batchNormRules() { return kRules; }

}  // namespace meshwright::tf
