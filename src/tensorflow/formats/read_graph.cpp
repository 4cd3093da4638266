#include <algorithm>
#include <charconv>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "tensorflow/formats/graph_codec.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/formats/graph_file.h"
#include "tensorflow/formats/schema.h"
#include "tensorflow/formats/values.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

using protobuf::bytesIn;
using protobuf::Field;
using protobuf::Fields;
using protobuf::kKey;
using protobuf::kValue;
using protobuf::Malformed;
using protobuf::Message;
using protobuf::repeatedIn;
using schema::field;

/// Bounds the outputs of an op whose signature is unknown.
constexpr int kMostOutputs = 1 << 20;

template <typename Decode>
void inside(std::string_view kind, const std::string& name, const Decode& decode) {
  try {
    decode();
  } catch (const Malformed& error) {
    throw Malformed(std::string(kind) + " " + quote(name) + ": " + error.what(), error.where);
  }
}

std::optional<int> parseIndex(std::string_view text) {
  int index = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), index);
  const bool isValid = error == std::errc() && end == text.end() && index >= 0;
  return isValid ? std::optional(index) : std::nullopt;
}

/// Collects the nodes of a graph or of a function's body, and then turns names into edges.
class GraphReader {
 public:
  GraphReader(Graph& graph, const OpSignatures& signatures, bool isFunction)
      : graph_(graph), signatures_(signatures), isFunction_(isFunction) {}

  void readNode(std::string_view message) {
    const NodeId id = graph_.add({});
    Node& node = graph_.nodes.back();
    const std::string_view name = bytesIn(message, field("NodeDef", "name"));
    node.name = name;
    inside("node", node.name, [&] {
      for (const Field& each : Fields(message)) readField(each, id);
      if (node.op.empty()) throw Malformed("it has no op");
    });
    declare(name, id);
  }

  /// `name` must outlive the reader.
  void declare(std::string_view name, NodeId id) {
    if (name.empty() || name.starts_with('^') || name.find(':') != std::string_view::npos) {
      throw Malformed(quote(name) + " cannot be the name of a node");
    }
    if (!ids_.emplace(name, id).second) throw Malformed("two nodes are named " + quote(name));
  }

  void addInput(NodeId user, std::string_view input) { inputs_.emplace_back(user, input); }

  NodeId nodeNamed(std::string_view name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) throw Malformed("there is no node " + quote(name));
    return found->second;
  }

  void connect() {
    for (const auto& [user, input] : inputs_) {
      Node& node = graph_.nodes[user];
      inside("an input of node", node.name, [&] { connectInput(node, input); });
    }
    if (Status status = checkAcyclic(graph_); !status.ok()) throw Malformed(status.message());
  }

 private:
  void readField(const Field& each, NodeId id) {
    Node& node = graph_.nodes[id];
    switch (each.number) {
      case field("NodeDef", "name"):
        break;
      case field("NodeDef", "op"):
        node.op = each.bytes();
        break;
      case field("NodeDef", "input"):
        addInput(id, each.bytes());
        break;
      case field("NodeDef", "device"):
        node.device = each.bytes();
        break;
      case field("NodeDef", "attr"):
        decodeAttribute(each.bytes(), node.attributes);
        break;
      default:
        node.unknownFields += each.encoded;
    }
  }

  void connectInput(Node& user, std::string_view input) {
    if (input.starts_with('^')) return user.controls.push_back(nodeNamed(input.substr(1)));
    const std::string_view name = input.substr(0, input.find(':'));
    const std::string_view output = input.substr(std::min(input.size(), name.size() + 1));
    const NodeId producer = nodeNamed(name);
    const auto [first, count] = isFunction_ ? namedOutputs(producer, output)
                                            : numberedOutput(graph_.nodes[producer], output);
    if (first < 0) {
      throw Malformed("node " + quote(name) + ", a " + quote(graph_.nodes[producer].op) +
                      ", has no output " + quote(output));
    }
    for (int i = 0; i < count; ++i) user.inputs.push_back({producer, first + i});
  }

  struct Range {
    /// Negative if there are no such outputs.
    int first = -1, count = 1;
  };

  Range numberedOutput(const Node& node, std::string_view output) const {
    if (output.empty()) return {0};
    int count = kMostOutputs;
    if (const auto groups = signatures_.outputGroups(node)) {
      count = 0;
      for (const OutputGroup& group : *groups) count += group.count;
    }
    const int index = parseIndex(output).value_or(-1);
    return {index < count ? index : -1};
  }

  /// `output` is `name:index`, or `name` for all that have it. An argument's has no name.
  Range namedOutputs(NodeId id, std::string_view output) {
    Node& node = graph_.nodes[id];
    const bool isArgument = node.op == "_Arg";
    const bool isPlain = node.attributes.get<DataType>("T") != DataType::Invalid;
    if (isArgument && isPlain) return {output.empty() || output == "0" ? 0 : -1};
    const auto groups = isArgument ? std::nullopt : signatures_.outputGroups(node);
    if (!groups) {
      const auto [entry, isNew] =
          unknownOutputs_.try_emplace({id, output}, node.outputNames.size());
      if (isNew) node.outputNames.emplace_back(output);
      return {entry->second};
    }
    const std::string_view name = output.substr(0, output.find(':'));
    for (int first = 0; const OutputGroup& group : *groups) {
      if (group.name == name) {
        if (name == output) return {first, group.count};
        const std::optional<int> index = parseIndex(output.substr(name.size() + 1));
        return {index && *index < group.count ? first + *index : -1};
      }
      first += group.count;
    }
    return {};
  }

  Graph& graph_;
  const OpSignatures& signatures_;
  bool isFunction_;
  std::unordered_map<std::string_view, NodeId> ids_;
  std::vector<std::pair<NodeId, std::string_view>> inputs_;
  std::map<std::pair<NodeId, std::string_view>, int> unknownOutputs_;
};

