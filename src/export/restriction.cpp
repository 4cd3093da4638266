#include "export/restriction.h"

#include <llvm/ADT/TypeSwitch.h>

#include "simplify/building.h"
#include "simplify/legal_forms.h"
#include "simplify/matching.h"

namespace meshwright {
namespace {

using enum PointwiseKind;

Values restrictOp(PointwiseOp op, TensorBuilder& build) {
  const PointwiseKind kind = op.getKind();
  Value input = op.getInputs().back();
  Type element = elementOf(input);
  if (isComplex(element)) {
    if (kind == Convert && !isComplex(elementOf(op)))
      return {build.convert(build.apply(Real, input), elementOf(op))};
    const bool orders = llvm::is_contained({Max, Min, Lt, Le, Gt, Ge}, kind);
    return orders ? replacementOf(expandComplex(op, build)) : Values();
  }
  if (isBool(element) && llvm::is_contained({Add, Max, Mul, Min}, kind))
    return {build.apply(kind == Add || kind == Max ? Or : And, op.getInputs())};
  if (element.isUnsignedInteger() && kind == Abs) return {input};
  if (element.isUnsignedInteger() && kind == Sign)
    return {build.apply(Min, input, build.splatBits(typeOf(input), 1))};
  return {};
}

Values restrictOp(IotaOp op, TensorBuilder& build) {
  if (!isBool(elementOf(op))) return {};
  Value counts = build.iota(op.getType().clone(build.ops().getI64Type()), op.getDimension());
  return {build.convert(counts, elementOf(op))};
}

/// XLA takes such a start for a negative one.
bool mayExceedI64(Value start) { return elementOf(start).isUnsignedInteger(64); }

/// As `i64`, in which no start is in range that was not before.
Value widenStart(Value start, TensorBuilder& build) {
  if (mayExceedI64(start))
    start = build.apply(Min, start, build.splatBits(typeOf(start), INT64_MAX));
  return build.convert(start, build.ops().getI64Type());
}

template <typename Op>
Values unifyStarts(Op op, TensorBuilder& build) {
  if (llvm::all_equal(op.getStarts().getTypes()) && llvm::none_of(op.getStarts(), mayExceedI64))
    return {};
  Values operands = op->getOperands();
  for (Value& start : llvm::MutableArrayRef(operands).take_back(op.getStarts().size()))
    start = widenStart(start, build);
  return rebuild(build, op, operands, op.getType())->getResults();
}

Values convertOperands(Operation* op, TensorBuilder& build) {
  const auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return build.convert(operand, elementOf(op->getResult(0)));
  });
  if (llvm::equal(operands, op->getOperands())) return {};
  return rebuild(build, op, operands, op->getResultTypes())->getResults();
}

/// The factors that `dot_general` gives its result: the shared ones, then each operand's own.
Dimensions resultOrderOf(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs, int64_t rank) {
  Dimensions order = llvm::filter_to_vector<6>(llvm::seq(rank), [&](int64_t factor) {
    return llvm::is_contained(lhs, factor) && llvm::is_contained(rhs, factor);
  });
  for (int64_t factor : llvm::concat<const int64_t>(lhs, rhs)) {
    if (factor < rank && !llvm::is_contained(order, factor)) order.push_back(factor);
  }
  return order;
}

Values restrictOp(DotOp op, TensorBuilder& build) {
  if (Values converted = convertOperands(op, build); !converted.empty()) return converted;
  const ArrayRef<int64_t> lhs = op.getLhsFactors(), rhs = op.getRhsFactors();
  const Dimensions order = resultOrderOf(lhs, rhs, rankOf(op));
  if (llvm::is_sorted(order)) return {};
  if (llvm::is_sorted(resultOrderOf(rhs, lhs, rankOf(op))))
    return {build.create<DotOp>(op.getType(), op.getRhs(), op.getLhs(), rhs, lhs)};
  Dimensions factors = order;
  llvm::copy_if(lhs, std::back_inserter(factors), [&](int64_t f) { return f >= rankOf(op); });
  Value product =
      build.create<DotOp>(op.getType().clone(pick(shapeOf(op), order)), op.getLhs(), op.getRhs(),
                          positionsIn(factors, lhs), positionsIn(factors, rhs));
  return {build.transpose(product, sortingOrderOf(order))};
}

