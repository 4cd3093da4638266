#include "tensorflow/plugin/guard.h"

#include <set>

#include "tensorflow/plugin/dataflow.h"

namespace meshwright::tf {
namespace {

class Guard {
 public:
  Guard(Graph& graph, NodeId call, GuardedCluster cluster, const Library& library,
        UniqueNames& names)
      : graph_(graph),
        call_(graph.nodes[call]),
        cluster_(std::move(cluster)),
        builder_(graph, library, names, "meshwright/" + cluster_.function.name, call_.device),
        argumentTypes_(typesOf(cluster_.function, cluster_.function.arguments)),
        resultTypes_(typesOf(cluster_.function, cluster_.function.results)) {}

  /// The node that takes the place of the call.
  Node build() && {
    const NodeId launch = addLaunch();
    const NodeId pivots = builder_.addSwitch({launch}, DataType::Bool, {launch});
    const Piece alternatives[] = {
        takeResults(launch, builder_.forward({pivots, 0}, DataType::Bool)),
        fallBack(launch, builder_.forward({pivots, 1}, DataType::Bool))};
    Piece joined = builder_.join(alternatives, resultTypes_);

    Node node = {call_.name, "NoOp", std::move(joined.results), {joined.done}, {}, call_.device};
    if (!resultTypes_.empty()) {
      node.op = "IdentityN";
      node.attributes["T"] = resultTypes_;
    }
    return node;
  }

 private:
  const std::vector<Parameter>& parameters() const { return cluster_.plan.parameters; }
  bool isArgument(Output output) const { return graph_.nodes[output.node].op == "_Arg"; }

  /// A variable may be looked at only once all that precedes the cluster has finished, since data
  /// edges order accesses too.
  std::vector<NodeId> afterProducers() {
    if (gate_) return *gate_;
    std::set<NodeId> producers(call_.controls.begin(), call_.controls.end());
    for (size_t i = 0; i < call_.inputs.size(); ++i) {
      const Output input = call_.inputs[i];
      if (isArgument(input)) continue;
      const bool forks = graph_.nodes[input.node].op.find("Switch") != std::string::npos;
      producers.insert(forks ? builder_.forward(input, argumentTypes_[i]) : input.node);
    }
    gate_.emplace();
    if (!producers.empty())
      gate_->push_back(builder_.add("NoOp", {}, {}, {producers.begin(), producers.end()}));
    return *gate_;
  }

  NodeId addLaunch() {
    std::vector<Output> inputs = call_.inputs, handles, flags;
    std::vector<DataType> inputTypes = argumentTypes_, outputTypes = resultTypes_;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Parameter& parameter = parameters()[i];
      const Output input = inputs[i];
      if (parameter.passing == Passing::Read) {
        handles.push_back(input);
        inputs[i] = {
            builder_.add("ReadVariableOp", {input}, {{"dtype", parameter.type}}, afterProducers())};
        inputTypes[i] = parameter.type;
      } else if (parameter.passing == Passing::Overwritten) {
        outputTypes.push_back(parameter.type);
      } else if (parameter.passing == Passing::Locked && !isArgument(input)) {
        // A session's variable does not exist until it is assigned, and locking it would fail.
        flags.push_back({builder_.add("VarIsInitializedOp", {input}, {}, afterProducers())});
      }
    }
    if (!cluster_.plan.writesVariables()) handles.clear();
    inputs.insert(inputs.end(), handles.begin(), handles.end());
    inputs.insert(inputs.end(), flags.begin(), flags.end());
    return builder_.add(kLaunchOp, std::move(inputs),
                        {{"Targuments", std::move(inputTypes)},
                         {"Nhandles", static_cast<int64_t>(handles.size())},
                         {"Nflags", static_cast<int64_t>(flags.size())},
                         {"Tresults", std::move(outputTypes)},
                         {kClusterAttribute, cluster_.function.name},
                         {kLibraryAttribute, std::move(cluster_.encoded)}},
                        call_.controls);
  }

  Piece takeResults(NodeId launch, NodeId pivot) {
    int next = 1;
    const auto take = [&](DataType type) {
      return Output{builder_.addSwitch({launch, next++}, type, {launch}), 0};
    };
    Piece piece;
    for (const DataType type : resultTypes_) piece.results.push_back(take(type));
    std::vector<NodeId> effects = {pivot};
    for (size_t i = 0; i < parameters().size(); ++i) {
      const Parameter& variable = parameters()[i];
      if (variable.passing != Passing::Overwritten) continue;
      effects.push_back(
          builder_.add("AssignVariableOp", {call_.inputs[i], take(variable.type)},
                       {{"dtype", variable.type}, {"validate_shape", variable.keepsShape}}));
    }
    piece.done = effects.size() == 1 ? pivot : builder_.add("NoOp", {}, {}, std::move(effects));
    return piece;
  }

  Piece fallBack(NodeId launch, NodeId pivot) {
    std::vector<Output> arguments;
    arguments.reserve(argumentTypes_.size());
    for (size_t i = 0; i < argumentTypes_.size(); ++i)
      arguments.push_back({builder_.addSwitch(call_.inputs[i], argumentTypes_[i], {launch}), 1});
    return builder_.copy(cluster_.function, arguments, pivot);
  }

  Graph& graph_;
  const Node call_;
  GuardedCluster cluster_;
  DataflowBuilder builder_;
  const std::vector<DataType> argumentTypes_, resultTypes_;
  std::optional<std::vector<NodeId>> gate_;
};

}  // namespace

void expandLaunch(Graph& graph, NodeId call, GuardedCluster cluster, const Library& library,
                  UniqueNames& names) {
  Node replacement = Guard(graph, call, std::move(cluster), library, names).build();
  graph.nodes[call] = std::move(replacement);
}

}  // namespace meshwright::tf
