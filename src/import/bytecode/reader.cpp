#include "import/bytecode/reader.h"

#include <array>

#include <llvm/Support/SaveAndRestore.h>
#include <mlir/IR/Diagnostics.h>

#include "import/bytecode/attribute_table.h"
#include "import/bytecode/codes.h"
#include "import/bytecode/op_schema.h"

namespace meshwright {
namespace {

using namespace bytecode;

struct OpKind {
  StringRef fullName;
  /// Without VHLO's prefix and version.
  StringRef name;
  SmallVector<Property, 0> properties;
};

/// The order of a value's uses has no bearing on what a program means.
void skipUseOrders(Cursor& in, size_t values) {
  for (uint64_t left = values > 1 ? in.count() : 1; left > 0; --left) {
    if (values > 1) in.number();
    for (uint64_t uses = in.boundedCount(in.flaggedNumber().first); uses > 0; --uses) in.number();
  }
}

class Reader {
 public:
  Reader(BytecodeFile& file, mlir::MLIRContext& context)
      : file_(file), context_(context), table_(context, strings_) {}

  SourceProgram read();
  const StoredLiterals& literals() const { return table_.literals(); }

 private:
  /// The file numbers values from zero within each op that uses none from outside. A region's
  /// numbers follow all those of the regions around it.
  struct Scope {
    std::vector<std::optional<ValueId>> values;
    size_t next = 0;
    size_t end = 0;
  };

  void readStrings(Cursor in);
  void readDialects(Cursor in);
  void readPropertyTable(Cursor in);
  void readModule(Cursor in);

  SourceOp readOp(Cursor& in);
  void readProperties(Cursor& in, const OpKind& kind, SourceOp& op);
  void readRegions(Cursor& in, SourceOp& op);
  SourceRegion readRegion(Cursor& in);
  ValueId define(Cursor& in, Type type);

  BytecodeFile& file_;
  mlir::MLIRContext& context_;
  std::vector<StringRef> strings_;
  std::vector<StringRef> dialects_;
  std::vector<OpKind> opKinds_;
  std::vector<StringRef> properties_;
  AttributeTable table_;

