#include "weights/scrub_graph.h"

#include <llvm/ADT/StringSwitch.h>

#include "ir/types.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright {
namespace {

using namespace tf;

Use useOf(const Node& node, size_t input) {
  const auto unless = [](bool isIndex, Use use) { return isIndex ? Use::Structural : use; };
  const std::optional<ElementType> target = elementTypeOf(node.attributes.get<DataType>("DstT"));
  const bool toFloat = target >= ElementType::BF16;
  return llvm::StringSwitch<Use>(node.op)
      .Case("Cast", toFloat ? Use::ToFloat : Use::ToInteger)
      .Cases({"_Retval", "Enter", "Exit", "Identity", "IdentityN", "Merge", "NextIteration", "Pack",
              "Snapshot", "Squeeze", "StopGradient", "Unpack"},
             Use::Moved)
      .Cases({"BroadcastTo", "ExpandDims", "Pad", "Reshape", "ReverseV2", "Slice", "StridedSlice",
              "Switch", "Tile", "Transpose"},
             unless(input > 0, Use::Moved))
      .Case("ConcatV2", unless(input + 1 == node.inputs.size(), Use::Moved))
      .Cases({"Fill", "Split"}, unless(input == 0, Use::Moved))
      .Cases({"Select", "SelectV2"}, input == 0 ? Use::Computed : Use::Moved)
      .Cases({"Gather", "GatherNd", "GatherV2"}, unless(input > 0, Use::Table))
      .Cases({"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", "Conv2D", "Conv3D",
              "DepthwiseConv2dNative", "Einsum", "MatMul", "_FusedConv2D", "_FusedMatMul"},
             Use::Multiplied)
      .Cases({"Conv2DBackpropInput", "Conv3DBackpropInputV2"}, unless(input == 0, Use::Multiplied))
      .Cases({"Add", "AddN", "AddV2", "BiasAdd", "Mul", "Neg", "RealDiv", "Sub"}, Use::Arithmetic)
      .Cases({"Abs", "Ceil", "Floor", "FloorDiv", "Maximum", "Minimum", "Round"}, Use::Rounded)
      .Default(Use::Structural);
}

/// A node counts as one value, whatever its outputs.
class NodeRoles {
 public:
  explicit NodeRoles(const Module& module) : library_(module.library) {
    size_t count = 0;
    const auto number = [&](const Graph& graph) {
      firstNodes_[&graph] = std::exchange(count, count + graph.nodes.size());
    };
    number(module.graph);
    for (const auto& [name, function] : library_) number(function.body);
    for (auto [graph, first] : firstNodes_) {
      for (auto [id, node] : llvm::enumerate(graph->nodes)) visit(node, first + id, first);
    }
    flow_.solve();
  }

  Roles of(const Graph& graph, size_t node) const {
    return flow_.rolesOf(firstNodes_.lookup(&graph) + node);
  }

 private:
  const Function* calleeOf(const Node& node) const {
    const bool isCall = node.op.ends_with("PartitionedCall");
    const auto found = library_.find(isCall ? node.attributes.get<Callee>("f").name : node.op);
    return found == library_.end() ? nullptr : &found->second;
  }

  void visit(const Node& node, size_t value, size_t first) {
    if (const Function* callee = calleeOf(node)) {
      const size_t inner = firstNodes_.lookup(&callee->body);
      for (auto [input, argument] : llvm::zip(node.inputs, callee->arguments))
        flow_.use(first + input.node, Use::Moved, inner + argument);
      for (NodeId result : callee->results) flow_.use(inner + result, Use::Moved, value);
      return;
    }
    for (auto [position, input] : llvm::enumerate(node.inputs))
      flow_.use(first + input.node, useOf(node, position), value);
    // What a loop's body or a branch returns may become anything.
    const auto markResults = [&](const Callee& callee) {
      const auto found = library_.find(callee.name);
      if (found == library_.end()) return;
      for (NodeId result : found->second.results)
        flow_.mark(firstNodes_.lookup(&found->second.body) + result, role::kStructural);
    };
    for (const auto& [name, attribute] : node.attributes) {
      if (const auto* callee = std::get_if<Callee>(&attribute)) markResults(*callee);
      if (const auto* callees = std::get_if<std::vector<Callee>>(&attribute))
        llvm::for_each(*callees, markResults);
    }
  }

  const Library& library_;
  llvm::DenseMap<const Graph*, size_t> firstNodes_;
  ValueFlow flow_;
};

void reportOtherType(const std::string& name, DataType type, ArrayRef<int64_t> dimensions,
                     Scrubber& scrubber) {
  const std::string shape = Shape{.dimensions = dimensions.vec()}.toString();
  scrubber.report.kept.push_back({name, nameOf(type) + shape.substr(shape.find('[')),
                                  "its type is not one that Meshwright computes with"});
}

}  // namespace

void scrubGraph(Module& module, Scrubber& scrubber) {
  const NodeRoles roles(module);
  const auto scrub = [&](Graph& graph, const std::string& prefix) {
    for (auto [id, node] : llvm::enumerate(graph.nodes)) {
      for (auto& [name, attribute] : node.attributes) {
        auto* tensor = std::get_if<Tensor>(&attribute);
        if (!tensor) continue;
        const std::optional<Shape> shape = tensor->shape();
        if (!shape) {
          reportOtherType(prefix + node.name, tensor->type, tensor->dimensions, scrubber);
        } else if (auto fresh = scrubber.scrubConstant(prefix + node.name, *shape, *tensor->bytes,
                                                       roles.of(graph, id))) {
          *tensor = Tensor::ofBytes(*shape, *std::move(fresh));
        }
      }
    }
  };
  scrub(module.graph, "");
  for (auto& [name, function] : module.library) scrub(function.body, name + "/");
}

void scrubModel(Model& model, Scrubber& scrubber) {
  Module module{std::move(model.function.body), std::move(model.library)};
  scrubGraph(module, scrubber);
  model.function.body = std::move(module.graph);
  model.library = std::move(module.library);
  for (auto& [name, value] : model.variables) {
    if (auto fresh = scrubber.scrubVariable(name, *value.shape(), *value.bytes))
      value = Tensor::ofBytes(*value.shape(), *std::move(fresh));
  }
}

Result<Checkpoint::Files> scrubCheckpoint(const Checkpoint& checkpoint, Scrubber& scrubber) {
  std::map<std::string, Tensor> replacements;
  for (const auto& [key, entry] : checkpoint.entries()) {
    // A slice is replaced with the tensor that it is part of.
    if (key.empty() || key.front() == '\0') continue;
    if (!elementTypeOf(entry.type)) {
      reportOtherType(key, entry.type, entry.dimensions, scrubber);
      continue;
    }
    const Result<Tensor> tensor = checkpoint.read(key);
    if (!tensor.ok()) return tensor.status();
    if (auto fresh = scrubber.scrubVariable(key, *tensor->shape(), *tensor->bytes))
      replacements[key] = Tensor::ofBytes(*tensor->shape(), *std::move(fresh));
  }
  return checkpoint.rewrite(replacements);
}

}  // namespace meshwright
