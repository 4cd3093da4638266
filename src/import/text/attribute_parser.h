#pragma once

#include "import/stored_literal.h"
#include "import/text/type_parser.h"

namespace meshwright::text {

using Attributes = decltype(SourceOp::attributes);

/// Gives the normal forms of `source_program.h`. An attribute that means nothing to the lowering
/// becomes `unit`. No result is null, even after a fault.
class AttributeParser {
 public:
  AttributeParser(Scanner& in, TypeParser& types, mlir::MLIRContext& context)
      : in_(in), types_(types), builder_(&context) {}

  mlir::Attribute attribute();
  /// Appends the entries of `{...}`, with those of dimension numbers in place of their structure.
  void readDictionary(Attributes& entries);
  mlir::DictionaryAttr dictionary();
  /// `#name = attribute`
  void defineAlias();
  /// Skips `loc(...)` if that is next. Diagnostics give places in the text itself.
  void skipLocation();

  /// `@name`
  mlir::StringAttr symbol();
  /// `[1, 2]`, `[true, false]` or `[[1, 2], [3, 4]]`, as a flat list.
  mlir::Attribute integerList();
  mlir::Attribute listOf(ArrayRef<int64_t> numbers);
  /// `[b, 0, f]x[0, i, o]->[b, 0, f]`
  void readConvolutionLayouts(Attributes& entries);

  /// Those read so far.
  const StoredLiterals& literals() const { return literals_; }

 private:
  mlir::Attribute number();
  mlir::Attribute denseArray();
  mlir::Attribute denseElements(bool isResource);
  mlir::Attribute literal(RankedTensorType type);
  mlir::Attribute resource(StringRef name, size_t use, RankedTensorType type);
  void indexResources();
  mlir::Attribute dialectAttribute();
  mlir::Attribute fieldsOf(StringRef kind);
  void readLayout(StringRef prefix, StringRef letters, ArrayRef<StringRef> roles,
                  Attributes& entries);
  mlir::DictionaryAttr toDictionary(const Attributes& entries, size_t start);
  StringRef intern(const llvm::Twine& text) { return builder_.getStringAttr(text).getValue(); }

  Scanner& in_;
  TypeParser& types_;
  mlir::Builder builder_;
  llvm::StringMap<mlir::Attribute> aliases_;
  /// Where the bytes of each resource are written; filled when the first is used.
  llvm::StringMap<size_t> resourceOffsets_;
  llvm::DenseMap<std::pair<size_t, Type>, mlir::Attribute> resources_;
  StoredLiterals literals_;
  int depth_ = 0;
};

}  // namespace meshwright::text
