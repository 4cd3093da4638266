// A list as a buffer of items along dimension 0, a length, and what is known of them.
#pragma once

#include "tensorflow/lowering/node_lowering.h"

namespace meshwright::tf {

struct List {
  /// A scalar until the first item shows what the items are like. All are zeros until then.
  Value buffer;
  Value length;
  ListFacts facts;

  bool isSized() const { return rankOf(buffer) > 0; }
  int64_t capacity() const { return shapeOf(buffer)[0]; }
};

/// Fails unless the two values are a list that `valuesOf` gave, and not a bundle.
List listOf(NodeLowering& op, Value buffer, Value length);
Values valuesOf(NodeLowering& op, const List& list);

/// The gradient of a conditional gives each branch's own tensors in the same optionals. So the
/// buffer of an optional may be a bundle, with a buffer for each type that its item may have.
Value bundleOf(NodeLowering& op, ValueRange buffers);
/// Those of a bundle, or else the buffer itself if it has a size.
Values buffersIn(Value buffer);

Value lengthConstant(NodeLowering& op, int64_t length);
std::optional<int64_t> knownLengthOf(NodeLowering& op, const List& list);

RankedTensorType bufferTypeOf(NodeLowering& op, RankedTensorType item, int64_t capacity);
inline RankedTensorType itemTypeOf(RankedTensorType buffer) {
  return buffer.clone(buffer.getShape().drop_front());
}
/// Pads with zeros or crops. The items must be alike, unless `buffer` has no size yet.
Value resized(NodeLowering& op, Value buffer, RankedTensorType type);

CommonItem commonItemOf(NodeLowering& op, Value item);
/// What holds of the items of both.
CommonItem join(const CommonItem& first, const CommonItem& second);
/// What still holds outside the region.
CommonItem outside(mlir::Region& region, CommonItem common);

/// What a list is like, apart from its values.
struct ListForm {
  RankedTensorType buffer;
  ListFacts facts;

  bool operator==(const ListForm&) const = default;
};

/// A form that both fit in.
ListForm join(NodeLowering& op, const ListForm& first, const ListForm& second);

/// Where the attribute, which lists types, says that buffers are.
SmallVector<size_t> buffersAmong(NodeLowering& op, std::string_view attribute, size_t count);

}  // namespace meshwright::tf
