// The arrays and attributes of a call, in the form that FFI handlers read. What is made here points
// into the call.
#pragma once

#include <span>
#include <vector>

#include "runtime/calls/external_call.h"
#include "runtime/calls/ffi_abi.h"
#include "support/status.h"

namespace meshwright::ffi {

/// `None` for the types that handlers cannot take as we store them.
TypeCode typeCodeOf(ElementType type);

/// The rest of this file needs this to succeed.
Status checkPassable(const ExternalCall& call);

/// It has no address yet.
Buffer describeBuffer(const CallArray& array);

class Attributes {
 public:
  explicit Attributes(std::span<const CallAttribute> attributes);
  Attributes(const Attributes&) = delete;

  const Dictionary& outermost() const { return nodes_.front().dictionary; }

 private:
  /// An attribute, which uses the fields for its kind.
  struct Node {
    Text name, text;
    Scalar scalar;
    Array array;
    /// A copy of the value, which unlike a string is aligned.
    std::vector<std::max_align_t> storage;
    Dictionary dictionary;
    std::vector<AttributeKind> kinds;
    std::vector<const Text*> names;
    std::vector<const void*> values;
  };

  /// The outermost dictionary, and then each attribute.
  std::vector<Node> nodes_;
};

}  // namespace meshwright::ffi
