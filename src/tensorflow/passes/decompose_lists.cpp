#include "tensorflow/passes/decompose_lists.h"

#include <algorithm>
#include <map>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/list_ops.h"
#include "tensorflow/passes/node_error.h"
#include "tensorflow/passes/outline.h"

namespace meshwright::tf {
namespace {

/// Which of some inputs or outputs are lists. Those beyond its end are not.
using ListMask = std::vector<bool>;

ListMask listsAmong(const Function& function, const std::vector<NodeId>& ends) {
  ListMask mask;
  for (const DataType type : typesOf(function, ends)) mask.push_back(type == DataType::Variant);
  return mask;
}

bool hasLists(const ListMask& mask) { return std::ranges::find(mask, true) != mask.end(); }

/// The gradient of a conditional passes inner lists and optionals on in optionals. Such an optional
/// is just its list, which is empty in place of none.
bool wrapsList(const Node& node) {
  return node.op == "OptionalFromValue" ||
         (node.op == "OptionalGetValue" && node.attributes.get<std::vector<DataType>>(
                                               "output_types") == std::vector{DataType::Variant});
}

struct RewrittenCallee {
  std::string name;
  /// Of the original.
  ListMask arguments, results;
};

struct Program {
  Result<const RewrittenCallee*> rewritten(const std::string& name);

  Library& library;
  std::map<std::string, RewrittenCallee> callees;
  bool wrapsLists = false, testsOptionals = false;
};

class Decomposition {
 public:
  Decomposition(Program& program, Function& function)
      : program_(program),
        function_(function),
        names_(function.body),
        outputs_(function.body.nodes.size()) {}

  Status run() {
    const std::vector<NodeId> order = postOrder(function_.body);
    addLengths(function_.arguments);
    addLengths(function_.results);
    for (const NodeId id : order) {
      if (Status status = rewrite(id); !status.ok()) return status;
    }
    return {};
  }

 private:
  /// How a node's outputs have moved.
  struct Outputs {
    ListMask lists;
    /// The new index of each of `lists`, and of the output after them.
    std::vector<int> starts;
  };

  Node& node(NodeId id) { return function_.body.nodes[id]; }

  void setOutputs(NodeId id, ListMask lists) {
    if (!hasLists(lists)) return;
    std::vector<int> starts{0};
    for (const bool isList : lists) starts.push_back(starts.back() + (isList ? 2 : 1));
    outputs_[id] = {std::move(lists), std::move(starts)};
    node(id).attributes.erase("_output_shapes");
  }

  void addLengths(std::vector<NodeId>& ends) {
    std::vector<NodeId> longer;
    for (const NodeId id : ends) {
      longer.push_back(id);
      if (node(id).attributes.get<DataType>("T") != DataType::Variant) continue;
      node(id).attributes.erase("_output_shapes");
      longer.push_back(function_.body.add({.name = names_.take(node(id).name + "_length"),
                                           .op = node(id).op,
                                           .attributes = {{"T", DataType::Int32}}}));
      lengths_[id] = longer.back();
    }
    ends = std::move(longer);
    for (int64_t index = 0; const NodeId id : ends) node(id).attributes["index"] = index++;
  }

  /// Puts a buffer and a length in the place of each list, and says which were lists.
  ListMask expandInputs(Node& user) {
    ListMask mask;
    std::vector<Output> inputs;
    for (const auto [producer, index] : user.inputs) {
      const auto& [lists, starts] = outputs_[producer];
      if (const auto length = lengths_.find(producer); length != lengths_.end()) {
        mask.push_back(true);
        inputs.insert(inputs.end(), {{producer, index}, {length->second}});
        continue;
      }
      const int known = std::min<int>(index, std::ssize(lists));
      inputs.push_back({producer, lists.empty() ? index : starts[known] + (index - known)});
      mask.push_back(index < std::ssize(lists) && lists[index]);
      if (mask.back()) inputs.push_back({producer, starts[index] + 1});
    }
    user.inputs = std::move(inputs);
    return mask;
  }

