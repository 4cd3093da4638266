// The strings, op names, attributes and types of a bytecode file that is being written. Each is
// stored once, and ops refer to it by its number.
//
// MLIR's own writer would need the VHLO dialect, to hold every op and to encode its attributes.
#pragma once

#include <string>
#include <vector>

#include <llvm/ADT/StringMap.h>

#include "import/bytecode/codes.h"
#include "ir/ops.h"

namespace meshwright::bytecode {

/// The inverse of `Cursor`.
struct Encoder {
  Encoder& number(uint64_t value);
  Encoder& signedNumber(int64_t value);
  Encoder& flaggedNumber(uint64_t value, bool flag) { return number(value << 1 | flag); }
  /// The count, and then each.
  Encoder& numbers(ArrayRef<uint64_t> values);
  Encoder& byte(uint8_t value);
  Encoder& blob(StringRef content);
  Encoder& section(uint8_t id, StringRef content) { return byte(id).blob(content); }

  std::string bytes;
};

/// The first number of an attribute or type says what kind it is.
template <typename Code>
Encoder startEntry(Code code) {
  return Encoder().number(static_cast<uint64_t>(code));
}

enum class Dialect : uint8_t { Builtin, Vhlo };

class Tables {
 public:
  uint64_t opName(Dialect dialect, StringRef name);
  uint64_t properties(const Encoder& encoded) { return properties_.add(encoded.bytes); }
  uint64_t attribute(Dialect dialect, const Encoder& encoded);
  uint64_t type(const Encoder& encoded);

  /// These are VHLO's equivalents of builtin ones.
  uint64_t attribute(mlir::Attribute value);
  uint64_t type(Type value);

  /// These stay builtin.
  uint64_t builtinString(StringRef text);
  uint64_t location(mlir::Location place);

  /// Appends the sections that hold all of these.
  void writeSections(Encoder& file);

 private:
  struct Table {
    uint64_t add(StringRef entry);

    llvm::StringMap<uint64_t> numbers;
    std::vector<StringRef> entries;
  };

  Encoder encode(mlir::Attribute value);
  Encoder encode(mlir::Location place);

  Table strings_, properties_;
  /// An entry's last byte is its dialect.
  Table opNames_, attributes_, types_;
  llvm::DenseMap<mlir::Location, uint64_t> locations_;
};

}  // namespace meshwright::bytecode
