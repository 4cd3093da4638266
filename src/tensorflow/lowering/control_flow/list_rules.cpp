// The ops of `passes/list_ops.h`.
#include "tensorflow/lowering/control_flow/list.h"
#include "tensorflow/lowering/ops/indexing.h"

namespace meshwright::tf {
namespace {

List takenList(NodeLowering& op) { return listOf(op, op.input(0), op.input(1)); }

PartialShape declaredShape(NodeLowering& op, size_t input) {
  const Dimensions sizes = op.knownVector(input);
  if (rankOf(op.input(input)) == 0) return {};
  return {std::vector(sizes.begin(), sizes.end())};
}

List unsizedList(NodeLowering& op, int64_t length, PartialShape itemShape) {
  op.require(length >= 0 && length <= INT32_MAX, "a length that is not negative");
  return {
      lengthConstant(op, 0),
      lengthConstant(op, length),
      {.longest = length, .itemShape = std::move(itemShape), .common = {.isVaried = length > 0}}};
}

bool admits(const PartialShape& declared, ArrayRef<int64_t> shape) {
  return !declared.dimensions || llvm::equal(*declared.dimensions, shape,
                                             [](int64_t a, int64_t b) { return a < 0 || a == b; });
}

/// Makes room for `facts.longest` items of the type.
void reserve(NodeLowering& op, List& list, RankedTensorType item) {
  op.require(admits(list.facts.itemShape, item.getShape()), "items of the list's shape");
  const int64_t capacity = std::max(list.facts.longest, list.isSized() ? list.capacity() : 0);
  list.buffer = resized(op, list.buffer, bufferTypeOf(op, item, capacity));
}

/// The list, sized if need be by what it and the op's input declare. Unset items read as zeros.
List readList(NodeLowering& op, size_t shapeInput) {
  List list = takenList(op);
  if (list.isSized()) return list;
  auto shape = declaredShape(op, shapeInput).dimensions;
  const auto& own = list.facts.itemShape.dimensions;
  if (!shape) shape = own;
  if (own && own->size() == shape->size()) {
    for (auto [size, other] : llvm::zip(*shape, *own)) size = std::max(size, other);
  }
  if (!PartialShape{shape}.isStatic()) op.unsupported("the shape of its list's items is unknown");
  const Type element = op.typeAttribute("element_dtype");
  if (op.ok() && op.requireShape(*shape)) reserve(op, list, RankedTensorType::get(*shape, element));
  return list;
}

Value scalarIndex(NodeLowering& op, size_t input) {
  if (!op.require(countOf(op.input(input)) == 1, "a scalar as its index")) return {};
  return op.convert(op.reshape(op.input(input), {}), op.ops().getI32Type());
}

void requireWithin(NodeLowering& op, const List& list, Value indices) {
  const Term at = op.term(op.convert(indices, elementOf(list.length)));
  const Term length = op.term(broadcastTo(op, list.length, shapeOf(indices)));
  op.faultIf(((at < 0) | at.apply(PointwiseKind::Ge, length)).value(),
             "an index is beyond the end of its list");
}

Values startsOf(NodeLowering& op, Value buffer, Value index) {
  Values starts(rankOf(buffer), op.splatLike(index, 0));
  starts[0] = index;
  return starts;
}

Value loadItem(NodeLowering& op, Value buffer, Value index) {
  const ArrayRef<int64_t> shape = shapeOf(buffer).drop_front();
  const Value row = op.create<DynamicSliceOp>(typeOf(buffer).clone(joined({1, shape})), buffer,
                                              startsOf(op, buffer, index));
  return op.reshape(row, shape);
}

Value storeItem(NodeLowering& op, Value buffer, Value index, Value item) {
  const Value row = op.reshape(item, joined({1, shapeOf(item)}));
  return op.create<DynamicUpdateSliceOp>(buffer.getType(), buffer, row,
                                         startsOf(op, buffer, index));
}

Value itemAt(NodeLowering& op, const List& list, Value index) {
  const CommonItem& common = list.facts.common;
  if (common.value) return common.value;
  return common.elements ? op.constant(common.elements) : loadItem(op, list.buffer, index);
}

int64_t neededLength(NodeLowering& op, const List& list) {
  const std::optional<int64_t> length = knownLengthOf(op, list);
  if (!length) op.unsupported("the length of its list is known only at run time");
  return length.value_or(0);
}

/// Items that it adds are zeros, whatever was popped from there.
void setLength(NodeLowering& op, List& list, int64_t length) {
  const int64_t kept = std::min(length, neededLength(op, list));
  if (!op.require(length >= 0 && length <= INT32_MAX, "a length that is not negative")) return;
  if (list.isSized()) {
    const RankedTensorType type = bufferTypeOf(op, itemTypeOf(typeOf(list.buffer)), length);
    list.buffer = resized(op, op.sliceAlong(list.buffer, 0, 0, kept), type);
  }
  list.length = lengthConstant(op, length);
  list.facts.longest = length;
  list.facts.common = {.isVaried = true};
}

void growToHold(NodeLowering& op, List& list, ArrayRef<int64_t> indices) {
  if (!op.require(llvm::none_of(indices, [](int64_t i) { return i < 0; }), "indices from 0"))
    return;
  const int64_t needed = indices.empty() ? 0 : *llvm::max_element(indices) + 1;
  if (needed > neededLength(op, list)) setLength(op, list, needed);
}

//===--- Making lists
//----------------------------------------------------------------------------===

Values lowerEmpty(NodeLowering& op) {
  List list = unsizedList(op, 0, declaredShape(op, 0));
  if (const int64_t limit = op.knownInteger(1); limit >= 0) list.facts.limit = limit;
  return valuesOf(op, list);
}

Values lowerReserve(NodeLowering& op) {
  return valuesOf(op, unsizedList(op, op.knownInteger(1), declaredShape(op, 0)));
}

Values lowerFromTensor(NodeLowering& op) {
  if (!requireRankFrom(op, 0, 1)) return {};
  List list = unsizedList(op, shapeOf(op.input())[0], declaredShape(op, 1));
  list.buffer = op.input();
  reserve(op, list, itemTypeOf(typeOf(list.buffer)));
  return valuesOf(op, list);
}

Values scatterInto(NodeLowering& op, List list, size_t itemsInput) {
  const Value items = op.input(itemsInput);
  const Dimensions indices = op.knownVector(itemsInput + 1);
  if (!requireRankFrom(op, itemsInput, 1) || !requireRank(op, itemsInput + 1, 1) ||
      !op.require(std::ssize(indices) == shapeOf(items)[0], "an index for each item")) {
    return {};
  }
  growToHold(op, list, indices);
  reserve(op, list, itemTypeOf(typeOf(items)));
  if (!op.ok()) return {};
  list.facts.common = {.isVaried = true};
  const bool replacesAll =
      items.getType() == list.buffer.getType() && indices == axesBetween(0, list.capacity());
  list.buffer =
      replacesAll ? items : scatterAlong(op, list.buffer, op.input(itemsInput + 1), items, 0, {});
  return valuesOf(op, list);
}

Values lowerScatter(NodeLowering& op) {
  const int64_t length = std::max<int64_t>(op.knownInteger(3), 0);
  return scatterInto(op, unsizedList(op, length, declaredShape(op, 2)), 0);
}

Values lowerZerosLike(NodeLowering& op) {
  List list = takenList(op);
  list.buffer = op.splatLike(list.buffer, 0);
  list.facts.common = {.isVaried = true};
  return valuesOf(op, list);
}

//===--- Changing them
//---------------------------------------------------------------------------===

Values push(NodeLowering& op, List list, Value item) {
  const Term length = op.term(list.length);
  const Term longer = length + 1;
  ++list.facts.longest;
  if (const std::optional<int64_t> limit = list.facts.limit) {
    op.faultIf(length.is(static_cast<double>(*limit)).value(), "its list is full");
    list.facts.longest = std::min(list.facts.longest, *limit);
  }
  reserve(op, list, typeOf(item));
  if (!op.ok()) return {};
  list.facts.common = join(list.facts.common, commonItemOf(op, item));
  return valuesOf(op, {storeItem(op, list.buffer, list.length, item), longer.value(), list.facts});
}

Values lowerPopBack(NodeLowering& op) {
  List list = readList(op, 2);
  if (!op.ok()) return {};
  op.faultIf((op.term(list.length) < 1).value(), "its list is empty");
  list.length = (op.term(list.length) - 1).value();
  list.facts.longest = std::max<int64_t>(list.facts.longest - 1, 0);
  Values results = valuesOf(op, list);
  results.push_back(itemAt(op, list, list.length));
  return results;
}

Values lowerSetItem(NodeLowering& op) {
  List list = takenList(op);
  const Value index = scalarIndex(op, 2), item = op.input(3);
  if (op.attribute("resize_if_index_out_of_bounds", false))
    growToHold(op, list, op.knownInteger(2));
  reserve(op, list, typeOf(item));
  if (!op.ok()) return {};
  requireWithin(op, list, index);
  list.buffer = storeItem(op, list.buffer, index, item);
  list.facts.common = {.isVaried = true};
  return valuesOf(op, list);
}

Values lowerResize(NodeLowering& op) {
  List list = takenList(op);
  setLength(op, list, op.knownInteger(2));
  return valuesOf(op, list);
}

/// The gradient of reading an item is a list of zeros but for one. Adding it touches only that.
Value addBuffers(NodeLowering& op, Value first, Value second) {
  for (const auto& [dense, sparse] : {std::pair(first, second), std::pair(second, first)}) {
    auto update = sparse.getDefiningOp<DynamicUpdateSliceOp>();
    if (!update || !isZero(update.getInput())) continue;
    const Value row = update.getUpdate();
    const Value old = op.create<DynamicSliceOp>(row.getType(), dense, update.getStarts());
    return op.create<DynamicUpdateSliceOp>(
        dense.getType(), dense, op.apply(PointwiseKind::Add, old, row), update.getStarts());
  }
  return op.apply(PointwiseKind::Add, first, second);
}

Values lowerAddN(NodeLowering& op) {
  List sum = takenList(op);
  for (size_t i = 2; i < op.inputs().size() && op.ok(); i += 2) {
    const List term = listOf(op, op.input(i), op.input(i + 1));
    const ListForm form =
        join(op, {typeOf(sum.buffer), sum.facts}, {typeOf(term.buffer), term.facts});
    if (!op.ok()) return {};
    const Value first = resized(op, sum.buffer, form.buffer);
    const Value second = resized(op, term.buffer, form.buffer);
    sum = {!term.isSized()  ? first
           : !sum.isSized() ? second
                            : addBuffers(op, first, second),
           storageOf(sum.length) == storageOf(term.length)
               ? sum.length
               : op.apply(PointwiseKind::Max, sum.length, term.length),
           form.facts};
    sum.facts.common = {.isVaried = true};
  }
  return valuesOf(op, sum);
}

//===--- Reading them
//----------------------------------------------------------------------------===

Values lowerGetItem(NodeLowering& op) {
  const List list = readList(op, 3);
  const Value index = scalarIndex(op, 2);
  if (!op.ok()) return {};
  requireWithin(op, list, index);
  return {itemAt(op, list, index)};
}

Values lowerGather(NodeLowering& op) {
  const List list = readList(op, 3);
  if (!requireRank(op, 2, 1)) return {};
  requireWithin(op, list, op.input(2));
  const bool takesAll = countOf(op.input(2)) == list.capacity() &&
                        op.tryIntegers(op.input(2)) == axesBetween(0, list.capacity());
  return {takesAll ? list.buffer : gatherAlong(op, list.buffer, op.input(2), 0)};
}

Values lowerStack(NodeLowering& op) {
  const List list = readList(op, 2);
  const int64_t length = neededLength(op, list);
  const auto expected = op.attribute<int64_t>("num_elements", -1);
  if (!op.require(expected == -1 || expected == length, "a list of 'num_elements'")) return {};
  return {op.sliceAlong(list.buffer, 0, 0, length)};
}

Values lowerConcat(NodeLowering& op) {
  const List list = takenList(op);
  const int64_t length = neededLength(op, list);
  if (!list.isSized()) return op.unsupported("the shape of its list's items is unknown");
  if (!op.require(rankOf(list.buffer) >= 2, "items that are not scalars")) return {};
  const ArrayRef<int64_t> item = shapeOf(list.buffer).drop_front();
  const auto lengths = RankedTensorType::get(length, op.ops().getI64Type());
  return {op.reshape(op.sliceAlong(list.buffer, 0, 0, length),
                     joined({length * item[0], item.drop_front()})),
          op.splatBits(lengths, item[0])};
}

Values lowerElementShape(NodeLowering& op) {
  const auto shape = takenList(op).facts.itemShape.dimensions;
  const Type type = op.typeAttribute("shape_type");
  return {shape ? op.integers(*shape, std::ssize(*shape), type) : op.integers(-1, {}, type)};
}

Values lowerOnlyItem(NodeLowering& op) {
  const auto types = op.attribute("output_types", std::vector<DataType>());
  const auto shapes = op.attribute("output_shapes", std::vector<PartialShape>());
  Values buffers = buffersIn(op.input());
  llvm::erase_if(buffers, [&](Value buffer) {
    return (!types.empty() && elementTypeOf(types[0]) != toElementType(elementOf(buffer))) ||
           (!shapes.empty() && !admits(shapes[0], shapeOf(buffer).drop_front()));
  });
  if (buffers.size() != 1) return op.unsupported("the shape of its optional's value is unknown");
  const List list = listOf(op, buffers[0], op.input(1));
  if (!op.ok()) return {};
  op.faultIf((op.term(list.length) < 1).value(), "its optional has no value");
  return {itemAt(op, list, lengthConstant(op, 0))};
}

using Op = NodeLowering;

constexpr Rule kRules[] = {
    {"_ListAddN", lowerAddN, "ttt*t*"},
    {"_ListConcat", lowerConcat, "tttt"},
    {"_ListElementShape", lowerElementShape, "tt"},
    {"_ListEmpty", lowerEmpty, "kk"},
    {"_ListFromTensor", lowerFromTensor, "tk"},
    {"_ListGather", lowerGather, "ttik"},
    {"_ListGetItem", lowerGetItem, "ttik"},
    {"_ListHasItem", [](Op& op) { return Values{(op.term(takenList(op).length) > 0).value()}; },
     "tt"},
    {"_ListLength", [](Op& op) { return Values{takenList(op).length}; }, "tt"},
    {"_ListOfNone", [](Op& op) { return valuesOf(op, unsizedList(op, 0, {})); }, ""},
    {"_ListOfOne", [](Op& op) { return push(op, unsizedList(op, 0, {}), op.input()); }, "t"},
    {"_ListOnlyItem", lowerOnlyItem, "tt"},
    {"_ListPopBack", lowerPopBack, "ttk"},
    {"_ListPushBack", [](Op& op) { return push(op, takenList(op), op.input(2)); }, "ttt"},
    {"_ListReserve", lowerReserve, "kk"},
    {"_ListResize", lowerResize, "ttk"},
    {"_ListScatter", lowerScatter, "tkkk"},
    {"_ListScatterInto", [](Op& op) { return scatterInto(op, takenList(op), 2); }, "tttk"},
    {"_ListSetItem", lowerSetItem, "ttit"},
    {"_ListStack", lowerStack, "ttk"},
    {"_ListZerosLike", lowerZerosLike, "tt"},
};

}  // namespace

ArrayRef<Rule> listRules() { return kRules; }

}  // namespace meshwright::tf