  Status rewrite(NodeId id) {
    Node& user = node(id);
    const ListMask lists = expandInputs(user);
    const auto listCount = std::ranges::count(lists, true);

    if (const auto site = callSiteOf(user, program_.library)) return rewriteCall(id, *site, lists);
    const bool isWrapping = lists == ListMask{true} && wrapsList(user);
    program_.wrapsLists |= isWrapping;
    program_.testsOptionals |= user.op == "OptionalHasValue";
    if (program_.wrapsLists && program_.testsOptionals) {
      return unsupported(user, "optionals both hold lists and are tested for a value");
    }

    if (isWrapping) {
      forward(user, lists);
      setOutputs(id, lists);
    } else if (const ListOp* op = findListOp(user.op)) {
      if (op->takesList && (lists.empty() || !lists[0])) {
        return unsupported(user, "its list is of unknown origin");
      }
      if (listCount > op->takesList) return unsupported(user, "it makes a list of lists");
      user.op = op->decomposed;
      setOutputs(id, {op->givesList});
    } else if (user.op == "_Retval") {
      if (lengths_.contains(id) != lists[0]) return unsupported(user, "it is not given a list");
      if (lists[0]) node(lengths_[id]).inputs = {user.inputs[1]};
      user.inputs.resize(1);
    } else if (listCount == 0) {
      return {};
    } else if (forwardsInputs(user)) {
      forward(user, lists);
      setOutputs(id, lists);
    } else if (listCount == std::ssize(lists) && (user.op == "AddN" || user.op == "ZerosLike")) {
      user.op = "_List" + user.op;
      setOutputs(id, {true});
    } else {
      return unsupported(user, "it takes a list");
    }
    return {};
  }

  static void forward(Node& identity, const ListMask& lists) {
    auto old = identity.attributes.get<std::vector<DataType>>("T");
    old.resize(lists.size());
    std::vector<DataType> types;
    for (size_t i = 0; i < lists.size(); ++i) {
      types.push_back(lists[i] ? DataType::Variant : old[i]);
      if (lists[i]) types.push_back(DataType::Int32);
    }
    identity.op = "IdentityN";
    identity.attributes = {{"T", types}};
  }

  Status rewriteCall(NodeId id, CallSite site, const ListMask& lists) {
    ListMask results;
    for (std::string& name : site.callees) {
      const Result<const RewrittenCallee*> callee = program_.rewritten(name);
      if (!callee.ok()) return callee.status();
      ListMask expected = (*callee)->arguments;
      expected.insert(expected.begin(), site.firstArgument(), false);
      if (lists != expected) return unsupported(node(id), "it passes a variant that is not a list");
      name = (*callee)->name;
      results = (*callee)->results;
    }
    setCallees(node(id), site);
    updateCallTypes(node(id), program_.library);
    setOutputs(id, results);
    return {};
  }

  Program& program_;
  Function& function_;
  UniqueNames names_;
  std::vector<Outputs> outputs_;
  /// The `_Arg` or `_Retval` that was added for each one that was a list.
  std::map<NodeId, NodeId> lengths_;
};

Result<const RewrittenCallee*> Program::rewritten(const std::string& name) {
  if (const auto known = callees.find(name); known != callees.end()) return &known->second;
  Function* function = &library.at(name);
  RewrittenCallee callee{name, listsAmong(*function, function->arguments),
                         listsAmong(*function, function->results)};
  if (function->isPublic && (hasLists(callee.arguments) || hasLists(callee.results))) {
    callee.name = uniqueFunctionName(library, name + "_decomposed");
    function = &library.emplace(callee.name, *function).first->second;
    function->name = callee.name;
    function->isPublic = false;
  }
  if (const Status status = Decomposition(*this, *function).run(); !status.ok()) {
    return inFunction(name, status);
  }
  return &(callees[name] = std::move(callee));
}

}  // namespace

Status decomposeLists(Function& function, Library& library) {
  for (const std::vector<NodeId>* ends : {&function.arguments, &function.results}) {
    for (const NodeId id : *ends) {
      const Node& end = function.body.nodes[id];
      if (end.attributes.get<DataType>("T") == DataType::Variant) {
        return unsupported(end, "a list cannot enter or leave a compiled function");
      }
    }
  }
  Program program{.library = library};
  return Decomposition(program, function).run();
}

}  // namespace meshwright::tf
