// Matrix products and Einstein sums, all of which are one `mw.dot`.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

/// A tensor with a label for each dimension. Letters label themselves. Dimensions that broadcast
/// have negative labels, counted from the last of them.
struct Labelled {
  Value value;
  Dimensions labels;

  /// Keeps only these positions, in a value that has just been given that shape.
  void keep(Value smaller, ArrayRef<int64_t> positions) {
    value = smaller;
    labels = pick(labels, positions);
  }
};

Value isOnDiagonal(NodeLowering& op, ArrayRef<int64_t> shape, int64_t first, int64_t second) {
  return positionsAlong(op, shape, first).is(positionsAlong(op, shape, second)).value();
}

/// Leaves each label once, by taking diagonals.
void takeDiagonals(NodeLowering& op, Labelled& x) {
  for (int64_t d = std::ssize(x.labels) - 1; d > 0; --d) {
    const int64_t first = llvm::find(x.labels, x.labels[d]) - x.labels.begin();
    if (first == d) continue;
    const Term diagonal =
        op.term(isOnDiagonal(op, shapeOf(x.value), first, d)).choose(op.term(x.value), 0);
    x.keep(summed(op, diagonal, d).value(), complementOf(d, std::ssize(x.labels)));
  }
}

/// Sums over the labels that are not `wanted`.
void sumOut(NodeLowering& op, Labelled& x, ArrayRef<int64_t> wanted) {
  Dimensions kept = positionsIn(x.labels, wanted);
  const Dimensions summedAxes = complementOf(kept, std::ssize(x.labels));
  x.keep(summed(op, op.term(x.value), summedAxes).value(),
         complementOf(summedAxes, std::ssize(x.labels)));
}

/// The size of each label. Dimensions of size 1 that broadcast are dropped from `operands`.
std::map<int64_t, int64_t> settleSizes(NodeLowering& op, llvm::MutableArrayRef<Labelled> operands) {
  std::map<int64_t, int64_t> sizes;
  for (const Labelled& x : operands) {
    for (auto [label, size] : llvm::zip(x.labels, shapeOf(x.value))) {
      int64_t& settled = sizes.try_emplace(label, size).first->second;
      if (label < 0 && settled == 1) settled = size;
      op.require(size == settled || (label < 0 && size == 1), "matching sizes");
    }
  }
  for (Labelled& x : operands) {
    const ArrayRef<int64_t> shape = shapeOf(x.value);
    const auto kept = llvm::filter_to_vector(axesBetween(0, std::ssize(shape)), [&](int64_t d) {
      return shape[d] == sizes[x.labels[d]];
    });
    if (op.ok()) x.keep(op.reshape(x.value, pick(shape, kept)), kept);
  }
  return sizes;
}

/// Multiplies one or two operands, and sums over the labels that are not in `result`.
Values contract(NodeLowering& op, SmallVector<Labelled, 2> operands, ArrayRef<int64_t> result) {
  std::map<int64_t, int64_t> sizes = settleSizes(op, operands);
  Dimensions shape, distinct;
  for (int64_t label : result) {
    if (!op.require(sizes.contains(label), "only labels of its inputs in its output")) return {};
    shape.push_back(sizes[label]);
    if (!llvm::is_contained(distinct, label)) distinct.push_back(label);
  }
  if (!op.requireShape(shape)) return {};
  for (Labelled& x : operands) takeDiagonals(op, x);

  Labelled product = operands[0];
  if (operands.size() == 1) {
    sumOut(op, product, distinct);
  } else {
    Labelled &lhs = operands[0], &rhs = operands[1];
    sumOut(op, lhs, joined({distinct, rhs.labels}));
    sumOut(op, rhs, joined({distinct, lhs.labels}));
    Dimensions factors = distinct;
    llvm::copy_if(lhs.labels, std::back_inserter(factors),
                  [&](int64_t label) { return !llvm::is_contained(distinct, label); });
    const RankedTensorType type =
        typeOf(lhs.value).clone(pick(shape, positionsIn(result, distinct)));
    product = {op.create<DotOp>(type, lhs.value, rhs.value, positionsIn(factors, lhs.labels),
                                positionsIn(factors, rhs.labels)),
               distinct};
  }

  // A label that the result repeats puts the values on a diagonal.
  Value spread = op.broadcast(product.value, shape, positionsIn(result, product.labels));
  for (auto [d, first] : llvm::enumerate(positionsIn(result, result))) {
    if (std::cmp_equal(d, first)) continue;
    spread = op.select(isOnDiagonal(op, shape, first, static_cast<int64_t>(d)), spread,
                       op.splatLike(spread, 0));
  }
  return {spread};
}

