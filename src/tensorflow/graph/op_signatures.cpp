#include "tensorflow/graph/op_signatures.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "tensorflow/graph/op_table.h"

namespace meshwright::tf {
namespace {

/// More outputs than this under one name are taken for damage.
constexpr int64_t kMostOutputs = 1 << 20;

constexpr std::pair<DataType, std::string_view> kTypeNames[] = {
    {DataType::Float, "float32"},
    {DataType::Double, "float64"},
    {DataType::Half, "float16"},
    {DataType::BFloat16, "bfloat16"},
    {DataType::Int8, "int8"},
    {DataType::UInt8, "uint8"},
    {DataType::Int16, "int16"},
    {DataType::UInt16, "uint16"},
    {DataType::Int32, "int32"},
    {DataType::UInt32, "uint32"},
    {DataType::Int64, "int64"},
    {DataType::UInt64, "uint64"},
    {DataType::Complex64, "complex64"},
    {DataType::Bool, "bool"},
    {DataType::Complex128, "complex128"},
    {DataType::String, "string"},
    {DataType::Resource, "resource"},
    {DataType::Variant, "variant"},
};

DataType typeNamed(std::string_view name) {
  for (auto [type, spelling] : kTypeNames) {
    if (spelling == name) return type;
  }
  return DataType::Invalid;
}

/// Removes what precedes the first of `separators`, and that separator, and returns the former.
std::string_view takeUntil(std::string_view& text, std::string_view separators) {
  const std::string_view front = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(text.size(), front.size() + 1));
  return front;
}

void addOutput(std::string_view text, OpSignature& signature) {
  OutputSignature& output = signature.outputs.emplace_back();
  output.name = takeUntil(text, ":");
  if (text.find('*') != std::string_view::npos) output.countAttribute = takeUntil(text, "*");
  const std::string_view type = takeUntil(text, "=");
  output.type = typeNamed(type);
  if (output.type == DataType::Invalid) output.typeAttribute = type;
  if (!text.empty()) signature.defaults[output.typeAttribute] = typeNamed(text);
}

std::unordered_map<std::string_view, OpSignature> parseTable() {
  std::unordered_map<std::string_view, OpSignature> table;
  for (std::string_view rest = kOpTable; !rest.empty();) {
    std::vector<std::string_view> ops;
    OpSignature signature;
    for (std::string_view rule = takeUntil(rest, ";"); !rule.empty();) {
      const std::string_view word = takeUntil(rule, " \n");
      if (word.find(':') != std::string_view::npos) {
        addOutput(word, signature);
      } else if (!word.empty() && word != "->") {
        ops.push_back(word);
      }
    }
    for (std::string_view op : ops) {
      signature.isStateful = op.ends_with('!');
      table.emplace(takeUntil(op, "!"), signature);
    }
  }
  return table;
}

/// The tensors that one named output of a node stands for.
class Expansion {
 public:
  Expansion(const Node& node, const OpSignature& signature, const OutputSignature& output)
      : type_(output.type) {
    const auto attribute = [&](const std::string& name) -> const Attribute* {
      for (const Attributes* attributes : {&node.attributes, &signature.defaults}) {
        if (const auto found = attributes->find(name); found != attributes->end()) {
          return &found->second;
        }
      }
      return nullptr;
    };
    if (!output.countAttribute.empty()) {
      const auto* count = std::get_if<int64_t>(attribute(output.countAttribute));
      count_ = count && *count >= 0 && *count <= kMostOutputs ? *count : -1;
    }
    if (output.typeAttribute.empty()) return;
    const Attribute* types = attribute(output.typeAttribute);
    const auto* emptyList = std::get_if<std::vector<int64_t>>(types);
    list_ = std::get_if<std::vector<DataType>>(types);
    if (const auto* type = std::get_if<DataType>(types)) {
      type_ = *type;
    } else if (list_) {
      count_ = static_cast<int>(list_->size());
    } else {
      count_ = emptyList && emptyList->empty() ? 0 : -1;
    }
  }

  bool isKnown() const { return count_ >= 0; }
  int count() const { return count_; }
  DataType operator[](int index) const { return list_ ? (*list_)[index] : type_; }

