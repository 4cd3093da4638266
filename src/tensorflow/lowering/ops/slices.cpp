// Slices, as in Python's subscripts. A start may be known only at run time if it decides no size.
#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

using enum PointwiseKind;

/// One element of a vector of integers, as an `i64` scalar. Looking through a concatenation keeps
/// a constant known though its neighbours are not.
Term entryOf(NodeLowering& op, Value vector, int64_t index) {
  if (auto whole = vector.getDefiningOp<ConcatenateOp>()) {
    for (Value piece : whole.getInputs()) {
      vector = piece;
      if (index < countOf(piece)) break;
      index -= countOf(piece);
    }
  }
  return op.term(op.reshape(op.sliceAlong(vector, 0, index, 1), {})).to(op.ops().getI64Type());
}

std::optional<int64_t> knownEntryOf(NodeLowering& op, Value vector, int64_t index) {
  if (const std::optional<Dimensions> all = op.tryIntegers(vector)) return (*all)[index];
  const std::optional<Dimensions> one = op.tryIntegers(entryOf(op, vector, index).value());
  return one ? std::optional(one->front()) : std::nullopt;
}

bool requireIndexVector(NodeLowering& op, size_t input, int64_t length) {
  const Value vector = op.input(input);
  return op.require(isInteger(elementOf(vector)) && shapeOf(vector) == ArrayRef(length),
                    llvm::Twine(length) + " integers as input " + llvm::Twine(input));
}

/// The part of a tensor that a slice names. First it is narrowed to a block, along the axes whose
/// starts are not known. The rest is a static slice of the block.
class Selection {
 public:
  Selection(NodeLowering& op, ArrayRef<int64_t> whole) : op_(op), whole_(whole) {}

  /// Each of these selects along the next axis.
  void takeRange(int64_t first, int64_t size, int64_t stride = 1);
  void takeAll() { takeRange(0, nextSize()); }
  void takeFrom(Term start, int64_t size);

  int64_t nextSize() const { return whole_[sizes_.size()]; }
  ArrayRef<int64_t> sizes() const { return sizes_; }

  Value read(Value tensor);
  /// `part`, which has the shape `sizes()`, in its place among zeros.
  Value spread(Value part);
  Value write(Value tensor, Value part);

 private:
  bool isMoving() const {
    return llvm::any_of(blockStarts_, [](Value start) { return bool(start); });
  }
  Values startsFrom(ArrayRef<int64_t> fixedStarts);
  Value readBlock(Value tensor);
  Value writeBlock(Value tensor, Value block);
  Value spreadInBlock(Value part);

  NodeLowering& op_;
  ArrayRef<int64_t> whole_;
  /// Null where the block is the whole.
  Values blockStarts_;
  Dimensions block_, starts_, sizes_, strides_, backwards_;
};

void Selection::takeRange(int64_t first, int64_t size, int64_t stride) {
  if (size <= 1) stride = 1;
  if (stride < 0) backwards_.push_back(std::ssize(sizes_));
  blockStarts_.emplace_back();
  block_.push_back(nextSize());
  starts_.push_back(size == 0 ? 0 : std::min(first, first + (size - 1) * stride));
  sizes_.push_back(size);
  strides_.push_back(std::abs(stride));
}

void Selection::takeFrom(Term start, int64_t size) {
  op_.faultIf(isOutside(op_, start.value(), nextSize() - size + 1).value(),
              "the slice is out of range");
  takeRange(0, size);
  blockStarts_.back() = start.value();
  block_.back() = size;
}

Values Selection::startsFrom(ArrayRef<int64_t> fixedStarts) {
  Values starts = blockStarts_;
  for (auto [start, fixed] : llvm::zip(starts, fixedStarts)) {
    if (!start) start = op_.integers(fixed, {}, op_.ops().getI64Type());
  }
  return starts;
}

Value Selection::readBlock(Value tensor) {
  if (!isMoving()) return tensor;
  return op_.create<DynamicSliceOp>(typeOf(tensor).clone(block_), tensor,
                                    startsFrom(Dimensions(block_.size(), 0)));
}