/// `value` as a stack of matrices whose rows and columns have these labels.
Labelled matrices(Value value, int64_t rows, int64_t columns, bool isTransposed) {
  if (isTransposed) std::swap(rows, columns);
  return {value, joined({axesBetween(2 - rankOf(value), 0), rows, columns})};
}

Values lowerMatMul(NodeLowering& op) {
  if (!requireRank(op, 0, 2) || !requireRank(op, 1, 2)) return {};
  return contract(op,
                  {matrices(op.input(0), 'i', 'k', op.attribute("transpose_a", false)),
                   matrices(op.input(1), 'k', 'j', op.attribute("transpose_b", false))},
                  {'i', 'j'});
}

Values lowerBatchMatMul(NodeLowering& op) {
  if (!requireRankFrom(op, 0, 2) || !requireRankFrom(op, 1, 2)) return {};
  const Type element =
      op.node().attributes.contains("Tout") ? op.typeAttribute("Tout") : elementOf(op.input());
  const auto operand = [&](size_t input, int64_t rows, int64_t columns, std::string_view adjoint) {
    const bool isAdjoint = op.attribute(adjoint, false);
    const Term x = op.term(op.input(input)).to(element);
    return matrices((isAdjoint ? conjugated(x) : x).value(), rows, columns, isAdjoint);
  };
  const int64_t rank = std::max(rankOf(op.input(0)), rankOf(op.input(1)));
  return contract(op, {operand(0, 'i', 'k', "adj_x"), operand(1, 'k', 'j', "adj_y")},
                  joined({axesBetween(2 - rank, 0), 'i', 'j'}));
}

/// The labels of a subscript such as `a...c`, whose ellipsis, if any, covers `broadcast` axes.
Dimensions labelsOf(NodeLowering& op, StringRef subscript, int64_t broadcast) {
  const auto lettersOf = [&](StringRef text) {
    op.require(!text.contains('.'), "at most one ellipsis in each subscript");
    return Dimensions(text.bytes());
  };
  const auto [before, after] = subscript.split("...");
  op.require(subscript.contains("...") ? broadcast >= 0 : broadcast == 0,
             "a label or an ellipsis for each dimension");
  return joined({lettersOf(before), axesBetween(-broadcast, 0), lettersOf(after)});
}

Values lowerEinsum(NodeLowering& op) {
  const auto equation = op.attribute<std::string>("equation");
  const auto [inputs, output] = StringRef(equation).split("->");
  SmallVector<StringRef, 2> subscripts;
  inputs.split(subscripts, ',');
  if (!op.require(StringRef(equation).contains("->") && subscripts.size() == op.inputs().size() &&
                      subscripts.size() <= 2 && output.size() <= 64,
                  "an equation with one or two inputs and an output")) {
    return {};
  }
  SmallVector<Labelled, 2> operands;
  int64_t widest = 0;
  for (auto [input, subscript] : llvm::zip(op.inputs(), subscripts)) {
    const int64_t broadcast =
        rankOf(input) - std::ssize(subscript) + (subscript.contains("...") ? 3 : 0);
    operands.push_back({input, labelsOf(op, subscript, broadcast)});
    widest = std::max(widest, broadcast);
  }
  const Dimensions result = labelsOf(op, output, widest);
  if (!op.ok()) return {};
  return contract(op, operands, result);
}

constexpr Rule kRules[] = {
    {"BatchMatMul", lowerBatchMatMul, "TT", kNumbers},
    {"BatchMatMulV2", lowerBatchMatMul, "TT", kNumbers},
    {"BatchMatMulV3", lowerBatchMatMul, "tt"},
    {"Einsum", lowerEinsum, "TT*", kNumbers},
    {"MatMul", lowerMatMul, "TT", kNumbers},
};

}  // namespace

ArrayRef<Rule> contractionRules() { return kRules; }

}  // namespace meshwright::tf
