// Pooling and its gradients, and other ops on windows.
#include "tensorflow/lowering/ops/indexing.h"
#include "tensorflow/lowering/ops/windows.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

/// The sizes and strides are attributes, or the two inputs that follow the first `tensors`.
Windows poolsOf(NodeLowering& op, ArrayRef<int64_t> shape, size_t tensors) {
  const bool areInputs = op.inputs().size() > tensors;
  Dimensions sizes = areInputs ? op.knownVector(tensors) : listAttribute(op, "ksize");
  Dimensions strides = areInputs ? op.knownVector(tensors + 1) : listAttribute(op, "strides");
  return slideWindows(op, shape, std::move(sizes), std::move(strides), Dimensions(shape.size(), 1));
}

/// No holes are made in the input unless `spacing` is given.
Term reduceWindows(NodeLowering& op, PointwiseKind combiner, Term input, Value init,
                   const Windows& windows, ArrayRef<int64_t> spacing = {}) {
  const Value value = input.value();
  const Dimensions ones(rankOf(value), 1);
  auto reduce = op.create<ReduceWindowOp>(Type(typeOf(value).clone(windows.positions)), value, init,
                                          windows.sizes, windows.strides, windows.low,
                                          spacing.empty() ? ArrayRef(ones) : spacing, ones);
  op.fillCombiner(reduce.getBody(), combiner, elementOf(value));
  return op.term(reduce.getResult(0));
}

Term sumWindows(NodeLowering& op, Term input, const Windows& windows,
                ArrayRef<int64_t> spacing = {}) {
  return reduceWindows(op, Add, input, scalarLike(op, input.value(), 0), windows, spacing);
}

bool requireGradient(NodeLowering& op, Value gradient, const Windows& windows) {
  return op.require(shapeOf(gradient) == ArrayRef(windows.positions), "the gradient of its output");
}

/// Unlike `Max`, this passes over NaN, and gives no less than the lowest finite value.
Values lowerMaxPool(NodeLowering& op) {
  const Windows windows = poolsOf(op, shapeOf(op.input()), 1);
  if (!op.ok()) return {};
  const Value lowest = finiteIdentity(op, Max, op.input());
  const Term x = op.term(op.input()), floor = op.term(broadcastTo(op, lowest, shapeOf(op.input())));
  return {reduceWindows(op, Max, (x > floor).choose(x, floor), lowest, windows).value()};
}

Values lowerMaxPoolGrad(NodeLowering& op) {
  const Value input = op.input(0), gradient = op.input(2);
  const Windows windows = poolsOf(op, shapeOf(input), 3);
  if (!requireGradient(op, gradient, windows)) return {};
  auto result = op.create<SelectAndScatterOp>(typeOf(gradient).clone(shapeOf(input)), input,
                                              gradient, scalarLike(op, gradient, 0), windows.sizes,
                                              windows.strides, windows.low);
  op.fillCombiner(result.getScatter(), Add, elementOf(gradient));
  const mlir::OpBuilder::InsertionGuard guard(op.ops());
  const Type scalar = RankedTensorType::get({}, elementOf(input));
  mlir::Block* select = op.ops().createBlock(&result.getSelect(), {}, {scalar, scalar},
                                             {op.location(), op.location()});
  op.create<YieldOp>(op.apply(Not, op.apply(Lt, select->getArguments())));
  return {result};
}

/// Divides each element of `pooled` by the number of elements of the input in its window.
Term perElement(NodeLowering& op, Term pooled, const Windows& windows, ArrayRef<int64_t> input) {
  Term count = pooled.splat(1);
  for (int64_t d = 0; d < std::ssize(input); ++d) {
    const auto size = static_cast<double>(windows.sizes[d]);
    const int64_t last = (windows.positions[d] - 1) * windows.strides[d] + windows.reachAlong(d);
    if (windows.low[d] == 0 && last < input[d]) {
      count = count * size;
      continue;
    }
    const Term start = positionsAlong(op, windows.positions[d], 0).to(op.ops().getI64Type()) *
                           static_cast<double>(windows.strides[d]) -
                       static_cast<double>(windows.low[d]);
    const Term inside =
        (start + size).apply(Min, static_cast<double>(input[d])) - start.apply(Max, 0);
    count = count * op.term(op.broadcast(inside.to(elementOf(pooled.value())).value(),
                                         windows.positions, d));
  }
  return pooled / count;
}

Values lowerAvgPool(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  const Windows windows = poolsOf(op, shape, 1);
  if (!op.ok()) return {};
  const Term sums = sumWindows(op, widened(op, op.input()), windows);
  return {perElement(op, sums, windows, shape).to(elementOf(op.input())).value()};
}

Values lowerAvgPoolGrad(NodeLowering& op) {
  const Dimensions shape = op.knownVector(0);
  if (!op.requireShape(shape)) return {};
  const Windows windows = poolsOf(op, shape, 2);
  if (!requireGradient(op, op.input(1), windows)) return {};
  // Each element sums the shares of the windows that hold it.
  Windows holders = windows;
  holders.positions = shape;
  holders.strides = windows.dilations;
  for (int64_t d = 0; d < std::ssize(shape); ++d)
    holders.low[d] = windows.reachAlong(d) - windows.low[d];
  const Term shares = perElement(op, widened(op, op.input(1)), windows, shape);
  return {sumWindows(op, shares, holders, windows.strides).to(elementOf(op.input(1))).value()};
}

