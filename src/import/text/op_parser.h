// The structure of a file: its module, functions, regions, ops and the names of values.
#pragma once

#include "import/text/attribute_parser.h"

namespace meshwright::text {

class OpParser {
 public:
  OpParser(Scanner& in, mlir::MLIRContext& context)
      : in_(in), builder_(&context), types_(in, context), attributes_(in, types_, context) {}

  SourceProgram readFile();
  const StoredLiterals& literals() const { return attributes_.literals(); }

 private:
  /// `%name:count`, whose values have consecutive numbers.
  struct Group {
    ValueId first;
    int64_t count;
  };

  struct Argument {
    StringRef name;
    Type type;
  };

  /// An op being read, whose results are defined only once its regions have ended.
  struct Draft {
    SourceOp op;
    size_t start;
    int64_t resultCount;
    SmallVector<Type, 4> resultTypes;
  };

  SourceOp readOp();
  void readGenericForm(Draft& draft);
  void finishFunction(Draft& draft);
  /// `arguments` are those that the op's own syntax has named already.
  SourceRegion readRegion(ArrayRef<Argument> arguments = {});
  Argument readArgument();
  void readOperand(SourceOp& op);
  void readOperands(SourceOp& op);
  void readOptionalAttributes(SourceOp& op);
  void readFunctionalType(Draft& draft);
  void checkOperandTypes(const SourceOp& op, mlir::TypeRange declared, size_t place);
  ValueId addValue(Type type);
  void nameValues(StringRef name, Group group);

  // In pretty_forms.cpp.
  void readPrettyForm(Draft& draft);
  void readUsualForm(Draft& draft);
  void readClauses(SourceOp& op);
  void readKeywordClause(SourceOp& op);
  void readSignature(Draft& draft);
  void readModule(Draft& draft);
  void readFunction(Draft& draft);
  void readReturn(Draft& draft);
  void readConstant(Draft& draft);
  void readConstantCheck(Draft& draft);
  void readCall(Draft& draft);
  void readComposite(Draft& draft);
  void readBarrier(Draft& draft);
  void readTupleElement(Draft& draft);
  void readSlice(Draft& draft);
  void readConvolution(Draft& draft);
  void readTopK(Draft& draft);
  void readReduce(Draft& draft);
  void readWhile(Draft& draft);
  void readScan(Draft& draft);
  void readMesh(Draft& draft);
  void readShardyForm(Draft& draft);
  StringRef normalName(StringRef fullName);

  Scanner& in_;
  mlir::Builder builder_;
  TypeParser types_;
  AttributeParser attributes_;

  SourceProgram program_;
  /// Those of the function being read.
  std::vector<Type> valueTypes_;
  llvm::DenseMap<StringRef, Group> visible_;
  /// The keys of `visible_`, innermost region last.
  std::vector<StringRef> names_;
  bool inFunction_ = false;
  int depth_ = 0;
};

}  // namespace meshwright::text