  SourceProgram program_;
  Scope scope_;
  /// Those of the function being read.
  std::vector<Type> valueTypes_;
  int depth_ = 0;
};

SourceProgram Reader::read() {
  Cursor in(file_, file_.bytes);
  in.require(file_.bytes.starts_with(kMagic), "this is not MLIR bytecode");
  in.take(kMagic.size());
  uint64_t version = in.number();
  in.require(version == kVersion, "version " + llvm::Twine(version) +
                                      " of MLIR bytecode is not that of StableHLO 1.0 or later");
  in.terminatedString();

  std::array<std::optional<Cursor>, section::kCount> sections;
  while (!in.atEnd()) {
    auto [id, content] = in.section();
    if (content.require(id < section::kCount && !sections[id], "unknown or repeated section")) {
      sections[id] = content;
    }
  }
  for (uint8_t id = section::kStrings; id <= section::kOps; ++id) {
    in.require(sections[id].has_value(), "a section is missing");
  }
  if (!in.ok()) return {};
  readStrings(*sections[section::kStrings]);
  readDialects(*sections[section::kDialects]);
  table_.index(*sections[section::kAttributeSizes], *sections[section::kAttributes], dialects_);
  if (sections[section::kProperties]) readPropertyTable(*sections[section::kProperties]);
  readModule(*sections[section::kOps]);
  return std::move(program_);
}

// The sizes come first, in reverse order, and count a terminator.
void Reader::readStrings(Cursor in) {
  std::vector<uint64_t> sizes(in.count());
  for (uint64_t& size : llvm::reverse(sizes)) size = in.number();
  for (uint64_t size : sizes) {
    strings_.push_back(in.take(size - 1).rest());
    in.byte();
  }
}

void Reader::readDialects(Cursor in) {
  for (uint64_t left = in.count(); left > 0; --left) {
    auto [name, hasVersion] = in.flaggedNumber();
    dialects_.push_back(in.entryOf(strings_, name, "string"));
    if (hasVersion) in.section();
  }
  opKinds_.reserve(in.count());
  while (!in.atEnd()) {
    StringRef dialect = in.entryOf(dialects_, in.number(), "dialect");
    for (uint64_t left = in.count(); left > 0; --left) {
      StringRef local = in.entryOf(strings_, in.flaggedNumber().first, "string");
      StringRef fullName = mlir::StringAttr::get(&context_, dialect + "." + local).getValue();
      StringRef name = fullName;
      if (name.consume_front("vhlo.")) name = name.rsplit("_v").first;
      opKinds_.push_back({fullName, name, propertiesOf(fullName)});
    }
  }
}

void Reader::readPropertyTable(Cursor in) {
  for (uint64_t left = in.count(); left > 0; --left) properties_.push_back(in.blob().rest());
}

void Reader::readModule(Cursor in) {
  auto [ops, hasArguments] = in.flaggedNumber();
  in.require(ops == 1 && !hasArguments, "expected one module");
  SourceOp module = readOp(in);
  in.require(module.name == "builtin.module", "expected a module");
  program_.takeModuleAttributes(module);
}

SourceOp Reader::readOp(Cursor& in) {
  uint64_t kindIndex = in.number();
  uint8_t parts = in.byte();
  SourceOp op{.location = table_.location(in)};
  in.require(kindIndex < opKinds_.size(), "no such op name");
  if (!in.require((parts & ~kKnownParts) == 0, "an op has parts that StableHLO lacks")) return op;
  const OpKind& kind = opKinds_[kindIndex];
  op.name = kind.name;

  mlir::Attribute discardable = parts & kHasAttributes ? table_.attribute(in) : nullptr;
  if (parts & kHasProperties) readProperties(in, kind, op);
  if (auto dictionary = llvm::dyn_cast_if_present<mlir::DictionaryAttr>(discardable)) {
    for (mlir::NamedAttribute item : dictionary) {
      op.attributes.emplace_back(item.getName().getValue(), item.getValue());
    }
  }

  SmallVector<Type, 2> resultTypes(parts & kHasResults ? in.count() : 0);
  for (Type& type : resultTypes) type = table_.type(in);
  for (uint64_t left = parts & kHasOperands ? in.count() : 0; left > 0; --left) {
    std::optional<ValueId> operand = in.entryOf(scope_.values, in.number(), "value");
    if (in.require(operand.has_value(), "a value is used before it is defined")) {
      op.operands.push_back(*operand);
    }
  }
  if (parts & kHasUseOrders) skipUseOrders(in, resultTypes.size());

  if (op.name == "func" && depth_ == 1) {
    llvm::SaveAndRestore ownTypes(valueTypes_, {});
    in.require(scope_.values.empty(), "a module defines values");
    if (parts & kHasRegions) readRegions(in, op);
    Status added = program_.addFunction(op, std::move(valueTypes_));
    in.require(added.ok(), added.message());
  } else if (parts & kHasRegions) {
    readRegions(in, op);
  }
  if (op.name == "sdy.mesh") program_.addMesh(op);
  for (Type type : resultTypes) op.results.push_back(define(in, type));
  return op;
}

void Reader::readProperties(Cursor& in, const OpKind& kind, SourceOp& op) {
  StringRef stored = in.entryOf(properties_, in.number(), "property list");
  if (!in.ok()) return;
  // Properties that are not known may change the meaning, so the op keeps a name with no lowering.
  if (kind.properties.empty()) {
    op.name = kind.fullName;
    return;
  }
  Cursor data(file_, stored);
  op.attributes.reserve(kind.properties.size());
  for (const Property& property : kind.properties) {
    auto [index, present] =
        property.optional ? data.flaggedNumber() : std::pair(data.number(), true);
    if (present) op.attributes.emplace_back(property.name, table_.attributeAt(data, index));
  }
  data.require(data.atEnd(), "'" + kind.fullName + "' has too many properties");
}

void Reader::readRegions(Cursor& in, SourceOp& op) {
  llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  in.require(depth_ <= kMaxNesting, "regions nest more than " + llvm::Twine(kMaxNesting) + " deep");
  auto [count, isolated] = in.flaggedNumber();
  auto readAll = [&](Cursor& regions) {
    for (uint64_t left = regions.boundedCount(count); left > 0 && regions.ok(); --left) {
      op.regions.push_back(readRegion(regions));
    }
  };
  if (!isolated) return readAll(in);
  Cursor content = in.section().second;
  Scope outer = std::exchange(scope_, {});
  readAll(content);
  scope_ = std::move(outer);
}

SourceRegion Reader::readRegion(Cursor& in) {
  SourceRegion region;
  uint64_t blocks = in.number();
  if (!in.require(blocks <= 1, "a region has several blocks") || blocks == 0) return region;
  size_t outerSize = scope_.values.size();
  scope_.values.resize(outerSize + in.count());
  llvm::SaveAndRestore next(scope_.next, outerSize);
  llvm::SaveAndRestore end(scope_.end, scope_.values.size());

  auto [ops, hasArguments] = in.flaggedNumber();
  if (hasArguments) {
    for (uint64_t left = in.count(); left > 0; --left) {
      auto [type, hasLocation] = in.flaggedNumber();
      if (hasLocation) in.number();
      region.arguments.push_back(define(in, table_.typeAt(in, type)));
    }
    if (in.byte() != 0) skipUseOrders(in, region.arguments.size());
  }
  for (uint64_t left = in.boundedCount(ops); left > 0 && in.ok(); --left) {
    region.ops.push_back(readOp(in));
  }
  scope_.values.resize(outerSize);
  return region;
}

ValueId Reader::define(Cursor& in, Type type) {
  if (!in.require(scope_.next < scope_.end, "a region has more values than it declares")) return 0;
  auto id = static_cast<ValueId>(valueTypes_.size());
  valueTypes_.push_back(type);
  scope_.values[scope_.next++] = id;
  return id;
}

}  // namespace

bool isBytecode(std::string_view bytes) { return StringRef(bytes).starts_with(bytecode::kMagic); }

std::optional<SourceProgram> readBytecode(std::string_view bytes, mlir::MLIRContext& context,
                                          StoredLiterals* literals) {
  BytecodeFile file{bytes};
  Reader reader(file, context);
  SourceProgram program = reader.read();
  if (literals) *literals = reader.literals();
  if (file.fault.empty()) return program;
  mlir::emitError(mlir::UnknownLoc::get(&context), file.fault);
  return std::nullopt;
}

}  // namespace meshwright
