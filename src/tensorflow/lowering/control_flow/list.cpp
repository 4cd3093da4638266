#include "tensorflow/lowering/control_flow/list.h"

#include "tensorflow/lowering/ops/axes.h"

namespace meshwright::tf {
namespace {

constexpr int64_t kLongestList = INT32_MAX;

}  // namespace

List listOf(NodeLowering& op, Value buffer, Value length) {
  if (buffer.getDefiningOp<BarrierOp>()) op.unsupported("the items of a list differ in shape");
  const ListTable& table = op.function().lists;
  const auto found = table.find(length);
  const bool isList = found != table.end() && rankOf(length) == 0 && isInteger(elementOf(length)) &&
                      (rankOf(buffer) == 0 || shapeOf(buffer)[0] >= found->second.longest);
  if (op.require(isList, "a list")) return {buffer, length, found->second};
  const Value zero = lengthConstant(op, 0);
  return {zero, zero};
}

Values valuesOf(NodeLowering& op, const List& list) {
  if (!op.ok()) return {};
  // Lists of one length may differ otherwise, so each gets a name of its own for it.
  const Value length = op.create<ReshapeOp>(list.length.getType(), storageOf(list.length));
  op.function().lists[length] = list.facts;
  return {list.buffer, length};
}

Value bundleOf(NodeLowering& op, ValueRange buffers) {
  // The op only holds them together. Readers take its inputs, which leaves it unused.
  return op.create<BarrierOp>(buffers.getTypes(), buffers).getResult(0);
}

Values buffersIn(Value buffer) {
  if (auto bundle = buffer.getDefiningOp<BarrierOp>()) return bundle.getInputs();
  return rankOf(buffer) > 0 ? Values{buffer} : Values();
}

Value lengthConstant(NodeLowering& op, int64_t length) {
  return op.integers(length, {}, op.ops().getI32Type());
}

std::optional<int64_t> knownLengthOf(NodeLowering& op, const List& list) {
  const std::optional<Dimensions> length = op.tryIntegers(list.length);
  if (!length) return std::nullopt;
  return std::clamp<int64_t>(length->front(), 0, list.facts.longest);
}

RankedTensorType bufferTypeOf(NodeLowering& op, RankedTensorType item, int64_t capacity) {
  const Dimensions shape = joined({std::max<int64_t>(capacity, 1), item.getShape()});
  op.require(capacity <= kLongestList, "a list whose length fits 32 bits");
  return op.requireShape(shape) ? item.clone(shape) : item.clone(ArrayRef<int64_t>{1});
}

Value resized(NodeLowering& op, Value buffer, RankedTensorType type) {
  if (buffer.getType() == type || !op.ok()) return buffer;
  if (rankOf(buffer) == 0) return op.splat(type, 0);
  if (type.getRank() == 0 || itemTypeOf(typeOf(buffer)) != itemTypeOf(type)) {
    op.unsupported("the items of a list differ in shape");
    return buffer;
  }
  return padded(op, buffer, scalarLike(op, buffer, 0), type.getShape(),
                Dimensions(type.getRank(), 0));
}

CommonItem commonItemOf(NodeLowering& op, Value item) {
  return {item, op.function().known().elementsOf(item)};
}

CommonItem join(const CommonItem& first, const CommonItem& second) {
  if (first == CommonItem()) return second;
  if (second == CommonItem()) return first;
  CommonItem both;
  if (first.value == second.value) both.value = first.value;
  if (first.elements == second.elements) both.elements = first.elements;
  both.isVaried = !both.value && !both.elements;
  return both;
}

CommonItem outside(mlir::Region& region, CommonItem common) {
  if (!common.value || !region.isAncestor(common.value.getParentRegion())) return common;
  return {nullptr, common.elements, !common.elements};
}

ListForm join(NodeLowering& op, const ListForm& first, const ListForm& second) {
  const ListFacts &a = first.facts, &b = second.facts;
  ListForm both{
      first.buffer.getRank() > 0 ? first.buffer : second.buffer,
      {std::max(a.longest, b.longest), a.limit == b.limit ? a.limit : std::nullopt,
       a.itemShape == b.itemShape ? a.itemShape : PartialShape(), join(a.common, b.common)}};
  if (both.buffer.getRank() == 0) return both;
  const RankedTensorType item = itemTypeOf(both.buffer);
  if (second.buffer.getRank() > 0 && itemTypeOf(second.buffer) != item) {
    op.unsupported("the items of a list differ in shape");
  }
  both.buffer = bufferTypeOf(op, item, std::max(both.facts.longest, both.buffer.getDimSize(0)));
  return both;
}

SmallVector<size_t> buffersAmong(NodeLowering& op, std::string_view attribute, size_t count) {
  SmallVector<size_t> places;
  const auto types = op.attribute(attribute, std::vector<DataType>());
  for (size_t i = 0; i + 1 < std::min(count, types.size()); ++i) {
    if (types[i] == DataType::Variant) places.push_back(i++);
  }
  return places;
}

}  // namespace meshwright::tf