 private:
  DataType type_;
  int count_ = 1;
  const std::vector<DataType>* list_ = nullptr;
};

DataType resultType(const Function& function, int index) {
  if (index >= std::ssize(function.results)) return DataType::Invalid;
  return function.body.nodes[function.results[index]].attributes.get<DataType>("T");
}

}  // namespace

void OpSignatures::add(std::string op, OpSignature signature) {
  added_.insert_or_assign(std::move(op), std::move(signature));
}

const OpSignature* OpSignatures::find(std::string_view op) const {
  if (const auto found = added_.find(op); found != added_.end()) return &found->second;
  // Never destroyed, since a framework's threads may outlive this library's statics.
  static const auto& builtIn = *new auto(parseTable());
  const auto found = builtIn.find(op);
  return found == builtIn.end() ? nullptr : &found->second;
}

std::optional<std::vector<DataType>> OpSignatures::outputTypes(const Node& node,
                                                               const Library& library) const {
  std::vector<DataType> types;
  if (const auto callee = library.find(node.op); callee != library.end()) {
    for (int i = 0; i < std::ssize(callee->second.results); ++i) {
      types.push_back(resultType(callee->second, i));
    }
    return types;
  }
  const OpSignature* signature = find(node.op);
  if (!signature) return std::nullopt;
  for (const OutputSignature& output : signature->outputs) {
    const Expansion expansion(node, *signature, output);
    if (!expansion.isKnown()) return std::nullopt;
    for (int i = 0; i < expansion.count(); ++i) types.push_back(expansion[i]);
  }
  return types;
}

DataType OpSignatures::outputType(const Node& node, int index, const Library& library) const {
  if (index < 0) return DataType::Invalid;
  if (const auto callee = library.find(node.op); callee != library.end()) {
    return resultType(callee->second, index);
  }
  const OpSignature* signature = find(node.op);
  if (!signature) return DataType::Invalid;
  for (const OutputSignature& output : signature->outputs) {
    const Expansion expansion(node, *signature, output);
    if (!expansion.isKnown()) break;
    if (index < expansion.count()) return expansion[index];
    index -= expansion.count();
  }
  return DataType::Invalid;
}

std::optional<std::vector<OutputGroup>> OpSignatures::outputGroups(const Node& node) const {
  const OpSignature* signature = find(node.op);
  if (!signature) return std::nullopt;
  std::vector<OutputGroup> groups;
  int64_t total = 0;
  for (const OutputSignature& output : signature->outputs) {
    const Expansion expansion(node, *signature, output);
    total += expansion.count();
    if (!expansion.isKnown() || total > INT32_MAX) return std::nullopt;
    groups.push_back({output.name, expansion.count()});
  }
  return groups;
}

bool OpSignatures::isStateful(const Node& node, const Library& library) const {
  std::unordered_set<const Function*> seen;
  std::vector<const Node*> pending;
  for (const Node* next = &node;; next = pending.back(), pending.pop_back()) {
    if (const auto callee = library.find(next->op); callee == library.end()) {
      const OpSignature* signature = find(next->op);
      if (!signature || signature->isStateful) return true;
    } else if (seen.insert(&callee->second).second) {
      for (const Node& inner : callee->second.body.nodes) {
        if (inner.op != "_Arg" && inner.op != "_Retval") pending.push_back(&inner);
      }
    }
    if (pending.empty()) return false;
  }
}

void OpSignatures::addDefaults(Module& module) const {
  const auto addTo = [&](Graph& graph) {
    for (Node& node : graph.nodes) {
      if (const OpSignature* signature = find(node.op)) {
        node.attributes.insert(signature->defaults.begin(), signature->defaults.end());
      }
    }
  };
  addTo(module.graph);
  for (auto& [name, function] : module.library) addTo(function.body);
}

std::string nameOf(DataType type) {
  for (auto [known, name] : kTypeNames) {
    if (known == type) return std::string(name);
  }
  return "type " + std::to_string(static_cast<int>(type));
}

}  // namespace meshwright::tf
