// Which values compilation needs. A need starts at an input that decides a shape, and spreads
// backwards to the arguments, through calls, but not into tensors of which only the shape is read.
#include "tensorflow/lowering/rules.h"
#include "tensorflow/lowering/schedule.h"
#include "tensorflow/lowering/support.h"
#include "tensorflow/passes/decompose_updates.h"
#include "tensorflow/passes/list_ops.h"

namespace meshwright::tf {
namespace {

/// Stands for what a function needs itself, in place of the number of a result.
constexpr int kOwnNeeds = -1;

bool isListOp(std::string_view op) { return op.starts_with("_List") || isDecomposedListOp(op); }

std::string lettersOf(const Node& node) {
  const Rule* rule = findRule(pureFormOf(node.op).value_or(node.op));
  std::string letters = rule ? rule->lettersFor(node.inputs.size()).value_or("") : "";
  if (const ListOp* op = findListOp(node.op)) {
    // Its rule takes a list as two inputs.
    const size_t lengths = op->takesList ? 1 : 0;
    letters = findRule(op->decomposed)->lettersFor(node.inputs.size() + lengths).value_or("t");
    letters.erase(0, lengths);
  }
  if (node.op == "StackV2" || node.op == "TensorArrayV3") letters = "k";
  letters.resize(node.inputs.size(), 't');
  return letters;
}

/// The elements of a small constant of integers.
std::optional<std::vector<int64_t>> constantAt(const Graph& graph, Output output) {
  constexpr size_t kMostDimensions = 64;
  const Node& node = graph.nodes[output.node];
  const Tensor* value = node.op == "Const" ? node.attributes.lookup<Tensor>("value") : nullptr;
  const bool isSmall = value && value->dimensions.size() <= 1 &&
                       static_cast<size_t>(value->elementCount()) <= kMostDimensions;
  return isSmall ? value->integers() : std::nullopt;
}

/// A size of -1 reaches from the start to the end, and so depends on the start.
bool hasFixedSize(const Graph& graph, const Node& slice) {
  if (slice.attributes.contains("_XlaCompileTimeConstantInputs")) return true;
  const std::optional<std::vector<int64_t>> sizes = constantAt(graph, slice.inputs[2]);
  return sizes && !llvm::is_contained(*sizes, -1);
}

/// Whether each entry of a strided slice's `begin` or `end` is ignored, is a single index, or is a
/// constant. `openMask` names the attribute that marks open ends.
bool decidesNoSize(const Graph& graph, const Node& slice, size_t input, std::string_view openMask) {
  const std::optional<std::vector<int64_t>> strides = constantAt(graph, slice.inputs[3]);
  if (!strides) return false;
  uint64_t free = slice.attributes.get<int64_t>(openMask);
  for (const char* mask : {"ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}) {
    free |= slice.attributes.get<int64_t>(mask);
  }
  const Node& entries = graph.nodes[slice.inputs[input].node];
  const bool isPacked = entries.op == "Pack" && entries.inputs.size() == strides->size();
  return llvm::all_of(llvm::seq(strides->size()), [&](size_t entry) {
    return (free >> entry & 1) != 0 || (isPacked && constantAt(graph, entries.inputs[entry]));
  });
}

void unite(std::vector<bool>& all, const std::vector<bool>& part, size_t offset = 0) {
  for (size_t i = 0; i < part.size() && offset + i < all.size(); ++i) {
    if (part[i]) all[offset + i] = true;
  }
}

/// The integers of a loop that are made of nothing but each other. `behind` gives the slots that
/// go into a slot in one iteration.
std::vector<bool> countersOf(const Node& loop,
                             llvm::function_ref<const std::vector<bool>&(int)> behind) {
  std::vector<bool> counters;
  for (const DataType type : loop.attributes.get<std::vector<DataType>>("T")) {
    counters.push_back(type == DataType::Int32 || type == DataType::Int64);
  }
  for (std::vector<bool> before; before != counters;) {
    before = counters;
    for (int slot = 0; slot < std::ssize(before); ++slot) {
      if (!before[slot]) continue;
      for (auto [isBehind, isCounter] : llvm::zip(behind(slot), before)) {
        if (isBehind && !isCounter) counters[slot] = false;
      }
    }
  }
  return counters;
}

}  // namespace

std::vector<InputUse> Support::inputUsesOf(const Graph& graph, NodeId id) {
  const Node& node = graph.nodes[id];
  std::vector<InputUse> uses;
  if (const std::optional<CallSite> site = callSiteOf(node, library_)) {
    for (bool isNeeded : inputsBehind(node, *site, kOwnNeeds)) {
      uses.push_back(isNeeded ? InputUse::Value : InputUse::Data);
    }
    return uses;
  }
  for (char letter : lettersOf(node)) {
    uses.push_back(letter == 'k'   ? InputUse::Value
                   : letter == 's' ? InputUse::Shape
                                   : InputUse::Data);
  }
  if (node.op == "Slice" && uses.size() == 3 && hasFixedSize(graph, node)) uses[1] = InputUse::Data;
  if (StringRef(node.op).contains("StridedSlice") && uses.size() >= 4) {
    if (decidesNoSize(graph, node, 1, "begin_mask")) uses[1] = InputUse::Data;
    if (decidesNoSize(graph, node, 2, "end_mask")) uses[2] = InputUse::Data;
  }
  return uses;
}

std::vector<bool> Support::compileTimeArgumentsOf(const Function& function) {
  std::vector<Output> wanted;
  for (auto [id, node] : llvm::enumerate(function.body.nodes)) {
    for (auto [use, input] :
         llvm::zip(inputUsesOf(function.body, static_cast<NodeId>(id)), node.inputs)) {
      if (use == InputUse::Value) wanted.push_back(input);
    }
  }
  return argumentsBehind(function, std::move(wanted));
}

Support::Arguments Support::argumentsBehind(const Function& function, std::vector<Output> wanted) {
  std::vector<bool> isReached(function.body.nodes.size());
  llvm::DenseSet<std::pair<NodeId, int>> reachedResults;
  while (!wanted.empty()) {
    const Output output = wanted.back();
    wanted.pop_back();
    const Node& node = function.body.nodes[output.node];
    const bool isFirstVisit = !isReached[output.node];
    isReached[output.node] = true;
    if (const std::optional<CallSite> site = callSiteOf(node, library_)) {
      if (!reachedResults.insert({output.node, output.index}).second) continue;
      for (auto [isBehind, input] :
           llvm::zip(inputsBehind(node, *site, output.index), node.inputs)) {
        if (isBehind) wanted.push_back(input);
      }
    } else if (node.op == "IdentityN" && output.index < std::ssize(node.inputs)) {
      if (!reachedResults.insert({output.node, output.index}).second) continue;
      wanted.push_back(node.inputs[output.index]);
    } else if (isFirstVisit && !isListOp(node.op)) {
      for (auto [letter, input] : llvm::zip(lettersOf(node), node.inputs)) {
        if (letter != 's') wanted.push_back(input);
      }
    }
  }
  Arguments arguments;
  for (NodeId id : function.arguments) arguments.push_back(isReached[id]);
  return arguments;
}

const Support::Arguments& Support::argumentsBehind(const std::string& callee, int result) {
  const auto [entry, isNew] = argumentsBehind_.try_emplace({callee, result});
  const auto found = library_.find(callee);
  if (!isNew || found == library_.end() || callDepth_ == kDeepestCall) return entry->second;
  const Function& function = found->second;
  ++callDepth_;
  if (result == kOwnNeeds) {
    entry->second = compileTimeArgumentsOf(function);
  } else if (result < std::ssize(function.results)) {
    entry->second = argumentsBehind(function, function.body.nodes[function.results[result]].inputs);
  }
  --callDepth_;
  return entry->second;
}

std::vector<bool> Support::inputsBehind(const Node& node, const CallSite& site, int output) {
  std::vector<bool> inputs(node.inputs.size());
  if (site.kind != CallSite::Kind::While) {
    for (const std::string& callee : site.callees) {
      unite(inputs, argumentsBehind(callee, output), site.firstArgument());
    }
    if (output != kOwnNeeds && site.firstArgument() > 0) unite(inputs, {true});
    return inputs;
  }

  const std::string &condition = site.callees.front(), &body = site.callees.back();
  if (output == kOwnNeeds) {
    for (const std::string& callee : site.callees) unite(inputs, argumentsBehind(callee, output));
    // The number of iterations is the capacity of a list that grows in each.
    // Only counters tell it: data that the condition tests must not become a constant.
    if (growsList(body)) {
      const auto behind = [&](int slot) -> const Arguments& { return argumentsBehind(body, slot); };
      Arguments tested = argumentsBehind(condition, 0);
      const std::vector<bool> counters = countersOf(node, behind);
      tested.resize(counters.size());
      for (size_t slot = 0; slot < tested.size(); ++slot)
        tested[slot] = tested[slot] && counters[slot];
      unite(inputs, tested);
    }
  } else {
    unite(inputs, {true}, output);
  }
  // A carried value is made of whatever goes into it in any iteration.
  for (std::vector<bool> before; before != inputs;) {
    before = inputs;
    for (int slot = 0; slot < std::ssize(before); ++slot) {
      if (before[slot]) unite(inputs, argumentsBehind(body, slot));
    }
  }
  return inputs;
}

bool Support::growsList(const std::string& callee) {
  const auto [entry, isNew] = growsList_.try_emplace(callee, false);
  const auto found = library_.find(callee);
  if (!isNew || found == library_.end() || callDepth_ == kDeepestCall) return entry->second;
  ++callDepth_;
  entry->second = llvm::any_of(found->second.body.nodes, [&](const Node& node) {
    const std::optional<CallSite> site = callSiteOf(node, library_);
    if (!site) {
      return isListOp(node.op) && (StringRef(node.op).contains("Push") ||
                                   node.attributes.get<bool>("resize_if_index_out_of_bounds"));
    }
    return llvm::any_of(site->callees, [&](const std::string& inner) { return growsList(inner); });
  });
  --callDepth_;
  return entry->second;
}

}  // namespace meshwright::tf