Values lowerExtractImagePatches(NodeLowering& op) {
  if (!requireRank(op, 0, 4)) return {};
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  Dimensions sizes = listAttribute(op, "ksizes"), strides = listAttribute(op, "strides");
  const Windows windows = slideWindows(op, shape, sizes, strides, listAttribute(op, "rates"));
  if (!op.ok() ||
      !op.require(sizes[0] * sizes[3] == 1 && strides[0] * strides[3] == 1,
                  "patches across space only") ||
      !op.requireShape(joined({windows.positions, sizes}))) {
    return {};
  }
  // Each spatial axis becomes one of positions and one of taps.
  Value patches = op.input();
  for (int64_t d : {2, 1}) {
    const Dimensions grid = {windows.positions[d], sizes[d]};
    const auto steps = [&](int64_t axis, int64_t step) {
      return positionsAlong(op, grid, axis).to(op.ops().getI64Type()) * static_cast<double>(step);
    };
    Dimensions full(shapeOf(patches)), low(full.size(), 0);
    full[d] = std::max<int64_t>(grid[0] - 1, 0) * strides[d] + windows.reachAlong(d) + 1;
    low[d] = windows.low[d];
    if (!op.requireShape(full)) return {};
    patches = padded(op, patches, scalarLike(op, patches, 0), full, low);
    patches = gatherAlong(op, patches,
                          (steps(0, strides[d]) + steps(1, windows.dilations[d])).value(), d);
  }
  Dimensions result = windows.positions;
  result[3] *= sizes[1] * sizes[2];
  return {op.reshape(op.transpose(patches, {0, 1, 3, 2, 4, 5}), result)};
}

/// Local response normalisation divides each channel by a power of its neighbours' energy.
class LocalResponse {
 public:
  explicit LocalResponse(NodeLowering& op)
      : alpha(op.attribute("alpha", 1.0f)), beta(op.attribute("beta", 0.5f)), op_(op) {
    const auto radius = op.attribute<int64_t>("depth_radius", 5);
    op.require(radius >= 0, "a radius that is not negative");
    if (!requireRank(op, 0, 4) || !requireEqualShapes(op, op.inputs())) return;
    const ArrayRef<int64_t> shape = shapeOf(op.input());
    const int64_t reach = std::min(radius, shape[3]);
    const Dimensions ones(4, 1);
    windows_ = {{1, 1, 1, 2 * reach + 1}, ones, ones, {0, 0, 0, reach}, Dimensions(shape)};
  }

  Term sumNeighbours(Term x) { return sumWindows(op_, x, windows_); }
  Term energy(Term x) { return sumNeighbours(x * x) * alpha + op_.attribute("bias", 1.0f); }

  const double alpha, beta;

 private:
  NodeLowering& op_;
  Windows windows_;
};

Values lowerLrn(NodeLowering& op) {
  LocalResponse response(op);
  if (!op.ok()) return {};
  const Term x = widened(op, op.input());
  return {(x * response.energy(x).apply(Pow, -response.beta)).to(elementOf(op.input())).value()};
}

Values lowerLrnGrad(NodeLowering& op) {
  LocalResponse response(op);
  if (!op.ok()) return {};
  const Term gradient = widened(op, op.input(0)), x = widened(op, op.input(1));
  const Term energy = response.energy(x);
  const Term shared = response.sumNeighbours(gradient * widened(op, op.input(2)) / energy);
  const Term direct = gradient * energy.apply(Pow, -response.beta);
  return {(direct - x * shared * (2 * response.alpha * response.beta))
              .to(elementOf(op.input()))
              .value()};
}

constexpr Rule kRules[] = {
    {"AvgPool", lowerAvgPool, "T", kFloats},
    {"AvgPool3D", lowerAvgPool, "T", kFloats},
    {"AvgPool3DGrad", lowerAvgPoolGrad, "kT", kFloats},
    {"AvgPoolGrad", lowerAvgPoolGrad, "kT", kFloats},
    {"ExtractImagePatches", lowerExtractImagePatches, "t"},
    {"LRN", lowerLrn, "T", kFloats},
    {"LRNGrad", lowerLrnGrad, "TTT", kFloats},
    {"MaxPool", lowerMaxPool, "T", kReals},
    {"MaxPool3D", lowerMaxPool, "T", kFloats},
    {"MaxPool3DGrad", lowerMaxPoolGrad, "TsT", kFloats},
    {"MaxPoolGrad", lowerMaxPoolGrad, "TsT", kReals},
    {"MaxPoolGradV2", lowerMaxPoolGrad, "TsTkk", kReals},
    {"MaxPoolV2", lowerMaxPool, "Tkk", kReals},
};

}  // namespace

ArrayRef<Rule> poolingRules() { return kRules; }

}  // namespace meshwright::tf
