#include "import/lowering/external_calls.h"

#include "import/lowering/placement.h"
#include "ir/external_call_op.h"
#include "runtime/calls/embedder.h"
#include "runtime/calls/external_call.h"

namespace meshwright {
namespace {

using Orders = SmallVector<Dimensions>;

/// Empty if it is no list of integers.
Dimensions integersIn(mlir::Attribute list) {
  auto elements = llvm::dyn_cast_if_present<mlir::DenseIntElementsAttr>(list);
  if (!elements || elements.size() > kMaxRank) return {};
  return llvm::map_to_vector<6>(elements, [](const llvm::APInt& number) {
    return static_cast<int64_t>(number.getLimitedValue(INT64_MAX));
  });
}

/// The dimensions of each array as the target wants them in memory, major first.
Orders readOrders(OpLowering& op, StringRef name, mlir::TypeRange types) {
  auto layouts = op.source().find<mlir::ArrayAttr>(name);
  const bool given = layouts && !layouts.empty();
  if (!op.require(!given || layouts.size() >= types.size(), "a layout for each in " + name))
    return {};
  Orders orders;
  for (auto [number, type] : llvm::enumerate(types)) {
    const ArrayRef<int64_t> shape = cast<RankedTensorType>(type).getShape();
    Dimensions order = given ? llvm::to_vector<6>(llvm::reverse(integersIn(layouts[number])))
                             : llvm::to_vector<6>(llvm::seq<int64_t>(std::ssize(shape)));
    // A token has no dimensions, although we give it one.
    op.require(order.size() == shape.size() || (order.empty() && shape == ArrayRef<int64_t>{0}),
               "a layout of its array's rank in " + name);
    op.requireDimensions(order, std::ssize(shape), name);
    orders.push_back(std::move(order));
  }
  return orders;
}

Dimensions readAliases(OpLowering& op, size_t inputs) {
  Dimensions aliases(op.resultTypes().size(), -1);
  auto list = op.source().find<mlir::ArrayAttr>("output_operand_aliases");
  for (mlir::Attribute each : list ? list.getValue() : ArrayRef<mlir::Attribute>()) {
    auto alias = dyn_cast<mlir::DictionaryAttr>(each);
    auto input = alias ? alias.getAs<mlir::IntegerAttr>("operand_index") : nullptr;
    if (!op.require(input && input.getValue().ult(inputs), "aliases of its operands")) return {};
    const Dimensions path = integersIn(alias.get("output_tuple_indices"));
    const int64_t result = path.empty() ? 0 : path[0];
    if (!op.require(path.size() <= 1 && result < std::ssize(aliases), "aliases of its results"))
      return {};
    aliases[result] = static_cast<int64_t>(input.getValue().getZExtValue());
  }
  return aliases;
}

mlir::DictionaryAttr readConfig(OpLowering& op) {
  auto config = op.source().find<mlir::DictionaryAttr>("mhlo.backend_config");
  if (!config) config = op.source().find<mlir::DictionaryAttr>("backend_config");
  if (!config) return op.ops().getDictionaryAttr({});
  for (mlir::NamedAttribute each : config) {
    op.require(isCallAttribute(each.getValue()),
               "a number, a string, a NumPy array or a dictionary of these as its attribute '" +
                   each.getName().getValue() + "'");
  }
  return config;
}

/// As many of the dimensions that the call declares to be a batch as lead all its arrays.
int64_t batchRankOf(OpLowering& op, ValueRange arrays, const Orders& orders) {
  int64_t declared = 0, rank = 0;
  mlir::StringAttr text = op.source().frontendAttribute("num_batch_dims");
  if (!text || text.getValue().getAsInteger(10, declared) || arrays.empty()) return 0;
  const auto leads = [&](Value array, const Dimensions& order) {
    return rank < std::ssize(order) && order[rank] == rank &&
           shapeOf(array)[rank] == shapeOf(arrays[0])[rank];
  };
  while (rank < declared && std::equal(arrays.begin(), arrays.end(), orders.begin(), leads)) ++rank;
  return rank;
}

/// The device of a maximal sharding, which says that the call is made once.
std::optional<int64_t> soleDeviceOf(OpLowering& op) {
  Placement& placement = op.program().placement();
  if (!op.source().sharding() || !placement.heedsShardings()) return std::nullopt;
  const std::vector<sharding::Sharding> shardings = placement.read(
      op.source().sharding(), std::max<size_t>(op.resultTypes().size(), 1), op.location());
  if (shardings.empty() || !shardings[0].mesh) return std::nullopt;
  const sharding::NamedMesh& mesh = *shardings[0].mesh;
  return mesh.grid.axes.empty() && mesh.listed.size() == 1 ? std::optional(mesh.listed[0])
                                                           : std::nullopt;
}

/// The last operands may only give the shapes of the results.
SmallVector<Type> resultTypesOf(OpLowering& op, size_t inputs) {
  SmallVector<Type> types(op.resultTypes());
  for (auto [number, type] : llvm::enumerate(types)) {
    if (op.resultType(number).hasStaticShape()) continue;
    if (!op.require(inputs + number < op.operands().size(), "the shape of each dynamic result"))
      return {};
    type = op.resultType(number).clone(op.shapeFromOperand(inputs + number, number));
  }
  return types;
}

Value transposeBack(OpLowering& op, Value array, const Dimensions& order) {
  Dimensions inverse(order.size());
  for (auto [position, dimension] : llvm::enumerate(order))
    inverse[dimension] = static_cast<int64_t>(position);
  return order.empty() ? array : op.transpose(array, inverse);
}

Values lower(OpLowering& op, StringRef target) {
  const size_t shapes = op.integers("indices_of_shape_operands").size();
  Values inputs = op.operands().drop_back(std::min(shapes, op.operands().size()));
  SmallVector<Type> types = resultTypesOf(op, inputs.size());
  Orders orders = readOrders(op, "operand_layouts", ValueRange(inputs).getTypes());
  const Orders resultOrders = readOrders(op, "result_layouts", types);
  const Dimensions aliases = readAliases(op, inputs.size());
  const mlir::DictionaryAttr config = readConfig(op);
  const bool hasEffects = op.flag("has_side_effect");
  const bool piecewise = target == StringRef(kCallbackTarget) && config.contains("piecewise");
  const std::optional<int64_t> device = piecewise ? std::nullopt : soleDeviceOf(op);
  if (!op.ok()) return {};

  for (auto [input, order] : llvm::zip(inputs, orders)) {
    if (!order.empty()) input = op.transpose(input, order);
  }
  for (auto [type, order] : llvm::zip(types, resultOrders)) {
    auto own = cast<RankedTensorType>(type);
    if (!order.empty())
      type = own.clone(llvm::map_to_vector(order, [&](int64_t d) { return own.getDimSize(d); }));
  }
  orders.append(resultOrders);
  auto orderList = llvm::map_to_vector(orders, [&](const Dimensions& order) -> mlir::Attribute {
    return op.ops().getDenseI64ArrayAttr(order);
  });
  const bool aliased = llvm::any_of(aliases, [](int64_t input) { return input >= 0; });
  auto call = op.create<ExternalCallOp>(
      types, inputs, target, config, hasEffects, op.ops().getArrayAttr(orderList),
      aliased ? op.ops().getDenseI64ArrayAttr(aliases) : nullptr, /*batch_rank=*/0, piecewise,
      device ? op.ops().getI64IntegerAttr(*device) : nullptr);
  if (!hasEffects && !device) call.setBatchRank(batchRankOf(op, call.getArrays(), orders));

  Values results;
  for (auto [result, order] : llvm::zip(call.getResults(), resultOrders))
    results.push_back(transposeBack(op, result, order));
  return results;
}

}  // namespace

std::optional<Values> lowerExternalCall(OpLowering& op, StringRef target) {
  const bool isKnown =
      target == StringRef(kCallbackTarget) ? hasEmbedder() : findTarget(target).has_value();
  return isKnown ? std::optional(lower(op, target)) : std::nullopt;
}

}  // namespace meshwright