Value Selection::writeBlock(Value tensor, Value block) {
  if (!isMoving()) return block;
  return op_.create<DynamicUpdateSliceOp>(tensor.getType(), tensor, block,
                                          startsFrom(Dimensions(block_.size(), 0)));
}

Value Selection::spreadInBlock(Value part) {
  const auto gaps = llvm::map_to_vector(strides_, [](int64_t stride) { return stride - 1; });
  return padded(op_, reversed(op_, part, backwards_), scalarLike(op_, part, 0), block_, starts_,
                gaps);
}

Value Selection::read(Value tensor) {
  return reversed(op_, op_.slice(readBlock(tensor), starts_, sizes_, strides_), backwards_);
}

Value Selection::spread(Value part) {
  return writeBlock(op_.splat(typeOf(part).clone(whole_), 0), spreadInBlock(part));
}

Value Selection::write(Value tensor, Value part) {
  if (longDimensionsOf(strides_).empty()) {
    return op_.create<DynamicUpdateSliceOp>(tensor.getType(), tensor,
                                            reversed(op_, part, backwards_), startsFrom(starts_));
  }
  const Value isWritten = spreadInBlock(op_.splat(typeOf(part).clone(op_.ops().getI1Type()), 1));
  const Value written = spreadInBlock(part);
  return writeBlock(tensor, op_.select(isWritten, written, readBlock(tensor)));
}

Values lowerSlice(NodeLowering& op) {
  const int64_t rank = rankOf(op.input());
  const Dimensions sizes = op.knownVector(2);
  if (!requireIndexVector(op, 1, rank) || !requireIndexVector(op, 2, rank)) return {};
  Selection selection(op, shapeOf(op.input()));
  for (int64_t d = 0; d < rank; ++d) {
    const int64_t whole = selection.nextSize();
    const std::optional<int64_t> known = knownEntryOf(op, op.input(1), d);
    if (!known && sizes[d] == -1) return op.needsValueOf(1);
    const int64_t start = known.value_or(0);
    if (!op.require(start >= 0 && start <= whole && sizes[d] >= -1 && sizes[d] <= whole - start,
                    "a slice within its input")) {
      return {};
    }
    if (known) {
      selection.takeRange(start, sizes[d] == -1 ? whole - start : sizes[d]);
    } else {
      selection.takeFrom(entryOf(op, op.input(1), d), sizes[d]);
    }
  }
  return {selection.read(op.input())};
}

/// The entries of a subscript, which inputs 1 to 3 and the masks give.
class Subscript {
 public:
  Subscript(NodeLowering& op, ArrayRef<int64_t> whole);

  Selection selection;
  /// That of the slice, with new axes and without those of single indices.
  Dimensions shape;

 private:
  bool has(std::string_view mask, int64_t entry) const {
    return (static_cast<uint64_t>(op_.attribute<int64_t>(mask, 0)) >> entry & 1) != 0;
  }
  void takeAll(int64_t axes);
  void takeIndex(int64_t entry);
  void takeRange(int64_t entry, int64_t stride);

  NodeLowering& op_;
};

Subscript::Subscript(NodeLowering& op, ArrayRef<int64_t> whole) : selection(op, whole), op_(op) {
  const Dimensions strides = op.knownVector(3);
  const int64_t entries = std::ssize(strides);
  op.require(entries <= 64 && !llvm::is_contained(strides, 0),
             "up to 64 strides that are not zero");
  for (size_t input : {1, 2, 3}) requireIndexVector(op, input, entries);
  if (!op.ok()) return;
  int64_t ellipses = 0, unnamed = std::ssize(whole);
  for (int64_t entry = 0; entry < entries; ++entry) {
    ellipses += has("ellipsis_mask", entry);
    unnamed -= !has("ellipsis_mask", entry) && !has("new_axis_mask", entry);
  }
  op.require(ellipses <= 1, "at most one ellipsis");
  op.require(unnamed >= 0, "no more indices than dimensions");
  for (int64_t entry = 0; entry < entries && op.ok(); ++entry) {
    if (has("ellipsis_mask", entry)) {
      takeAll(std::exchange(unnamed, 0));
    } else if (has("new_axis_mask", entry)) {
      shape.push_back(1);
    } else if (!has("shrink_axis_mask", entry)) {
      takeRange(entry, strides[entry]);
    } else if (op.require(strides[entry] > 0, "a positive stride for a single index")) {
      takeIndex(entry);
    }
  }
  if (op.ok()) takeAll(unnamed);
}

