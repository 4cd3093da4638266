#include "import/bytecode/attribute_table.h"

#include <llvm/Support/SaveAndRestore.h>

#include "import/bytecode/codes.h"
#include "import/raw_elements.h"

namespace meshwright {
namespace {

using namespace bytecode;
using mlir::Attribute;

/// A location is a chain with a link for each frame of a Python traceback.
constexpr int kMaxDepth = 1200;

/// As a dictionary, with the names that it has in text.
Attribute readAlias(Cursor& in, mlir::Builder& builder) {
  const auto readPath = [&] {
    Dimensions path;
    for (uint64_t left = in.count(); left > 0; --left) path.push_back(in.signedNumber());
    return builder.getI64TensorAttr(path);
  };
  mlir::NamedAttrList fields;
  fields.append("output_tuple_indices", readPath());
  fields.append("operand_index", builder.getI64IntegerAttr(in.signedNumber()));
  fields.append("operand_tuple_indices", readPath());
  return fields.getDictionary(builder.getContext());
}

}  // namespace

void AttributeTable::index(Cursor sizes, Cursor data, const std::vector<StringRef>& dialects) {
  uint64_t attributeCount = sizes.count();
  uint64_t typeCount = sizes.count();
  attributes_.reserve(attributeCount);
  while (!sizes.atEnd()) {
    StringRef dialect = sizes.entryOf(dialects, sizes.number(), "dialect");
    Encoding binary = dialect == "vhlo"      ? Encoding::Vhlo
                      : dialect == "builtin" ? Encoding::Builtin
                      : dialect == "sdy"     ? Encoding::Shardy
                                             : Encoding::Other;
    for (uint64_t left = sizes.count(); left > 0; --left) {
      auto [size, isBinary] = sizes.flaggedNumber();
      Encoding encoding = isBinary ? binary : Encoding::Other;
      if (attributes_.size() < attributeCount) {
        attributes_.push_back({data.take(size), encoding});
      } else {
        types_.push_back({data.take(size), encoding});
      }
    }
  }
  sizes.require(attributes_.size() == attributeCount && types_.size() == typeCount,
                "the attributes and types are miscounted");
}

Attribute AttributeTable::attributeAt(Cursor& in, uint64_t index) {
  if (!in.require(index < attributes_.size(), "no such attribute")) return builder_.getUnitAttr();
  Entry<Attribute>& entry = attributes_[index];
  if (entry.decoded) return entry.decoded;
  llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  Cursor data = entry.data;
  Attribute decoded;
  if (data.require(depth_ <= kMaxDepth, "attributes nest too deeply")) {
    if (entry.encoding == Encoding::Builtin) decoded = decodeBuiltinAttribute(data);
    if (entry.encoding == Encoding::Vhlo) decoded = decodeVhloAttribute(data);
    if (entry.encoding == Encoding::Shardy) decoded = decodeShardyAttribute(data);
  }
  return entry.decoded = decoded ? decoded : builder_.getUnitAttr();
}

Type AttributeTable::typeAt(Cursor& in, uint64_t index) {
  if (!in.require(index < types_.size(), "no such type")) return builder_.getNoneType();
  Entry<Type>& entry = types_[index];
  if (entry.decoded) return entry.decoded;
  llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  Cursor data = entry.data;
  Type decoded;
  if (data.require(depth_ <= kMaxDepth, "types nest too deeply")) {
    if (entry.encoding == Encoding::Builtin) decoded = decodeBuiltinType(data);
    if (entry.encoding == Encoding::Vhlo) decoded = decodeVhloType(data);
  }
  return entry.decoded = decoded ? decoded : builder_.getNoneType();
}

mlir::Location AttributeTable::location(Cursor& in) {
  auto location = dyn_cast<mlir::LocationAttr>(attribute(in));
  return location ? mlir::Location(location) : builder_.getUnknownLoc();
}

Attribute AttributeTable::decodeBuiltinAttribute(Cursor& in) {
  switch (static_cast<BuiltinAttribute>(in.number())) {
    case BuiltinAttribute::Array:
      return readArray(in);
    case BuiltinAttribute::Dictionary:
      return readDictionary(in);
    case BuiltinAttribute::String:
      return readString(in);
    case BuiltinAttribute::Symbol:
      return readStringReference(in);
    case BuiltinAttribute::Integer:
      return readInteger(in);
    case BuiltinAttribute::CallSite: {
      mlir::Location callee = location(in);
      return mlir::CallSiteLoc::get(callee, location(in));
    }
    case BuiltinAttribute::FileLineColumn: {
      mlir::StringAttr file = readStringReference(in);
      uint64_t line = in.number();
      return mlir::FileLineColLoc::get(file, line, in.number());
    }
    case BuiltinAttribute::FileRange:
      return readFileRange(in);
    case BuiltinAttribute::Fused:
    case BuiltinAttribute::FusedWithMetadata: {
      SmallVector<mlir::Location> parts;
      for (uint64_t left = in.count(); left > 0; --left) parts.push_back(location(in));
      return mlir::LocationAttr(builder_.getFusedLoc(parts));
    }
    case BuiltinAttribute::Name: {
      mlir::StringAttr name = readStringReference(in);
      return mlir::NameLoc::get(name, location(in));
    }
    case BuiltinAttribute::UnknownLocation:
      return mlir::UnknownLoc::get(builder_.getContext());
  }
  return {};
}

Attribute AttributeTable::decodeVhloAttribute(Cursor& in) {
  switch (const auto code = static_cast<VhloAttribute>(in.number())) {
    case VhloAttribute::Alias:
      return readAlias(in, builder_);
    case VhloAttribute::Array:
      return readArray(in);
    case VhloAttribute::Boolean:
      return builder_.getBoolAttr(in.number() != 0);
    case VhloAttribute::ComparisonDirection:
      return readCase(in, kComparisonDirections);
    case VhloAttribute::ComparisonType:
      return readCase(in, {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"});
    case VhloAttribute::Dictionary:
      return readDictionary(in);
    case VhloAttribute::FftType:
      return readCase(in, kFftTypes);
    case VhloAttribute::Float:
      return readFloat(in);
    case VhloAttribute::Integer:
      return readInteger(in);
    case VhloAttribute::RngAlgorithm:
      return readCase(in, {"DEFAULT", "THREE_FRY", "PHILOX"});
    case VhloAttribute::RngDistribution:
      return readCase(in, {"INVALID", "UNIFORM", "NORMAL"});
    case VhloAttribute::String:
      return readString(in);
    case VhloAttribute::Tensor:
      return readElements(in);
    case VhloAttribute::Transpose:
      return readCase(in, kTransposes);
    case VhloAttribute::SubAxis:
    case VhloAttribute::Axis:
    case VhloAttribute::GroupsAlongAxes:
    case VhloAttribute::MeshAxis:
    case VhloAttribute::Mesh:
      return decodeGroupAttribute(code, in);
    case VhloAttribute::ApiVersion:
    case VhloAttribute::Type:
      break;
  }
  return {};
}

// Only the integer types of the module's own attributes matter. Builtin tensor types occur around
// Shardy's ops, whose lowering takes types from the operands.
Type AttributeTable::decodeBuiltinType(Cursor& in) {
  constexpr uint64_t kInteger = 0;
  if (in.number() != kInteger) return {};
  uint64_t width = in.number() >> 2;
  return width >= 1 && width <= 64 ? builder_.getIntegerType(width) : Type();
}

Type AttributeTable::decodeVhloType(Cursor& in) {
  uint64_t code = in.number();
  switch (static_cast<VhloType>(code)) {
    case VhloType::Complex: {
      Type part = type(in);
      return isFloat(part) ? mlir::ComplexType::get(part) : Type();
    }
    case VhloType::Index:
      return builder_.getI64Type();
    case VhloType::BoundedTensor:
      in.number();  // Bounds say nothing once a dynamic size is known.
      return readTensorType(in);
    case VhloType::Future:
      return in.count() == 1 ? type(in) : Type();
    case VhloType::Tensor:
      return readTensorType(in);
    case VhloType::Token:
      return RankedTensorType::get({0}, builder_.getI1Type());
    case VhloType::Tuple:
      return readTupleType(in);
    case VhloType::Function:
    case VhloType::None:
      break;
  }
  for (auto [known, element] : kVhloElementTypes) {
    if (code == known) return toMlirType(element, builder_.getContext());
  }
  return {};
}

mlir::StringAttr AttributeTable::readString(Cursor& in) {
  return builder_.getStringAttr(in.entryOf(strings_, in.number(), "string"));
}

mlir::StringAttr AttributeTable::readStringReference(Cursor& in) {
  auto text = dyn_cast<mlir::StringAttr>(attribute(in));
  return in.require(text != nullptr, "expected a string") ? text : builder_.getStringAttr("?");
}

Attribute AttributeTable::readCase(Cursor& in, ArrayRef<const char*> cases) {
  uint64_t index = in.number();
  if (!in.require(index < cases.size(), "no such case of an enumeration")) return {};
  return builder_.getStringAttr(cases[index]);
}

Attribute AttributeTable::readArray(Cursor& in) {
  SmallVector<Attribute> items;
  for (uint64_t left = in.count(); left > 0; --left) items.push_back(attribute(in));
  return builder_.getArrayAttr(items);
}

Attribute AttributeTable::readDictionary(Cursor& in) {
  mlir::NamedAttrList items;
  for (uint64_t left = in.count(); left > 0; --left) {
    mlir::StringAttr name = readStringReference(in);
    if (in.require(!name.empty(), "a dictionary has an empty name"))
      items.append(name, attribute(in));
  }
  if (!in.require(!items.findDuplicate(), "a dictionary repeats a name")) return {};
  return items.getDictionary(builder_.getContext());
}

Attribute AttributeTable::readInteger(Cursor& in) {
  auto integer = dyn_cast<mlir::IntegerType>(type(in));
  if (!integer) return {};
  uint64_t bits = integer.getWidth() <= 8 ? in.byte() : in.signedNumber();
  return builder_.getIntegerAttr(integer, llvm::APInt(64, bits).trunc(integer.getWidth()));
}

Attribute AttributeTable::readFloat(Cursor& in) {
  auto real = dyn_cast<mlir::FloatType>(type(in));
  if (!real) return {};
  llvm::APInt bits(64, real.getWidth() <= 8 ? in.byte() : in.signedNumber());
  return builder_.getFloatAttr(
      real, llvm::APFloat(real.getFloatSemantics(), bits.trunc(real.getWidth())));
}

Attribute AttributeTable::readElements(Cursor& in) {
  Type declared = type(in);
  StringRef blob = in.blob().rest();
  if (!isTensor(declared)) return {};
  mlir::DenseElementsAttr elements = elementsFromRaw(cast<RankedTensorType>(declared), blob);
  if (in.require(elements != nullptr, "a constant's size does not match its type"))
    literals_.push_back(
        {elements, StoredLiteral::Spelling::Raw, in.offset() - blob.size(), blob.size()});
  return elements;
}

// Errors quote where a range starts, so its end is dropped.
Attribute AttributeTable::readFileRange(Cursor& in) {
  mlir::StringAttr file = readStringReference(in);
  uint64_t numbers = in.count();
  uint64_t line = numbers > 0 ? in.number() : 0;
  return mlir::FileLineColLoc::get(file, line, numbers > 1 ? in.number() : 0);
}

Type AttributeTable::readTensorType(Cursor& in) {
  Dimensions shape;
  for (uint64_t left = in.count(); left > 0; --left) {
    shape.push_back(in.signedNumber());
    in.require(shape.back() >= 0 || mlir::ShapedType::isDynamic(shape.back()), "a negative size");
  }
  Type element = type(in);
  if (!in.ok() || !(element.isIntOrFloat() || isComplex(element))) return {};
  return RankedTensorType::get(shape, element);
}

// Tuples may share members, so a few bytes could describe one too large to flatten.
Type AttributeTable::readTupleType(Cursor& in) {
  SmallVector<Type> members;
  int64_t size = 0;
  for (uint64_t left = in.count(); left > 0; --left) {
    members.push_back(type(in));
    size += 1 + tupleSizes_.lookup(members.back());
  }
  if (!in.require(size <= kMaxTupleSize, "a tuple has too many members")) return {};
  Type tuple = builder_.getTupleType(members);
  tupleSizes_[tuple] = size;
  return tuple;
}

}  // namespace meshwright