Values restrictOp(ConvolutionOp op, TensorBuilder& build) {
  Dimensions reversed;
  for (auto [flag, d] : llvm::zip(op.getReversed(), op.getKernelLayout().drop_front(2))) {
    if (flag != 0) reversed.push_back(d);
  }
  if (reversed.empty()) return convertOperands(op, build);
  llvm::sort(reversed);
  Value kernel = build.create<ReverseOp>(op.getKernel().getType(), op.getKernel(), reversed);
  auto forward = cast<ConvolutionOp>(rebuild(build, op, {op.getInput(), kernel}, op.getType()));
  forward.setReversed(Dimensions(op.getReversed().size(), 0));
  return {forward};
}

Values restrictOp(TriangularSolveOp op, TensorBuilder& build) {
  if (!op.getConjugate() || op.getTranspose()) return {};
  Value a = op.getA();
  if (isComplex(elementOf(a))) {
    Value real = build.apply(Real, a);
    a = build.apply(Complex, real, build.apply(Neg, build.apply(Imag, a)));
  }
  auto plain = cast<TriangularSolveOp>(rebuild(build, op, {a, op.getB()}, op.getType()));
  plain.setConjugate(false);
  return {plain};
}

/// StableHLO may count an initial value any number of times, and pads windows with it.
template <typename Op>
Values startFromIdentity(Op op, TensorBuilder& build) {
  const std::optional<PointwiseKind> combiner = combinerOf(op.getBody());
  if (!combiner) return {};
  Value init = op.getInits()[0];
  const mlir::DenseElementsAttr known = splatOf(init);
  if (known == identityOf(*combiner, elementOf(init)) || (combiner == Add && isZero(init)))
    return {};
  Value identity = build.identity(*combiner, elementOf(init));
  Value total =
      rebuild(build, op, {op.getInputs()[0], identity}, op.getResultTypes())->getResult(0);
  return {build.apply(*combiner, fill(build, init, total), total)};
}

/// A window as long as the dimension, which is how JAX writes one too.
Values restrictOp(ScanOp op, TensorBuilder& build) {
  const auto along = static_cast<int64_t>(op.getDimension());
  // A window is folded forwards, which only a commutative body does not notice.
  const bool mirrored = op.getReverse() && !combinerOf(op.getBody());
  const auto mirror = [&](Value value) -> Value {
    return mirrored ? build.create<ReverseOp>(value.getType(), value, ArrayRef(along)) : value;
  };
  const Dimensions ones(rankOf(op), 1);
  Dimensions window = ones, low(ones.size(), 0);
  window[along] = shapeOf(op)[along];
  if (mirrored || !op.getReverse()) low[along] = window[along] - 1;
  auto running = build.create<ReduceWindowOp>(op->getResultTypes(), mirror(op.getInput()),
                                              op.getInit(), window, ones, low, ones, ones);
  mlir::IRMapping unused;
  op.getBody().cloneInto(&running.getBody(), unused);
  return {mirror(running.getResult(0))};
}

Values restrictOp(SortByKeyOp op, TensorBuilder& build) {
  auto sort = build.create<SortOp>(op->getOperandTypes(), op->getOperands(), op.getDimension());
  const mlir::OpBuilder::InsertionGuard guard(build.ops());
  mlir::Block* body = build.ops().createBlock(&sort.getBody());
  for (Value input : op->getOperands()) {
    Type scalar = RankedTensorType::get({}, elementOf(input));
    body->addArguments({scalar, scalar}, {op.getLoc(), op.getLoc()});
  }
  build.create<YieldOp>(build.apply(Lt, body->getArgument(0), body->getArgument(1)));
  return sort.getResults().drop_front();
}

