// What rules of several families do with axes and shapes.
#pragma once

#include "simplify/matching.h"
#include "tensorflow/lowering/rules.h"

namespace meshwright::tf {

/// `axis`, counted from the end if it is negative. It must be one of `rank`.
int64_t axisAmong(NodeLowering& op, int64_t axis, int64_t rank);
/// The numbers from `first` up to `end`.
Dimensions axesBetween(int64_t first, int64_t end);
Dimensions joined(std::initializer_list<ArrayRef<int64_t>> parts);
/// A product of sizes that stays within 64 bits, and out of range if it should be.
int64_t saturatedProduct(int64_t a, int64_t b);

bool requireRank(NodeLowering& op, size_t input, int64_t rank);
bool requireRankFrom(NodeLowering& op, size_t input, int64_t rank);
bool requireEqualShapes(NodeLowering& op, ArrayRef<Value> values);

/// The shape that both broadcast to, as in NumPy.
std::optional<Dimensions> commonShapeOf(ArrayRef<int64_t> a, ArrayRef<int64_t> b);
/// Broadcasts to a shape that `value` is known to fit, aligning the last dimensions.
Value broadcastTo(TensorBuilder& build, Value value, ArrayRef<int64_t> shape);
/// Gives all one shape. Empty on failure.
Values broadcastTogether(NodeLowering& op, ArrayRef<Value> values);

/// Whether the attribute `data_format` puts channels before the spatial dimensions.
bool hasChannelsFirst(NodeLowering& op);
int64_t channelAxisOf(NodeLowering& op, int64_t rank);

/// Each element's position along `axis`, as `i32` if all fit and otherwise as `i64`.
Term positionsAlong(TensorBuilder& build, ArrayRef<int64_t> shape, int64_t axis);
/// Integers, in a type in which they can be compared with `size`.
Term comparableWith(TensorBuilder& build, Value indices, int64_t size);
/// Whether each of `indices` is negative, or at least `size`.
Term isOutside(TensorBuilder& build, Value indices, int64_t size);

Value scalarLike(TensorBuilder& build, Value like, double number);
/// The lowest finite value of the type of `like`, for `Max`, or the highest, for `Min`.
Value finiteIdentity(TensorBuilder& build, PointwiseKind extreme, Value like);
/// Floats narrower than `f32` as `f32`, and anything else unchanged.
Term widened(TensorBuilder& build, Value value);
Term conjugated(Term z);

Value reversed(TensorBuilder& build, Value value, ArrayRef<int64_t> axes);
/// Pads or crops to `shape`. No interior padding if none is given.
Value padded(TensorBuilder& build, Value value, Value padding, ArrayRef<int64_t> shape,
             ArrayRef<int64_t> low, ArrayRef<int64_t> interior = {});
/// A sum that starts from +0, as TensorFlow's do.
Term summed(TensorBuilder& build, Term value, ArrayRef<int64_t> axes);

}  // namespace meshwright::tf
