#include <algorithm>
#include <set>
#include <unordered_map>

#include "support/binary.h"
#include "tensorflow/formats/graph_codec.h"
#include "tensorflow/formats/graph_def.h"
#include "tensorflow/formats/schema.h"
#include "tensorflow/formats/values.h"
#include "tensorflow/graph/editing.h"

namespace meshwright::tf {
namespace {

using protobuf::kKey;
using protobuf::kValue;
using protobuf::Malformed;
using protobuf::Message;
using schema::field;

/// A function lists these apart from its nodes.
bool isBoundary(const Node& node) { return node.op == "_Arg" || node.op == "_Retval"; }

Message entry(std::string_view key, std::string_view value) {
  return Message().bytes(kKey, key).bytes(kValue, value);
}

template <typename NameOutput>
Message encodeNode(const Graph& graph, const Node& node, const NameOutput& nameOutput) {
  Message message;
  message.bytes(field("NodeDef", "name"), node.name).bytes(field("NodeDef", "op"), node.op);
  for (const Output& input : node.inputs) {
    message.bytes(field("NodeDef", "input"), nameOutput(graph.nodes[input.node], input.index));
  }
  for (const NodeId control : node.controls) {
    message.bytes(field("NodeDef", "input"), "^" + graph.nodes[control].name);
  }
  if (!node.device.empty()) message.bytes(field("NodeDef", "device"), node.device);
  for (const auto& [name, value] : node.attributes) {
    message.message(field("NodeDef", "attr"), encodeAttribute(name, value));
  }
  message.append(node.unknownFields);
  return message;
}

[[noreturn]] void refuseOutput(const Node& node, int index) {
  throw Malformed("the signature of " + quote(node.op) + " does not tell what to call output " +
                  std::to_string(index) + " of node " + quote(node.name));
}

std::string numberOutput(const Node& node, int index) {
  if (!node.outputNames.empty()) refuseOutput(node, index);
  return index == 0 ? node.name : node.name + ":" + std::to_string(index);
}

class LibraryWriter {
 public:
  LibraryWriter(const Library& library, const OpSignatures& signatures)
      : library_(library), signatures_(signatures) {
    for (const auto& [name, function] : library) {
      std::vector<std::string>& resultNames = resultNames_[name];
      UniqueNames names;
      for (const NodeId id : function.arguments) names.take(function.body.nodes[id].name);
      for (const NodeId id : function.results) {
        std::string_view wanted = function.body.nodes[id].name;
        if (wanted.ends_with(kResultSuffix)) wanted.remove_suffix(kResultSuffix.size());
        resultNames.push_back(names.take(wanted));
      }
    }
  }

  Message encode() const {
    Message message;
    for (const auto& [name, function] : library_) {
      message.message(field("FunctionDefLibrary", "function"), encodeFunction(name, function));
    }
    return message;
  }

 private:
  std::string nameOutput(const Node& node, int index) const {
    if (!node.outputNames.empty()) {
      if (index >= std::ssize(node.outputNames)) refuseOutput(node, index);
      const std::string& output = node.outputNames[index];
      return output.empty() ? node.name : node.name + ":" + output;
    }
    if (node.op == "_Arg") return node.name;
    if (const auto callee = resultNames_.find(node.op); callee != resultNames_.end()) {
      if (index >= std::ssize(callee->second)) refuseOutput(node, index);
      return node.name + ":" + callee->second[index] + ":0";
    }
    int rest = index;
    for (const OutputGroup& group :
         signatures_.outputGroups(node).value_or(std::vector<OutputGroup>())) {
      if (rest < group.count) {
        return node.name + ":" + std::string(group.name) + ":" + std::to_string(rest);
      }
      rest -= group.count;
    }
    refuseOutput(node, index);
  }

  static Message encodeArgDef(std::string_view name, const Node& node) {
    return Message()
        .bytes(field("ArgDef", "name"), name)
        .integer(field("ArgDef", "type"), static_cast<int>(node.attributes.get<DataType>("T")))
        .append(node.attributes.get<std::string>(kArgDefFields));
  }