/// StableHLO's batch dimensions are as long as the table's, and have no start. Along any other,
/// this adds the position to the start vectors instead.
template <typename Op>
Values indexPartialBatch(Op op, Value windows, TensorBuilder& build) {
  const ArrayRef<int64_t> table = shapeOf(op->getOperand(0));
  for (auto [d, along] : llvm::enumerate(op.getWindowDimensions())) {
    const Dimensions batch = positionsIn(op.getIndexDimensions(), along);
    const Dimensions entry = positionsIn(op.getStartDimensions(), static_cast<int64_t>(d));
    if (batch.empty() || (entry.empty() && shapeOf(windows)[along] == table[d])) continue;

    Value indices = widenStart(op.getIndices(), build);
    const int64_t last = rankOf(indices) - 1;
    Values entries;
    for (int64_t k : llvm::seq(shapeOf(indices)[last]))
      entries.push_back(build.sliceAlong(indices, last, k, 1));
    Dimensions starts(op.getStartDimensions()), running(op.getWindowDimensions());
    running[d] = -1;
    Value position = build.iota(typeOf(entries[0]), batch[0]);
    if (entry.empty()) {
      entries.push_back(position);
      starts.push_back(d);
    } else {
      Value& start = entries[entry[0]];
      Value latest = build.splatBits(typeOf(start), table[d] - shapeOf(windows)[along]);
      Value clamped = build.apply(Min, build.apply(Max, start, build.splatLike(start, 0)), latest);
      position = build.apply(Add, clamped, position);
      start = std::is_same_v<Op, GatherOp> ? position
                                           : build.select(build.apply(Eq, start, clamped), position,
                                                          build.splatLike(start, -1));
    }
    Value vectors = build.concatenate(entries, last);
    auto copy = cast<Op>(rebuild(build, op, op->getOperands(), op->getResultTypes()));
    copy.getIndicesMutable().assign(vectors);
    copy.setStartDimensions(starts);
    copy.setWindowDimensions(running);
    return copy->getResults();
  }
  return {};
}

/// An order for the dimensions of the result or updates that StableHLO can state; empty if they
/// are in one.
template <typename Op>
Dimensions statableOrderOf(Op op) {
  Dimensions order(op.getIndexDimensions());
  const Dimensions offsets = llvm::filter_to_vector<6>(
      op.getWindowDimensions(), [&](int64_t d) { return d >= 0 && !llvm::is_contained(order, d); });
  if (llvm::is_sorted(order) && llvm::is_sorted(offsets)) return {};
  order.append(offsets);
  return order;
}

template <typename Op>
void renumberDimensions(Op op, ArrayRef<int64_t> order) {
  op.setIndexDimensions(positionsIn(order, op.getIndexDimensions()));
  op.setWindowDimensions(llvm::map_to_vector(
      op.getWindowDimensions(), [&](int64_t d) { return d < 0 ? d : positionsIn(order, d)[0]; }));
}

Values restrictOp(GatherOp op, TensorBuilder& build) {
  if (mayExceedI64(op.getIndices()))
    return rebuild(build, op, {op.getTable(), widenStart(op.getIndices(), build)}, op.getType())
        ->getResults();
  if (Values indexed = indexPartialBatch(op, op, build); !indexed.empty()) return indexed;
  const Dimensions order = statableOrderOf(op);
  if (order.empty()) return {};
  auto ordered = cast<GatherOp>(
      rebuild(build, op, op->getOperands(), op.getType().clone(pick(shapeOf(op), order))));
  renumberDimensions(ordered, order);
  return {build.transpose(ordered, sortingOrderOf(order))};
}

Values restrictOp(ScatterOp op, TensorBuilder& build) {
  if (Values indexed = indexPartialBatch(op, op.getUpdates()[0], build); !indexed.empty())
    return indexed;
  const Dimensions order = statableOrderOf(op);
  if (order.empty()) return {};
  Values operands = op->getOperands();
  for (Value& update : llvm::MutableArrayRef(operands).take_back(op.getNumResults()))
    update = build.transpose(update, order);
  auto ordered = cast<ScatterOp>(rebuild(build, op, operands, op.getResultTypes()));
  renumberDimensions(ordered, order);
  return ordered.getResults();
}

class Restriction : public Sweep {
  Values rewrite(Operation* op, TensorBuilder& build) override {
    if (op->getNumResults() == 0 || isa<ConstantOp, WhileOp, CaseOp>(op)) return {};
    if (hasEmptyTensor(op)) return removeEmptyTensors(op, build);
    return llvm::TypeSwitch<Operation*, Values>(op)
        .Case<PointwiseOp, IotaOp, DotOp, ConvolutionOp, TriangularSolveOp, ScanOp, SortByKeyOp,
              GatherOp, ScatterOp>([&](auto each) { return restrictOp(each, build); })
        .Case<DynamicSliceOp, DynamicUpdateSliceOp>(
            [&](auto window) { return unifyStarts(window, build); })
        .Case<ReduceOp, ReduceWindowOp>([&](auto each) { return startFromIdentity(each, build); })
        .Default(Values());
  }
};

}  // namespace

void restrictToStablehlo(FuncOp function) {
  eraseDeadOps(function.front());
  if (Restriction().run(function.getBody())) eraseDeadOps(function.front());
}

}  // namespace meshwright
