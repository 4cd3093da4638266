// Reductions, running reductions, and the positions of extremes.
#include "tensorflow/lowering/ops/indexing.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

/// Reduces with `reduce` over the axes that input 1 names.
Values reduceNamedAxes(NodeLowering& op, llvm::function_ref<Value(ArrayRef<int64_t>)> reduce) {
  Dimensions axes = op.knownIntegers(1);
  for (int64_t& axis : axes) axis = axisAmong(op, axis, rankOf(op.input()));
  llvm::sort(axes);
  if (!op.require(std::ranges::adjacent_find(axes) == axes.end(), "distinct axes")) return {};
  const Value result = reduce(axes);
  if (!op.attribute("keep_dims", false)) return {result};
  Dimensions shape(shapeOf(op.input()));
  for (int64_t axis : axes) shape[axis] = 1;
  return {op.reshape(result, shape)};
}

template <PointwiseKind Kind>
Values lowerReduction(NodeLowering& op) {
  return reduceNamedAxes(op, [&](ArrayRef<int64_t> axes) {
    return Kind == Add ? summed(op, op.term(op.input()), axes).value()
                       : op.reduce(Kind, op.input(), axes);
  });
}

Values lowerMean(NodeLowering& op) {
  return reduceNamedAxes(op, [&](ArrayRef<int64_t> axes) {
    const Type element = elementOf(op.input());
    Term input = widened(op, op.input());
    int64_t count = productOf(pick(shapeOf(op.input()), axes));
    if (isInteger(element)) {
      input =
          input.to(isSigned(element) ? op.ops().getI64Type() : op.ops().getIntegerType(64, false));
      count = std::max<int64_t>(count, 1);
    }
    return (summed(op, input, axes) / static_cast<double>(count)).to(element).value();
  });
}

Values lowerEuclideanNorm(NodeLowering& op) {
  return reduceNamedAxes(op, [&](ArrayRef<int64_t> axes) {
    const Term x = widened(op, op.input());
    return summed(op, x * conjugated(x), axes).apply(Sqrt).to(elementOf(op.input())).value();
  });
}

Values lowerL2Loss(NodeLowering& op) {
  const Term x = widened(op, op.input());
  const Term squares = summed(op, x * x, axesBetween(0, rankOf(op.input())));
  return {(squares * 0.5).to(elementOf(op.input())).value()};
}

Values lowerBiasAddGrad(NodeLowering& op) {
  if (!requireRankFrom(op, 0, 2)) return {};
  const int64_t rank = rankOf(op.input());
  return {summed(op, op.term(op.input()), complementOf(channelAxisOf(op, rank), rank)).value()};
}

/// The running reduction along the axis that input 1 names. `combine` works on scalars.
Values scan(NodeLowering& op, Value input, double initial,
            llvm::function_ref<Term(Term, Term)> combine) {
  const int64_t axis = axisAmong(op, op.knownInteger(1), rankOf(input));
  if (!op.ok()) return {};
  const bool isReverse = op.attribute("reverse", false);
  const Value init = scalarLike(op, input, initial);
  if (op.attribute("exclusive", false)) {
    Dimensions shift(rankOf(input), 0);
    shift[axis] = isReverse ? -1 : 1;
    input = padded(op, input, init, shapeOf(input), shift);
  }
  auto result = op.create<ScanOp>(input.getType(), input, init, axis, isReverse);
  {
    const mlir::OpBuilder::InsertionGuard guard(op.ops());
    mlir::Block* body = op.ops().createBlock(
        &result.getBody(), {}, {init.getType(), init.getType()}, {op.location(), op.location()});
    op.create<YieldOp>(
        combine(op.term(body->getArgument(0)), op.term(body->getArgument(1))).value());
  }
  return {op.convert(result, elementOf(op.input()))};
}

template <PointwiseKind Kind>
Values lowerCumulative(NodeLowering& op) {
  return scan(op, op.input(), Kind == Mul, [](Term a, Term b) { return a.apply(Kind, b); });
}

Values lowerCumulativeLogSumExp(NodeLowering& op) {
  return scan(op, widened(op, op.input()).value(), -INFINITY, [](Term a, Term b) {
    // Equal infinities have no difference.
    const Term gap = a.is(b).choose(a.splat(0), (a - b).apply(Abs));
    return a.apply(Max, b) + (-gap).apply(Exp).apply(Log1p);
  });
}

