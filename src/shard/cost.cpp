#include "shard/cost.h"

#include "ir/external_call_op.h"

namespace meshwright::shard {
namespace {

constexpr double kMultiplicationsPerByte = 32;
constexpr double kComputedBytesPerByte = 8;

double costOfSummation(const Summation& plan, const Holding& from, double elementBytes) {
  if (plan.reduced.empty()) return 0;
  double members = shardCount(plan.reduced);
  double received = plan.after.shard == from.shard
                        ? 2 * (members - 1) / members * productOf(from.shard)
                        : (members - 1) * productOf(plan.after.shard);
  return kBytesPerCollective + received * elementBytes;
}

/// How much of its window along a dimension the worst-placed device has.
int64_t heldLength(const Holding& from, const Window& window, const Shift& shift, int64_t dimension,
                   int64_t wanted, int64_t size) {
  if (shift.kind == Shift::Local) return wanted;
  const Axes& held = from.layout[dimension];
  if (window.step < 0) return 0;
  if (held == window.axes) return std::max<int64_t>(0, wanted - shift.left - shift.right);
  bool overlaps = window.axes.empty() ? wanted == size
                                      : isPrefix(held, window.axes) || isPrefix(window.axes, held);
  return overlaps ? std::min(wanted, from.shard[dimension]) : 0;
}

}  // namespace

double costOfMove(const Holding& from, const Want& to, RankedTensorType type) {
  if (type.getNumElements() == 0) return 0;
  double elementBytes = bytesOf(type.getElementType());
  Summation summation = planSummation(from, to);
  double wanted = 1, held = 1;
  bool communicates = false;
  for (auto [d, window, size] : llvm::enumerate(to.windows, type.getShape())) {
    Shift shift = planShift(summation.after, to, d, size);
    int64_t length = std::min(window.length, size);
    wanted *= length;
    held *= heldLength(summation.after, window, shift, d, length, size);
    communicates |= shift.kind != Shift::Local;
  }
  return costOfSummation(summation, from, elementBytes) + (wanted - held) * elementBytes +
         (communicates ? kBytesPerCollective : 0);
}

double workOf(Operation* op, const IndexSpace& space) {
  if (isa<ReshapeOp, BroadcastOp, ConstantOp, IotaOp>(op)) return 0;
  if (isa<DotOp, ConvolutionOp>(op)) {
    double multiplications = 1;
    for (const Factor& factor : space.factors) multiplications *= factor.size;
    return multiplications / kMultiplicationsPerByte;
  }
  // These touch only their windows.
  if (auto update = dyn_cast<DynamicUpdateSliceOp>(op))
    return bytesOf(Value(update.getUpdate())) / kComputedBytesPerByte;
  int64_t bytes = 0;
  for (Value result : op->getResults()) bytes = std::max(bytes, bytesOf(result));
  if (!isa<SliceOp, DynamicSliceOp, GatherOp>(op)) {
    for (Value operand : op->getOperands()) bytes = std::max(bytes, bytesOf(operand));
  }
  bool heavy = isa<SortOp, SortByKeyOp, FftOp, CholeskyOp, TriangularSolveOp, ExternalCallOp>(op);
  return heavy ? bytes : bytes / kComputedBytesPerByte;
}

}  // namespace meshwright::shard
