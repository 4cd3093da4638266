#include "runtime/calls/ffi_values.h"

#include <algorithm>
#include <array>
#include <utility>

namespace meshwright::ffi {
namespace {

using enum ElementType;

// Handlers expect the types narrower than a byte to be packed, so those are absent.
// clang-format off
constexpr auto kTypeCodes = std::to_array<std::pair<ElementType, int>>({
    {Bool, 1}, {I8, 2}, {I16, 3}, {I32, 4}, {I64, 5}, {U8, 6}, {U16, 7}, {U32, 8}, {U64, 9},
    {F16, 10}, {F32, 11}, {F64, 12}, {C64, 15}, {BF16, 16}, {C128, 18},
    {F8E5M2, 19}, {F8E4M3FN, 20}, {F8E4M3B11FNUZ, 23}, {F8E5M2FNUZ, 24}, {F8E4M3FNUZ, 25},
    {F8E4M3, 28}, {F8E3M4, 29}, {F8E8M0FNU, 33},
});
// clang-format on

}  // namespace

TypeCode typeCodeOf(ElementType type) {
  const auto* entry = std::ranges::find(kTypeCodes, type, &std::pair<ElementType, int>::first);
  return entry == kTypeCodes.end() ? TypeCode::None : static_cast<TypeCode>(entry->second);
}

Status checkPassable(const ExternalCall& call) {
  std::vector<ElementType> types;
  for (const auto* list : {&call.inputs, &call.results}) {
    for (const CallArray& array : *list) types.push_back(array.shape.type);
  }
  for (const CallAttribute& attribute : call.attributes) types.push_back(attribute.type);
  for (const ElementType type : types) {
    if (typeCodeOf(type) != TypeCode::None) continue;
    return {StatusCode::Unimplemented, "unsupported type " + std::string(nameOf(type)) +
                                           ": FFI handlers take only types of whole bytes"};
  }
  return {};
}

Buffer describeBuffer(const CallArray& array) {
  const std::vector<int64_t>& dimensions = array.shape.dimensions;
  return {{sizeof(Buffer)},
          array.isToken ? TypeCode::Token : typeCodeOf(array.shape.type),
          nullptr,
          array.isToken ? 0 : std::ssize(dimensions),
          dimensions.data()};
}

Attributes::Attributes(std::span<const CallAttribute> attributes) : nodes_(attributes.size() + 1) {
  for (size_t i = 0; i < attributes.size(); ++i) {
    const auto& [parent, name, kind, type, bytes] = attributes[i];
    Node &node = nodes_[i + 1], &holder = nodes_.at(parent + 1);
    node.storage.resize(bytes.size() / sizeof(std::max_align_t) + 1);
    char* value = reinterpret_cast<char*>(node.storage.data());
    std::ranges::copy(bytes, value);
    const auto add = [&](AttributeKind held, const void* address) {
      node.name = {name.data(), name.size()};
      holder.names.push_back(&node.name);
      holder.kinds.push_back(held);
      holder.values.push_back(address);
    };
    switch (kind) {
      case CallAttribute::Kind::Scalar:
        add(AttributeKind::Scalar, &(node.scalar = {typeCodeOf(type), value}));
        break;
      case CallAttribute::Kind::Array:
        node.array = {typeCodeOf(type), bytes.size() / bytesOf(type), value};
        add(AttributeKind::Array, &node.array);
        break;
      case CallAttribute::Kind::String:
        add(AttributeKind::String, &(node.text = {value, bytes.size()}));
        break;
      case CallAttribute::Kind::Dictionary:
        add(AttributeKind::Dictionary, &node.dictionary);
    }
  }
  for (Node& node : nodes_) {
    node.dictionary = {{sizeof(Dictionary)},
                       std::ssize(node.names),
                       node.kinds.data(),
                       node.names.data(),
                       node.values.data()};
  }
}

}  // namespace meshwright::ffi
