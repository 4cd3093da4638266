#include "tensorflow/clustering/op_kinds.h"

#include "tensorflow/passes/calls.h"

namespace meshwright::tf {
namespace {

std::optional<bool> flagOf(const Node& node, const Library& library, std::string_view name) {
  if (const bool* flag = node.attributes.lookup<bool>(name)) return *flag;
  const Function* callee = calleeOf(node, library);
  const bool* flag = callee ? callee->attributes.lookup<bool>(name) : nullptr;
  return flag ? std::optional(*flag) : std::nullopt;
}

}  // namespace

const Function* calleeOf(const Node& node, const Library& library) {
  const std::optional<CallSite> site = callSiteOf(node, library);
  if (!site || site->kind != CallSite::Kind::Call || site->callees.empty()) return nullptr;
  const auto callee = library.find(site->callees.front());
  return callee == library.end() ? nullptr : &callee->second;
}

bool mustCompile(const Node& node, const Library& library) {
  return calleeOf(node, library) && flagOf(node, library, "_XlaMustCompile") == true;
}

std::optional<bool> requestOf(const Node& node, const Library& library) {
  if (const std::optional<bool> request = flagOf(node, library, "_XlaCompile")) return request;
  return mustCompile(node, library) ? std::optional(true) : std::nullopt;
}

}  // namespace meshwright::tf