class FunctionReader {
 public:
  FunctionReader(Function& function, const OpSignatures& signatures)
      : function_(function), body_(function.body, signatures, /*isFunction=*/true) {}

  void read(std::string_view message) {
    const std::string_view signature = bytesIn(message, field("FunctionDef", "signature"));
    for (const std::string_view argDef : repeatedIn(signature, field("OpDef", "input_arg"))) {
      const std::string_view name = bytesIn(argDef, field("ArgDef", "name"));
      const NodeId id = addArgument(function_, std::string(name), DataType::Invalid);
      readArgDef(argDef, id);
      body_.declare(name, id);
    }
    for (const Field& each : Fields(message)) readField(each);
    readResults(signature);
    readRestOfSignature(signature);
    body_.connect();
  }

 private:
  void readArgDef(std::string_view message, NodeId id) {
    Attributes& attributes = function_.body.nodes[id].attributes;
    std::string others;
    for (const Field& each : Fields(message)) {
      if (each.number == field("ArgDef", "type")) {
        attributes["T"] = static_cast<DataType>(each.integer());
      } else if (each.number != field("ArgDef", "name")) {
        others += each.encoded;
      }
    }
    if (!others.empty()) attributes[kArgDefFields] = std::move(others);
  }

  Attributes& attributesOfArgument(std::string_view entry) {
    const uint64_t index = protobuf::integerIn(entry, kKey);
    if (index >= function_.arguments.size()) {
      throw Malformed("it describes argument " + std::to_string(index) + ", which it lacks");
    }
    return function_.body.nodes[function_.arguments[index]].attributes;
  }

  void readField(const Field& each) {
    switch (each.number) {
      case field("FunctionDef", "signature"):
        break;
      case field("FunctionDef", "node_def"):
        body_.readNode(each.bytes());
        break;
      case field("FunctionDef", "attr"):
        decodeAttribute(each.bytes(), function_.attributes);
        break;
      case field("FunctionDef", "arg_attr"): {
        Attributes more;
        for (const auto entry :
             repeatedIn(bytesIn(each.bytes(), kValue), field("ArgAttrs", "attr")))
          decodeAttribute(entry, more);
        if (!more.empty()) attributesOfArgument(each.bytes()).merge(more);
        break;
      }
      case field("FunctionDef", "resource_arg_unique_id"):
        attributesOfArgument(each.bytes())[kResourceId] = protobuf::integerIn(each.bytes(), kValue);
        break;
      case field("FunctionDef", "ret"):
        returned_[bytesIn(each.bytes(), kKey)] = bytesIn(each.bytes(), kValue);
        break;
      case field("FunctionDef", "control_ret"):
        mustRun_[bytesIn(each.bytes(), kKey)] = bytesIn(each.bytes(), kValue);
        break;
      default:
        function_.unknownFields += each.encoded;
    }
  }

  /// Grappler hands its plugins functions without bodies, whose results then have no input.
  void readResults(std::string_view signature) {
    const bool hasBody = function_.body.nodes.size() > function_.arguments.size();
    UniqueNames names(function_.body);
    for (const std::string_view argDef : repeatedIn(signature, field("OpDef", "output_arg"))) {
      const std::string_view name = bytesIn(argDef, field("ArgDef", "name"));
      const NodeId id = addResult(function_, names.take(std::string(name).append(kResultSuffix)),
                                  DataType::Invalid, {});
      function_.body.nodes[id].inputs.clear();
      readArgDef(argDef, id);
      if (const auto found = returned_.find(name); found != returned_.end()) {
        body_.addInput(id, found->second);
      } else if (hasBody) {
        throw Malformed("nothing is returned as its result " + quote(name));
      }
    }
  }

