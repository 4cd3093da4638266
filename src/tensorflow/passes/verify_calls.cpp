#include "tensorflow/passes/verify_calls.h"

#include <algorithm>
#include <map>

#include "tensorflow/graph/op_signatures.h"
#include "tensorflow/passes/calls.h"
#include "tensorflow/passes/node_error.h"

namespace meshwright::tf {
namespace {

using Types = std::vector<DataType>;

std::string toString(const Types& types) {
  std::string text;
  for (const DataType type : types) text += (text.empty() ? "" : ", ") + nameOf(type);
  return "(" + text + ")";
}

Status verifySignature(const Graph& graph, const Node& node, const CallSite& site,
                       const Library& library) {
  if (site.callees.empty()) return invalid(node, "has no branches");
  if (std::ssize(node.inputs) < site.firstArgument()) return invalid(node, "has no inputs");
  for (const std::string& name : site.callees) {
    if (!library.contains(name)) return invalid(node, "calls '" + name + "', which is not defined");
  }

  const bool isLoop = site.kind == CallSite::Kind::While;
  const Function& last = library.at(site.callees.back());
  Types passed = node.attributes.get(isLoop ? "T" : "Tin", typesOf(last, last.arguments));
  const Types declared = passed;
  passed.resize(node.inputs.size() - site.firstArgument());
  for (size_t i = 0; i < passed.size(); ++i) {
    const Output input = node.inputs[i + site.firstArgument()];
    const DataType type = OpSignatures().outputType(graph.nodes[input.node], input.index, library);
    if (type != DataType::Invalid) passed[i] = type;
  }
  const Types expected = isLoop ? passed : node.attributes.get("Tout", typesOf(last, last.results));

  for (size_t i = 0; i < site.callees.size(); ++i) {
    const Function& callee = library.at(site.callees[i]);
    const std::string which = "'" + site.callees[i] + "', which ";
    const Types taken = typesOf(callee, callee.arguments), given = typesOf(callee, callee.results);
    for (const Types& types : {passed, declared}) {
      if (types == taken) continue;
      return invalid(node,
                     "passes " + toString(types) + " to " + which + "takes " + toString(taken));
    }
    const bool isCondition = isLoop && i == 0;
    if (isCondition ? given.size() != 1 : given != expected) {
      return invalid(node, "expects " + (isCondition ? "one result" : toString(expected)) +
                               " from " + which + "gives " + toString(given));
    }
  }
  return {};
}

class Verifier {
 public:
  explicit Verifier(const Library& library) : library_(library) {}

  /// Gives the length of the longest chain of calls from `function`.
  Result<int> verify(const Function& function, int depth) {
    if (const auto known = heights_.find(&function); known != heights_.end()) return known->second;
    heights_[&function] = kOpen;
    for (const NodeId id : function.results) {
      const Node& result = function.body.nodes[id];
      if (result.inputs.size() != 1)
        return inFunction(function.name, invalid(result, "needs one input"));
    }
    if (const Status status = verifySignatures(function.body, library_); !status.ok()) {
      return inFunction(function.name, status);
    }
    int height = 0;
    for (const Node& node : function.body.nodes) {
      const std::optional<CallSite> site = callSiteOf(node, library_);
      if (!site) continue;
      for (const std::string& name : site->callees) {
        const Result<int> below = depth < kMaxCallDepth ? verify(library_.at(name), depth + 1) : 0;
        if (!below.ok()) return below.status();
        if (*below == kOpen) return inFunction(function.name, unsupported(node, "it is recursive"));
        height = std::max(height, *below + 1);
        if (depth + height > kMaxCallDepth) {
          return inFunction(function.name, unsupported(node, "calls are nested too deeply"));
        }
      }
    }
    return heights_[&function] = height;
  }

 private:
  static constexpr int kOpen = -1;

  const Library& library_;
  std::map<const Function*, int> heights_;
};

}  // namespace

Status verifySignatures(const Graph& graph, const Library& library) {
  for (const Node& node : graph.nodes) {
    const std::optional<CallSite> site = callSiteOf(node, library);
    if (!site) continue;
    if (Status status = verifySignature(graph, node, *site, library); !status.ok()) return status;
  }
  return {};
}

Status verifyCalls(const Function& function, const Library& library) {
  return Verifier(library).verify(function, 0).status();
}

}  // namespace meshwright::tf