  static void describeArgument(int64_t index, const Node& node, Message& function) {
    Message attributes;
    for (const auto& [name, value] : node.attributes) {
      if (name == "T" || name == "index" || name == kArgDefFields || name == kResourceId) continue;
      attributes.message(field("ArgAttrs", "attr"), encodeAttribute(name, value));
    }
    if (!attributes.view().empty()) {
      function.message(field("FunctionDef", "arg_attr"),
                       Message().integer(kKey, index).message(kValue, attributes));
    }
    if (const auto* id = node.attributes.lookup<int64_t>(kResourceId)) {
      function.message(field("FunctionDef", "resource_arg_unique_id"),
                       Message().integer(kKey, index).integer(kValue, *id));
    }
  }

  /// A result cannot wait for a node, so such a node becomes a control result.
  static void listControlResults(const Function& function, Message& signature, Message& message) {
    std::vector<NodeId> all = function.controlResults;
    for (const NodeId id : function.results) {
      std::ranges::copy(function.body.nodes[id].controls, std::back_inserter(all));
    }
    for (std::set<NodeId> listed; const NodeId id : all) {
      const Node& node = function.body.nodes[id];
      if (isBoundary(node) || !listed.insert(id).second) continue;
      signature.bytes(field("OpDef", "control_output"), node.name);
      message.message(field("FunctionDef", "control_ret"), entry(node.name, node.name));
    }
  }

  Message encodeFunction(const std::string& name, const Function& function) const {
    const Graph& body = function.body;
    const auto nameInput = [&](const Node& node, int index) { return nameOutput(node, index); };
    Message signature, message;
    signature.bytes(field("OpDef", "name"), name);
    for (int64_t index = 0; const NodeId id : function.arguments) {
      const Node& node = body.nodes[id];
      signature.message(field("OpDef", "input_arg"), encodeArgDef(node.name, node));
      describeArgument(index++, node, message);
    }
    for (auto result = resultNames_.at(name).begin(); const NodeId id : function.results) {
      const Node& node = body.nodes[id];
      signature.message(field("OpDef", "output_arg"), encodeArgDef(*result, node));
      for (const Output& value : node.inputs) {
        message.message(field("FunctionDef", "ret"),
                        entry(*result, nameOutput(body.nodes[value.node], value.index)));
      }
      ++result;
    }
    listControlResults(function, signature, message);
    bool isStateful = false;
    for (const Node& node : body.nodes) {
      if (isBoundary(node)) continue;
      isStateful = isStateful || signatures_.isStateful(node, library_);
      message.message(field("FunctionDef", "node_def"), encodeNode(body, node, nameInput));
    }
    for (const auto& [key, value] : function.attributes) {
      message.message(field("FunctionDef", "attr"), encodeAttribute(key, value));
    }
    // What a file said comes later, and so prevails.
    signature.integer(field("OpDef", "is_stateful"), isStateful);
    for (const protobuf::Field& each : protobuf::Fields(function.unknownFields)) {
      if (each.number == field("FunctionDef", "signature")) {
        signature.append(each.bytes());
      } else {
        message.append(each.encoded);
      }
    }
    return Message().message(field("FunctionDef", "signature"), signature).append(message.view());
  }

  const Library& library_;
  const OpSignatures& signatures_;
  std::unordered_map<std::string_view, std::vector<std::string>> resultNames_;
};

}  // namespace

Result<std::string> writeGraphDef(const Module& module, const OpSignatures& signatures) {
  Message message;
  try {
    for (const Node& node : module.graph.nodes) {
      message.message(field("GraphDef", "node"), encodeNode(module.graph, node, numberOutput));
    }
    if (!module.library.empty()) {
      message.message(field("GraphDef", "library"),
                      LibraryWriter(module.library, signatures).encode());
    }
  } catch (const Malformed& error) {
    return Status(StatusCode::InvalidArgument, error.what());
  }
  if (message.append(module.unknownFields).view().size() > INT32_MAX) {
    return Status(StatusCode::ResourceExhausted, "a GraphDef cannot hold more than 2 GiB");
  }
  return message.take();
}

}  // namespace meshwright::tf