  /// What the signature has besides is kept as a signature of its own, for the writer to merge.
  void readRestOfSignature(std::string_view signature) {
    Message rest;
    rest.integer(field("OpDef", "is_stateful"), 0);
    std::unordered_set<NodeId> listed;
    const auto list = [&](std::string_view node) {
      const NodeId id = body_.nodeNamed(node);
      if (listed.insert(id).second) function_.controlResults.push_back(id);
    };
    for (const Field& each : Fields(signature)) {
      if (each.number == field("OpDef", "control_output") && mustRun_.contains(each.bytes())) {
        list(mustRun_.at(each.bytes()));
      } else if (each.number != field("OpDef", "name") &&
                 each.number != field("OpDef", "input_arg") &&
                 each.number != field("OpDef", "output_arg")) {
        rest.append(each.encoded);
      }
    }
    for (const auto& [name, node] : mustRun_) list(node);
    function_.unknownFields += Message().message(field("FunctionDef", "signature"), rest).view();
  }

  Function& function_;
  GraphReader body_;
  std::map<std::string_view, std::string_view> returned_, mustRun_;
};

std::vector<std::string_view> functionsIn(std::string_view graphDef) {
  std::vector<std::string_view> functions;
  for (const std::string_view library : repeatedIn(graphDef, field("GraphDef", "library"))) {
    std::ranges::copy(repeatedIn(library, field("FunctionDefLibrary", "function")),
                      std::back_inserter(functions));
  }
  return functions;
}

/// Also adds the functions to `signatures`, since a node's op may be one.
Library decodeLibrary(std::string_view graphDef, OpSignatures& signatures) {
  std::map<std::string, std::string_view> definitions;
  for (const std::string_view function : functionsIn(graphDef)) {
    const std::string_view signature = bytesIn(function, field("FunctionDef", "signature"));
    const std::string name(bytesIn(signature, field("OpDef", "name")));
    if (definitions.emplace(name, function).first->second != function) {
      throw Malformed("two different functions are named " + quote(name));
    }
    signatures.add(name, decodeOpDef(signature));
  }
  Library library;
  for (const auto& [name, definition] : definitions) {
    Function& function = library[name] = {.name = name};
    inside("function", name, [&] { FunctionReader(function, signatures).read(definition); });
  }
  return library;
}

void lookUpOps(std::string_view graphDef, OpSignatures& signatures, const OpDefLookup& lookUp) {
  std::unordered_set<std::string_view> seen;
  const auto lookUpIn = [&](std::string_view message, uint32_t nodes) {
    for (const std::string_view node : repeatedIn(message, nodes)) {
      const std::string_view op = bytesIn(node, field("NodeDef", "op"));
      if (!seen.insert(op).second) continue;
      const std::string opDef = lookUp(std::string(op));
      if (!opDef.empty()) signatures.add(std::string(op), decodeOpDef(opDef));
    }
  };
  lookUpIn(graphDef, field("GraphDef", "node"));
  for (const std::string_view function : functionsIn(graphDef)) {
    lookUpIn(function, field("FunctionDef", "node_def"));
  }
}

}  // namespace

Module decodeGraph(std::string_view graphDef, OpSignatures signatures) {
  Module module;
  module.library = decodeLibrary(graphDef, signatures);
  GraphReader reader(module.graph, signatures, /*isFunction=*/false);
  for (const Field& each : Fields(graphDef)) {
    if (each.number == field("GraphDef", "node")) {
      reader.readNode(each.bytes());
    } else if (each.number != field("GraphDef", "library")) {
      module.unknownFields += each.encoded;
    } else {
      Message rest;
      for (const Field& part : Fields(each.bytes())) {
        if (part.number != field("FunctionDefLibrary", "function")) rest.append(part.encoded);
      }
      module.unknownFields += Message().message(each.number, rest).view();
    }
  }
  reader.connect();
  return module;
}

OpSignatures withOpsOf(std::string_view metaGraph, OpSignatures signatures) {
  const std::string_view info = bytesIn(metaGraph, field("MetaGraphDef", "meta_info_def"));
  const std::string_view list = bytesIn(info, field("MetaInfoDef", "stripped_op_list"));
  for (const std::string_view opDef : repeatedIn(list, field("OpList", "op"))) {
    signatures.add(std::string(bytesIn(opDef, field("OpDef", "name"))), decodeOpDef(opDef));
  }
  return signatures;
}

Result<Module> readGraphDef(std::string_view bytes, const std::string& fileName,
                            const OpSignatures& signatures) {
  return catchMalformed(fileName, bytes, [&] {
    const GraphFile file(bytes);
    const OpSignatures all = withOpsOf(file.metaGraph(), signatures);
    Module module = decodeGraph(file.graph(), all);
    if (!file.metaGraph().empty()) all.addDefaults(module);
    return module;
  });
}

Result<Module> readGraphDef(std::string_view bytes, const std::string& fileName,
                            OpSignatures& signatures, const OpDefLookup& lookUp) {
  return catchMalformed(fileName, bytes, [&] {
    lookUpOps(bytes, signatures, lookUp);
    return decodeGraph(bytes, signatures);
  });
}

}  // namespace meshwright::tf