void Subscript::takeAll(int64_t axes) {
  for (int64_t i = 0; i < axes; ++i) {
    shape.push_back(selection.nextSize());
    selection.takeAll();
  }
}

void Subscript::takeIndex(int64_t entry) {
  const int64_t size = selection.nextSize();
  const std::optional<int64_t> known = knownEntryOf(op_, op_.input(1), entry);
  if (!op_.require(known.value_or(0) >= -size && known.value_or(0) < size, "an index in range")) {
    return;
  }
  if (known) return selection.takeRange(*known < 0 ? *known + size : *known, 1);
  const Term index = entryOf(op_, op_.input(1), entry);
  selection.takeFrom((index < 0).choose(index + static_cast<double>(size), index), 1);
}

void Subscript::takeRange(int64_t entry, int64_t stride) {
  const int64_t size = selection.nextSize();
  // Going backwards, the position before the first stands for the end.
  const int64_t lowest = stride > 0 ? 0 : -1, highest = lowest + size;
  const auto bound = [&](size_t input, std::string_view openMask, int64_t open) {
    if (has(openMask, entry)) return open;
    const std::optional<int64_t> known = knownEntryOf(op_, op_.input(input), entry);
    if (!known) op_.needsValueOf(input);
    const int64_t given = known.value_or(0);
    return std::clamp(given < 0 ? given + size : given, lowest, highest);
  };
  const int64_t first = bound(1, "begin_mask", stride > 0 ? lowest : highest);
  const int64_t end = bound(2, "end_mask", stride > 0 ? highest : lowest);
  shape.push_back(std::max<int64_t>(llvm::divideCeilSigned(end - first, stride), 0));
  selection.takeRange(first, shape.back(), stride);
}

Values lowerStridedSlice(NodeLowering& op) {
  Subscript subscript(op, shapeOf(op.input()));
  if (!op.ok()) return {};
  return {op.reshape(subscript.selection.read(op.input()), subscript.shape)};
}

Values lowerStridedSliceGrad(NodeLowering& op) {
  const Dimensions whole = op.knownVector(0);
  if (!op.requireShape(whole)) return {};
  Subscript subscript(op, whole);
  if (!op.require(shapeOf(op.input(4)) == ArrayRef(subscript.shape), "the slice's gradient")) {
    return {};
  }
  return {subscript.selection.spread(op.reshape(op.input(4), subscript.selection.sizes()))};
}

Values lowerStridedSliceUpdate(NodeLowering& op) {
  Subscript subscript(op, shapeOf(op.input()));
  // The value may have further leading dimensions of size 1.
  ArrayRef<int64_t> given = shapeOf(op.input(4));
  while (given.size() > subscript.shape.size() && given.front() == 1) given = given.drop_front();
  if (!op.require(commonShapeOf(given, subscript.shape) == subscript.shape,
                  "a value that broadcasts to the slice")) {
    return {};
  }
  const Value part = broadcastTo(op, op.reshape(op.input(4), given), subscript.shape);
  return {subscript.selection.write(op.input(), op.reshape(part, subscript.selection.sizes()))};
}

// `Support::inputUsesOf` tells when the starts and ends need not be known after all.
constexpr Rule kRules[] = {
    {"Slice", lowerSlice, "tkk"},
    {"StridedSlice", lowerStridedSlice, "tkkk"},
    {"StridedSliceGrad", lowerStridedSliceGrad, "kkkkt"},
    {"TensorStridedSliceUpdate", lowerStridedSliceUpdate, "TkkkT"},
};

}  // namespace

ArrayRef<Rule> sliceRules() { return kRules; }

}  // namespace meshwright::tf