/// The first position of the extreme. A NaN or an infinity on the wrong side counts as the worst
/// finite value.
template <PointwiseKind Kind>
Values lowerArgExtreme(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  const int64_t axis = axisAmong(op, op.knownInteger(1), std::ssize(shape));
  const Type index = op.typeAttribute("output_type", DataType::Int64);
  if (!op.ok() || !op.require(shape[axis] > 0, "elements along its axis")) return {};
  Term x = op.term(op.input());
  if (isFloat(elementOf(op.input()))) {
    const Term worst = op.term(broadcastTo(op, finiteIdentity(op, Kind, op.input()), shape));
    x = x.apply(Kind == Max ? Gt : Lt, worst).choose(x, worst);
  }
  const Value best = op.reduce(Kind, x.value(), axis);
  const Term isBest =
      x.is(op.term(op.broadcast(best, shape, complementOf(axis, std::ssize(shape)))));
  const Term positions =
      isBest.choose(positionsAlong(op, shape, axis), static_cast<double>(shape[axis]));
  return {op.convert(op.reduce(Min, positions.value(), axis), index)};
}

Values lowerTopK(NodeLowering& op) {
  const int64_t k = op.knownInteger(1);
  const Type index = op.typeAttribute("index_type", DataType::Int32);
  if (!requireRankFrom(op, 0, 1) ||
      !op.require(k >= 0 && k <= shapeOf(op.input()).back(), "a k within its last dimension")) {
    return {};
  }
  RankedTensorType type = typeOf(op.input()).clone(joined({shapeOf(op.input()).drop_back(), k}));
  // Adding zero makes the two zeros tie.
  auto top =
      op.create<TopKOp>(type, type.clone(op.ops().getI32Type()), (op.term(op.input()) + 0).value());
  return {top.getValues(), op.convert(top.getIndices(), index)};
}

/// False for a target out of range, and for a row that is not all finite.
Values lowerInTopK(NodeLowering& op) {
  if (!requireRank(op, 0, 2) ||
      !op.require(shapeOf(op.input(1)) == shapeOf(op.input()).take_front(),
                  "a target for each row") ||
      (op.inputs().size() == 3 && !requireRank(op, 2, 0))) {
    return {};
  }
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  const Type count = op.ops().getI64Type();
  const Value k = op.inputs().size() == 3 ? op.convert(op.input(2), count)
                                          : op.integers(op.attribute<int64_t>("k"), {}, count);
  const Term x = op.term(op.input());
  const Value target = gatherAlong(op, op.input(), op.input(1), 1, 1);
  const Term better =
      summed(op, (x > op.term(op.broadcast(target, shape, Dimensions{0}))).to(count), 1);
  const Term isFinite = op.term(op.reduce(And, x.apply(IsFinite).value(), 1));
  return {((better < op.term(broadcastTo(op, k, shape[0]))) & isFinite &
           isOutside(op, op.input(1), shape[1]).apply(Not))
              .value()};
}

constexpr Rule kRules[] = {
    {"All", lowerReduction<And>, "bk"},
    {"Any", lowerReduction<Or>, "bk"},
    {"ArgMax", lowerArgExtreme<Max>, "Tk", kOrdered},
    {"ArgMin", lowerArgExtreme<Min>, "Tk", kOrdered},
    {"BiasAddGrad", lowerBiasAddGrad, "T", kNumbers},
    {"Cumprod", lowerCumulative<Mul>, "Tk", kNumbers},
    {"Cumsum", lowerCumulative<Add>, "Tk", kNumbers},
    {"CumulativeLogsumexp", lowerCumulativeLogSumExp, "Tk", kFloats},
    {"EuclideanNorm", lowerEuclideanNorm, "Tk", kInexact},
    {"InTopK", lowerInTopK, "ti"},
    {"InTopKV2", lowerInTopK, "tii"},
    {"L2Loss", lowerL2Loss, "T", kFloats},
    {"Max", lowerReduction<Max>, "Tk", kReals},
    {"Mean", lowerMean, "Tk", kNumbers},
    {"Min", lowerReduction<Min>, "Tk", kReals},
    {"Prod", lowerReduction<Mul>, "Tk", kNumbers},
    {"Sum", lowerReduction<Add>, "Tk", kNumbers},
    {"TopKV2", lowerTopK, "Tk", kReals},
};

}  // namespace

ArrayRef<Rule> reductionRules() { return kRules; }

}  // namespace meshwright::tf
