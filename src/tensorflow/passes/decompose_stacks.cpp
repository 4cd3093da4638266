#include "tensorflow/passes/decompose_stacks.h"

#include <map>

#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/node_expansion.h"
#include "tensorflow/passes/resource_aliases.h"

namespace meshwright::tf {
namespace {

using DataType::Float, DataType::Int32, DataType::Variant;

Output elementShape(NodeExpansion& op) {
  const auto shape = op.original().attributes.get<PartialShape>("element_shape").dimensions;
  if (!shape) return op.scalar(Int32, -1);
  return op.constant(Tensor::ofIntegers(Int32, {std::ssize(*shape)}, *shape));
}

/// Stacks and arrays each have their own names for it.
DataType elementType(const NodeExpansion& op) {
  const Attributes& attributes = op.original().attributes;
  return attributes.get("elem_type", attributes.get("dtype", attributes.get<DataType>("T")));
}

Attributes listAttributes(const NodeExpansion& op) {
  return {{"element_dtype", elementType(op)}, {"shape_type", Int32}};
}

Output list(NodeExpansion& op) { return op.read(op.input(0), Variant); }

Output createVariable(NodeExpansion& op, std::string listOp, Output size) {
  const Output handle =
      op.add("VarHandleOp", {}, {{"dtype", Variant}, {"shared_name", std::string(kAnonymousName)}});
  op.assign(handle, op.add(std::move(listOp), {elementShape(op), size}, listAttributes(op)),
            Variant);
  return handle;
}

void stack(NodeExpansion& op) {
  op.become("Identity", {createVariable(op, "EmptyTensorList", op.input(0))},
            {{"T", DataType::Resource}});
}

void push(NodeExpansion& op) {
  const Output longer = op.add("TensorListPushBack", {list(op), op.input(1)}, listAttributes(op));
  op.assign(op.input(0), longer, Variant);
  op.become("Identity", {op.input(1)}, {{"T", elementType(op)}});
}

void pop(NodeExpansion& op) {
  const NodeId popped =
      op.add("TensorListPopBack", {list(op), elementShape(op)}, listAttributes(op)).node;
  op.assign(op.input(0), {popped, 0}, Variant);
  op.become("Identity", {{popped, 1}}, {{"T", elementType(op)}});
}

void array(NodeExpansion& op) {
  const Output handle = createVariable(op, "TensorListReserve", op.input(0));
  const Output flow = op.constant(Tensor::ofBytes({ElementType::F32, {}}, std::string(4, '\0')));
  op.become("IdentityN", {handle, flow}, {{"T", std::vector{DataType::Resource, Float}}});
}

/// The flow, which is the last input, only orders the ops, and goes on doing so.
void readArray(NodeExpansion& op, std::string listOp, std::vector<Output> inputs, DataType type) {
  op.add("Identity", {op.original().inputs.back()}, {{"T", Float}});
  inputs.insert(inputs.begin(), list(op));
  op.become("Identity", {op.add(std::move(listOp), inputs, listAttributes(op))}, {{"T", type}});
}

void writeArray(NodeExpansion& op, std::string listOp, Output first, Output second) {
  const Output written = op.add(std::move(listOp), {list(op), first, second}, listAttributes(op));
  op.assign(op.input(0), written, Variant);
  op.become("Identity", {op.input(3)}, {{"T", Float}});
}

struct Decomposition {
  size_t inputs;
  void (*apply)(NodeExpansion&);
};

const std::map<std::string_view, Decomposition>& decompositions() {
  using Op = NodeExpansion;
  static const std::map<std::string_view, Decomposition> kTable = {
      {"StackV2", {1, stack}},
      {"StackPushV2", {2, push}},
      {"StackPopV2", {1, pop}},
      {"StackCloseV2", {1, [](Op& op) { op.become("NoOp"); }}},
      {"TensorArrayV3", {1, array}},
      {"TensorArrayCloseV3", {1, [](Op& op) { op.become("NoOp"); }}},
      {"TensorArraySizeV3", {2, [](Op& op) { readArray(op, "TensorListLength", {}, Int32); }}},
      {"TensorArrayReadV3",
       {3,
        [](Op& op) {
          readArray(op, "TensorListGetItem", {op.input(1), elementShape(op)}, elementType(op));
        }}},
      {"TensorArrayGatherV3",
       {3,
        [](Op& op) {
          readArray(op, "TensorListGather", {op.input(1), elementShape(op)}, elementType(op));
        }}},
      {"TensorArrayWriteV3",
       {4, [](Op& op) { writeArray(op, "TensorListSetItem", op.input(1), op.input(2)); }}},
      {"TensorArrayScatterV3", {4, [](Op& op) {
                                  writeArray(op, "TensorListScatterIntoExistingList", op.input(2),
                                             op.input(1));
                                }}}};
  return kTable;
}

}  // namespace

bool isStackOp(std::string_view op) { return decompositions().contains(op); }

Status decomposeStacks(Function& function) {
  Graph& graph = function.body;
  UniqueNames names(graph);
  for (NodeId id = 0, count = std::ssize(graph.nodes); id < count; ++id) {
    const Node& node = graph.nodes[id];
    const auto found = decompositions().find(node.op);
    if (found == decompositions().end()) continue;
    if (node.inputs.size() != found->second.inputs) {
      return invalid(node, "has the wrong number of inputs");
    }
    if (node.attributes.get<bool>("dynamic_size")) return unsupported(node, "it may grow");
    NodeExpansion expansion(graph, names, id);
    found->second.apply(expansion);
  }
  return {};
}

}  // namespace meshwright::tf
