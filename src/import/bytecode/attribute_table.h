// The attributes, types and locations of a bytecode file, each decoded when first asked for.
#pragma once

#include <vector>

#include <mlir/IR/Builders.h>

#include "import/bytecode/codes.h"
#include "import/bytecode/cursor.h"
#include "import/source_program.h"
#include "import/stored_literal.h"

namespace meshwright {

/// Gives the normal forms of `source_program.h`. Every entry states its size, so one that means
/// nothing to the lowering needs no decoder: it becomes `unit`, or the type `none`. No result is
/// null, even after a fault.
class AttributeTable {
 public:
  AttributeTable(mlir::MLIRContext& context, const std::vector<StringRef>& strings)
      : builder_(&context), strings_(strings) {}

  /// Divides `data` into the entries that `sizes` lists.
  void index(Cursor sizes, Cursor data, const std::vector<StringRef>& dialects);

  /// These read a reference to an entry.
  mlir::Attribute attribute(Cursor& in) { return attributeAt(in, in.number()); }
  Type type(Cursor& in) { return typeAt(in, in.number()); }
  mlir::Location location(Cursor& in);

  mlir::Attribute attributeAt(Cursor& in, uint64_t index);
  Type typeAt(Cursor& in, uint64_t index);

  /// Those decoded so far.
  const StoredLiterals& literals() const { return literals_; }

 private:
  enum class Encoding : uint8_t { Builtin, Vhlo, Shardy, Other };

  template <typename T>
  struct Entry {
    Cursor data;
    Encoding encoding;
    T decoded;
  };

  mlir::Attribute decodeBuiltinAttribute(Cursor& in);
  mlir::Attribute decodeVhloAttribute(Cursor& in);
  /// These two are in shardy_attributes.cpp.
  mlir::Attribute decodeGroupAttribute(bytecode::VhloAttribute code, Cursor& in);
  mlir::Attribute decodeShardyAttribute(Cursor& in);
  Type decodeBuiltinType(Cursor& in);
  Type decodeVhloType(Cursor& in);

  mlir::StringAttr readString(Cursor& in);
  mlir::StringAttr readStringReference(Cursor& in);
  mlir::Attribute readCase(Cursor& in, ArrayRef<const char*> cases);
  mlir::Attribute readArray(Cursor& in);
  mlir::Attribute readDictionary(Cursor& in);
  mlir::Attribute readInteger(Cursor& in);
  mlir::Attribute readFloat(Cursor& in);
  mlir::Attribute readElements(Cursor& in);
  mlir::Attribute readFileRange(Cursor& in);
  Type readTensorType(Cursor& in);
  Type readTupleType(Cursor& in);

  mlir::Builder builder_;
  const std::vector<StringRef>& strings_;
  std::vector<Entry<mlir::Attribute>> attributes_;
  std::vector<Entry<Type>> types_;
  StoredLiterals literals_;
  /// How many entries are being decoded. Its limit also ends a cycle.
  int depth_ = 0;
  /// The length of all the text that Shardy's attributes have taken to spell.
  size_t shardyText_ = 0;
  /// The number of types in each tuple, at any depth.
  llvm::DenseMap<Type, int64_t> tupleSizes_;
};

}  // namespace meshwright
