// Gathers and scatters in the two forms that TensorFlow has: along one axis, and by vectors that
// index the leading axes. The caller has checked the shapes.
#pragma once

#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {

/// How a scatter combines an element with an update. Absent to replace it.
using Combiner = std::optional<PointwiseKind>;

/// The shape of `table` with `axis` replaced by the dimensions of `indices` after the first
/// `batchAxes`, which the two share.
Dimensions shapeGatheredAlong(Value table, Value indices, int64_t axis, int64_t batchAxes = 0);
Value gatherAlong(TensorBuilder& build, Value table, Value indices, int64_t axis,
                  int64_t batchAxes = 0);
Value scatterAlong(TensorBuilder& build, Value table, Value indices, Value updates, int64_t axis,
                   Combiner combiner);

/// The last dimension of `indices` holds the vectors.
Dimensions shapeGatheredByVectors(Value table, Value indices);
Value gatherByVectors(TensorBuilder& build, Value table, Value indices);
Value scatterByVectors(TensorBuilder& build, Value table, Value indices, Value updates,
                       Combiner combiner);
/// Whether each vector leads out of the table.
Term leavesTable(NodeLowering& op, Value table, Value indices);

/// Whether the node asks that indices out of range not be an error.
bool ignoresBadIndices(NodeLowering& op);

}  // namespace meshwright::tf
