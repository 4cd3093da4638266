// Small functions for the tests of the graph passes.
#pragma once

#include <gmock/gmock.h>

#include "tensorflow/graph/editing.h"
#include "tensorflow/passes/calls.h"

namespace meshwright::tf {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

inline constexpr DataType kFloat = DataType::Float, kInt = DataType::Int32, kBool = DataType::Bool,
                          kHandle = DataType::Resource, kList = DataType::Variant;

/// Nodes work on floats unless told otherwise, and are named for their op: `Sin`, `Sin_1`.
class FunctionBuilder {
 public:
  explicit FunctionBuilder(std::string name = "main") { function.name = std::move(name); }

  Output argument(DataType type = kFloat, std::string_view name = "x");
  Output add(const std::string& op, std::vector<Output> inputs = {}, Attributes attributes = {});
  Output constant(int64_t value);
  Output after(Output node, Output control);
  Output read(Output handle) { return add("ReadVariableOp", {handle}, {{"dtype", kFloat}}); }
  Output write(Output handle, Output value, const std::string& op = "AssignVariableOp");
  Output variable(const std::string& sharedName);
  /// The node's type attributes follow from the callees.
  Output call(const Library& library, const CallSite& site, std::vector<Output> inputs);
  FunctionBuilder& result(Output value, DataType type = kFloat);
  void defineIn(Library& library) const { library[function.name] = function; }

  Node& operator[](Output value) { return function.body.nodes[value.node]; }

  Function function;

 private:
  UniqueNames names_;
};

/// Defines a loop's condition, which takes such arguments.
void defineCondition(Library& library, const std::string& name, const std::vector<DataType>& types);

std::vector<std::string> opsOf(const Graph& graph);
/// Throws if there is none.
const Node& nodeWithOp(const Graph& graph, std::string_view op);
/// How a result is computed, as in `AddV2(x, Sin(y))`, without Identities. An output other than
/// the first has its index after a colon.
std::string formulaOf(const Function& function, size_t result);

}  // namespace meshwright::tf
