// A conditional update selects between a table and its updated self, and the gradient of a dynamic
// slice is added to a table as an update of zeros. As they stand both walk the whole table, which
// makes a loop over its rows quadratic.

#include "simplify/building.h"
#include "simplify/matching.h"
#include "simplify/rules.h"

namespace meshwright::rules {
namespace {

using enum PointwiseKind;

constexpr int kLongestChain = 8;
/// A table this small is rewritten in a few vectors.
constexpr int64_t kSmallTable = 32;

/// The update that a condition can be confined to: `value`'s own, if nothing else needs it.
Operation* smallUpdateOf(Value value, Operation* user) {
  Operation* op = value.getDefiningOp();
  if (!llvm::isa_and_present<DynamicUpdateSliceOp, ScatterOp>(op) || op->getNumResults() != 1 ||
      !value.hasOneUse() || op->getBlock() != user->getBlock()) {
    return nullptr;
  }
  int64_t written = countOf(op->getOperand(isa<ScatterOp>(op) ? 2 : 1));
  return written > 0 && 2 * written <= countOf(value) ? op : nullptr;
}

/// `op` with operand `number`, which is `update`, replaced by its table, and then updated.
Value updateAfterwards(PointwiseOp op, unsigned number, DynamicUpdateSliceOp update,
                       TensorBuilder& build) {
  Values tables(op.getInputs()), windows;
  tables[number] = update.getInput();
  for (auto [index, table] : llvm::enumerate(tables)) {
    RankedTensorType type = typeOf(table).clone(shapeOf(update.getUpdate()));
    windows.push_back(index == number
                          ? Value(update.getUpdate())
                          : Value(build.create<DynamicSliceOp>(type, table, update.getStarts())));
  }
  Value window = build.apply(op.getKind(), windows);
  Value rest = build.apply(op.getKind(), tables);
  return build.create<DynamicUpdateSliceOp>(op.getType(), rest, window, update.getStarts());
}

/// The dimensions of `scatter`'s indices that `condition` varies along, if it is the same
/// throughout each problem of the batch.
std::optional<Dimensions> batchDimensionsOf(const Spread& condition, ScatterOp scatter) {
  if (!isSigned(elementOf(scatter.getIndices())) || scatter.getStartDimensions().empty()) return {};
  Dimensions batch;
  for (int64_t d : condition.dimensions) {
    Dimensions found = positionsIn(scatter.getIndexDimensions(), scatter.getWindowDimensions()[d]);
    if (found.empty() || llvm::is_contained(scatter.getStartDimensions(), d) ||
        shapeOf(scatter.getIndices())[found[0]] != shapeOf(scatter.getResult(0))[d]) {
      return std::nullopt;
    }
    batch.push_back(found[0]);
  }
  return batch;
}

/// The same for a scatter, which skips the windows that are sent out of range.
Value scatterAfterwards(PointwiseOp op, unsigned number, ScatterOp scatter, TensorBuilder& build) {
  Spread condition = *spreadOf(op.getOperand(0));
  Value indices = scatter.getIndices();
  Values choice = {
      build.broadcast(condition.source, shapeOf(indices), *batchDimensionsOf(condition, scatter))};
  choice.append(2, build.splatLike(indices, -1));
  choice[number] = indices;
  Values tables(op.getInputs());
  tables[number] = scatter.getTables()[0];
  Value rest = build.apply(Select, tables);
  return rebuild(build, scatter, {rest, build.apply(Select, choice), scatter.getUpdates()[0]},
                 op.getType())
      ->getResult(0);
}

/// Whether operand `number` is a chain of small updates, without which `op` would do nothing.
bool onlyChangesWindows(PointwiseOp op, unsigned number) {
  bool selects = op.getKind() == Select;
  Value table = op.getOperand(number);
  for (int length = 0; length < kLongestChain; ++length) {
    Operation* update = smallUpdateOf(table, op);
    if (!update) return false;
    if (auto scatter = dyn_cast<ScatterOp>(update)) {
      std::optional<Spread> condition = selects ? spreadOf(op.getOperand(0)) : std::nullopt;
      if (!condition || !batchDimensionsOf(*condition, scatter)) return false;
    }
    table = update->getOperand(0);
    if (selects ? table == op.getOperand(3 - number) : isPositiveZero(table)) return true;
  }
  return false;
}

}  // namespace

Value confineToUpdate(PointwiseOp op, TensorBuilder& build) {
  if ((op.getKind() != Select && op.getKind() != Add) || countOf(op) <= kSmallTable) return {};
  for (unsigned number : {op.getNumOperands() - 1, op.getNumOperands() - 2}) {
    // A window of a sharded table may need a collective, so this waits for the partition.
    if (!onlyChangesWindows(op, number) || isOnMesh(op)) continue;
    Operation* update = op.getOperand(number).getDefiningOp();
    if (auto scatter = dyn_cast<ScatterOp>(update))
      return scatterAfterwards(op, number, scatter, build);
    return updateAfterwards(op, number, cast<DynamicUpdateSliceOp>(update), build);
  }
  return {};
}

}  // namespace meshwright::rules
