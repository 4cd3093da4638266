// The wire format of shapes, tensors, attributes and op definitions. Decoding throws
// `protobuf::Malformed`.
#pragma once

#include <string>
#include <string_view>

#include "support/protobuf.h"
#include "tensorflow/graph/graph.h"
#include "tensorflow/graph/op_signatures.h"

namespace meshwright::tf {

PartialShape decodeShape(std::string_view message);
/// For a tensor that exists: the dimensions are known, and its bytes can be counted.
std::vector<int64_t> decodeDimensions(std::string_view message);
protobuf::Message encodeShape(const PartialShape& shape);

/// Adds one entry of a map from names to `AttrValue`.
void decodeAttribute(std::string_view entry, Attributes& attributes);
protobuf::Message encodeAttribute(std::string_view name, const Attribute& value);

OpSignature decodeOpDef(std::string_view message);

}  // namespace meshwright::tf
