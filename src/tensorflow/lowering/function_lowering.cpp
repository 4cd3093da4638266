#include "tensorflow/lowering/function_lowering.h"

#include <mlir/IR/Diagnostics.h>

#include "support/binary.h"
#include "tensorflow/lowering/rules.h"
#include "tensorflow/lowering/schedule.h"

namespace meshwright::tf {
namespace {

/// Inlining can multiply a small library beyond any bound.
constexpr int64_t kMostNodes = 4'000'000;

}  // namespace

void FunctionLowering::fail(StatusCode code, std::string message) {
  if (ok()) status_ = Status(code, std::move(message));
}

Values FunctionLowering::lowerNode(const Node& node, ArrayRef<Value> inputs) {
  NodeLowering op(*this, node, inputs);
  if (++loweredNodes_ > kMostNodes) {
    return op.unsupported("with its calls inlined, the graph has over " + llvm::Twine(kMostNodes) +
                          " nodes");
  }
  if (library_.contains(node.op)) return op.inlineCall(node.op, inputs);

  // The dialect's verifiers catch what a rule leaves to them, such as unequal shapes.
  const mlir::ScopedDiagnosticHandler handler(builder_.getContext(), [&](mlir::Diagnostic& fault) {
    op.require(false, "inputs that fit each other: " + fault.str());
    return success();
  });
  mlir::Block* block = builder_.getInsertionBlock();
  const mlir::Block::iterator end = builder_.getInsertionPoint();
  Operation* before = end == block->begin() ? nullptr : &*std::prev(end);
  Values results = op.lowerAs(node.op, inputs);
  for (auto built = before ? std::next(before->getIterator()) : block->begin();
       built != end && ok(); ++built) {
    op.require(succeeded(built->getName().verifyInvariants(&*built)), "inputs that fit each other");
  }
  return results;
}

Values FunctionLowering::lowerBody(const Function& function, ValueRange arguments) {
  const Result<std::vector<NodeId>> schedule = scheduleOf(function);
  if (!schedule.ok()) fail(schedule.status().code(), schedule.status().message());
  if (arguments.size() != function.arguments.size()) {
    fail(StatusCode::InvalidArgument, "function " + quote(function.name) + " takes " +
                                          std::to_string(function.arguments.size()) +
                                          " arguments, not " + std::to_string(arguments.size()));
  }
  if (callDepth_ == kDeepestCall) {
    fail(StatusCode::Unimplemented,
         "function " + quote(function.name) + " is recursive, or nested too deeply");
  }
  if (!ok()) return {};

  const std::vector<Node>& nodes = function.body.nodes;
  std::vector<Values> outputs(nodes.size());
  for (auto [id, argument] : llvm::zip(function.arguments, arguments)) outputs[id] = {argument};
  // An output that does not exist is null, which only some rules accept.
  auto inputsOf = [&](const Node& node) {
    return llvm::map_to_vector<4>(node.inputs, [&](Output input) {
      const Values& values = outputs[input.node];
      return input.index >= 0 && input.index < std::ssize(values) ? values[input.index] : Value();
    });
  };

  ++callDepth_;
  for (NodeId id : *schedule) {
    outputs[id] = lowerNode(nodes[id], inputsOf(nodes[id]));
    if (!ok()) break;
  }
  --callDepth_;

  Values results;
  for (NodeId id : function.results) {
    const SmallVector<Value, 4> inputs = inputsOf(nodes[id]);
    if (!NodeLowering(*this, nodes[id], inputs)
             .require(inputs.size() == 1 && inputs[0], "one input that exists")) {
      return {};
    }
    results.push_back(inputs[0]);
  }
  return results;
}

}  // namespace meshwright::tf
