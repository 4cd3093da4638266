#include "tensorflow/clustering/dynamism.h"

#include <algorithm>

#include "support/binary.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

constexpr int kAddedNodes = 6;

/// The constant size of a Slice whose begin is not constant.
std::optional<Tensor> sizeOfMovingSlice(const Graph& graph, const Node& node, const NameSet& fed) {
  if (node.op != "Slice" || node.inputs.size() != 3) return std::nullopt;
  const Node &begin = graph.nodes[node.inputs[1].node], &size = graph.nodes[node.inputs[2].node];
  if (begin.op == "Const" || size.op != "Const") return std::nullopt;
  if (fed.contains(begin.name) || fed.contains(size.name)) return std::nullopt;
  constexpr int64_t kHighestRank = 254;
  const Tensor* value = size.attributes.lookup<Tensor>("value");
  const bool isValid = value && value->dimensions.size() == 1 &&
                       value->dimensions[0] <= kHighestRank &&
                       (value->type == DataType::Int32 || value->type == DataType::Int64);
  return isValid ? std::optional(*value) : std::nullopt;
}

/// `isOpen` has a 1 for each dimension that reaches the end.
void spellOutSize(Graph& graph, Assignment& assignment, UniqueNames& names, NodeId id,
                  DataType indexType, std::span<const int64_t> isOpen) {
  const Node slice = graph.nodes[id];
  const Output input = slice.inputs[0], begin = slice.inputs[1], size = slice.inputs[2];
  const auto add = [&](bool isInside, const std::string& role, Node node) {
    node.name = names.take(slice.name + "/" + role);
    node.device = slice.device;
    const NodeId added = graph.add(std::move(node));
    assignment.place(added, isInside ? assignment.clusterOf[id] : Assignment::kOutside,
                     "it was added to work out the size of " + quote(slice.name));
    return Output{added};
  };
  const auto mask = [&](DataType type) {
    const Tensor value = Tensor::ofIntegers(type, {std::ssize(isOpen)}, isOpen);
    // The control edge puts the constant into the Slice's frame.
    return Node{
        .op = "Const", .controls = {begin.node}, .attributes = {{"dtype", type}, {"value", value}}};
  };
  const auto arithmetic = [&](std::string op, std::vector<Output> inputs) {
    return Node{.op = std::move(op), .inputs = std::move(inputs), .attributes = {{"T", indexType}}};
  };

  const bool beginsInside = assignment.areTogether(id, begin.node);
  const Output factors = add(beginsInside, "factors", mask(indexType));
  const Output skipped = add(beginsInside, "skipped", arithmetic("Mul", {begin, factors}));
  const Output open = add(true, "open", mask(DataType::Bool));
  const Output shape =
      add(true, "shape",
          {.op = "Shape",
           .inputs = {input},
           .attributes = {{"T", slice.attributes.get<DataType>("T")}, {"out_type", indexType}}});
  const Output extent = add(true, "extent", arithmetic("SelectV2", {open, shape, size}));
  const Output spelledOut = add(true, "size", arithmetic("Sub", {extent, skipped}));
  graph.nodes[id].inputs[2] = spelledOut;
  graph.nodes[id].attributes["_XlaCompileTimeConstantInputs"] = std::vector<std::string>{"size"};
}

}  // namespace

void increaseDynamism(Graph& graph, Assignment& assignment, const ClusteringOptions& options) {
  std::unordered_map<int, int> sizes;
  for (const int cluster : assignment.clusterOf) ++sizes[cluster];
  const auto canGrow = [&](int& size) {
    if (size > options.maximumSize - kAddedNodes) return false;
    for (int node = 0; node < kAddedNodes; ++node) {
      if (options.fuel && !options.fuel->spend()) return false;
    }
    size += kAddedNodes;
    return true;
  };

  std::optional<UniqueNames> names;
  for (NodeId id = 0, end = std::ssize(graph.nodes); id < end; ++id) {
    if (!assignment.isClustered(id)) continue;
    const std::optional<Tensor> size = sizeOfMovingSlice(graph, graph.nodes[id], options.fed);
    if (!size) continue;
    std::vector<int64_t> isOpen = size->integers().value_or(std::vector<int64_t>());
    for (int64_t& dimension : isOpen) dimension = dimension == -1;
    // With no -1, the lowering already takes the begin at run time.
    if (std::ranges::count(isOpen, 1) == 0 || !canGrow(sizes[assignment.clusterOf[id]])) continue;
    if (!names) names.emplace(graph);
    spellOutSize(graph, assignment, *names, id, size->type, isOpen);
  }
}

}  // namespace meshwright::tf
