// What can be compiled, and what compiling it needs, as far as a graph tells without shapes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow/graph/graph.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {

/// What compilation needs to know of an input.
enum class InputUse : uint8_t {
  Data,   ///< Its shape; its elements are read at run time.
  Shape,  ///< Its shape, and its elements are never read.
  Value,  ///< Its elements.
};

/// Answers for graphs before or after `prepare`, and so accepts the ops on variables, lists and
/// stacks that `prepare` removes. Switch, Merge and the ops of loop frames are refused, since they
/// compile only once rebuilt as If and While. It remembers what it found about each function, so
/// `library` must outlive it and keep the functions that it has.
class Support {
 public:
  explicit Support(const Library& library) : library_(library) {}

  /// Why the node, or something that it calls, cannot be compiled.
  std::optional<std::string> refusalOf(const Node& node);

  /// One for each input of the node.
  std::vector<InputUse> inputUsesOf(const Graph& graph, NodeId node);

  /// For each argument, whether `lower` wants its value.
  std::vector<bool> compileTimeArgumentsOf(const Function& function);

 private:
  using Arguments = std::vector<bool>;

  std::optional<std::string> refusalOfCallee(const std::string& name);

  /// The arguments whose values go into `wanted`.
  Arguments argumentsBehind(const Function& function, std::vector<Output> wanted);
  /// The arguments of a library function whose values go into a result or, if that is -1, that its
  /// own nodes need.
  const Arguments& argumentsBehind(const std::string& callee, int result);
  /// The inputs of a call, If, Case or While whose values go into an output or, if that is -1, that
  /// its callees need.
  std::vector<bool> inputsBehind(const Node& node, const CallSite& site, int output);
  bool growsList(const std::string& callee);

  const Library& library_;
  std::map<std::string, std::optional<std::string>> refusals_;
  std::map<std::pair<std::string, int>, Arguments> argumentsBehind_;
  std::map<std::string, bool> growsList_;
  int callDepth_ = 0;
};

/// The ops that have a lowering, sorted.
std::vector<std::string_view> loweredOps();

}  // namespace meshwright::tf
