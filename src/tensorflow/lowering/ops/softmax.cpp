// Softmax and its cross-entropies, along the last axis and in at least `f32`.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

class Softmax {
 public:
  Softmax(NodeLowering& op, Value logits)
      : op_(op),
        shape_(shapeOf(logits)),
        shifted_(lessLargest(widened(op, logits))),
        powers_(shifted_.apply(Exp)),
        total_(sum(powers_)) {}

  Term probabilities() { return powers_ * spread(total_.splat(1) / total_); }
  Term logarithms() { return shifted_ - spread(total_.apply(Log)); }

  Term sum(Term terms) { return summed(op_, terms, lastAxis()); }
  /// Repeats the value of each row along it.
  Term spread(Term rows) {
    return op_.term(op_.broadcast(rows.value(), shape_, axesBetween(0, lastAxis())));
  }

 private:
  int64_t lastAxis() const { return std::ssize(shape_) - 1; }
  Term lessLargest(Term x) { return x - spread(op_.term(op_.reduce(Max, x.value(), lastAxis()))); }

  NodeLowering& op_;
  ArrayRef<int64_t> shape_;
  Term shifted_, powers_, total_;
};

Value narrowed(NodeLowering& op, Term result) { return result.to(elementOf(op.input())).value(); }

template <Term (Softmax::*Result)()>
Values lowerSoftmax(NodeLowering& op) {
  if (!requireRankFrom(op, 0, 1)) return {};
  return {narrowed(op, (Softmax(op, op.input()).*Result)())};
}

// Each cross-entropy gives the loss of each row, and its gradient.
Values lowerCrossEntropy(NodeLowering& op) {
  const Values inputs = broadcastTogether(op, op.inputs());
  if (!op.ok() || !op.require(rankOf(inputs[0]) == 2, "matrices of logits and labels")) return {};
  Softmax softmax(op, inputs[0]);
  const Term labels = widened(op, inputs[1]);
  return {narrowed(op, softmax.sum(labels * -softmax.logarithms())),
          narrowed(op, softmax.probabilities() - labels)};
}

Values lowerSparseCrossEntropy(NodeLowering& op) {
  const ArrayRef<int64_t> shape = shapeOf(op.input());
  if (!requireRank(op, 0, 2) ||
      !op.require(shapeOf(op.input(1)) == shape.take_front() && shape[1] > 0,
                  "some classes, and a label for each row")) {
    return {};
  }
  Softmax softmax(op, op.input());
  const Term isBad = isOutside(op, op.input(1), shape[1]);
  op.faultIf(isBad.value(), "a label is not in [0, " + llvm::Twine(shape[1]) + ")");
  const Term classes = positionsAlong(op, shape, 1);
  const Term isLabel =
      classes.is(softmax.spread(op.term(op.input(1)).to(elementOf(classes.value()))));
  const Term loss = softmax.sum(isLabel.choose(-softmax.logarithms(), 0));
  const Term gradient = softmax.probabilities() - isLabel.to(elementOf(loss.value()));
  return {narrowed(op, isBad.choose(loss.splat(NAN), loss)),
          narrowed(op, softmax.spread(isBad).choose(gradient.splat(NAN), gradient))};
}

constexpr Rule kRules[] = {
    {"LogSoftmax", lowerSoftmax<&Softmax::logarithms>, "T", kFloats},
    {"Softmax", lowerSoftmax<&Softmax::probabilities>, "T", kFloats},
    {"SoftmaxCrossEntropyWithLogits", lowerCrossEntropy, "TT", kFloats},
    {"SparseSoftmaxCrossEntropyWithLogits", lowerSparseCrossEntropy, "Ti", kFloats},
};

}  // namespace

ArrayRef<Rule> softmaxRules() { return kRules; }

}  // namespace meshwright::tf
