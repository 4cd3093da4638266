#include "import/text/attribute_parser.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "import/text/literals.h"

namespace meshwright::text {

using llvm::Twine;
using mlir::Attribute;

namespace {

/// Respells `<mesh = @m, axes = [#stablehlo.axis_ref<name = "y">]>` as `@m {"y"}`. Takes nothing
/// if the mesh is not a symbol.
std::optional<std::string> groupsAlongAxes(Scanner& in) {
  const size_t start = in.offset();
  if (!in.accept("<") || !in.acceptWord("mesh") || !in.accept("=") || in.peek() != '@') {
    in.seek(start);
    return std::nullopt;
  }
  const size_t symbol = in.offset();
  in.symbol();
  const std::string mesh = in.source().slice(symbol, in.offset()).str();
  for (StringRef token : {",", "axes", "="}) in.expect(token);
  SmallVector<std::string> axes;
  in.list("[", "]", [&] {
    for (StringRef token : {"#stablehlo.axis_ref", "<", "name", "="}) in.expect(token);
    axes.push_back(("\"" + in.rawString() + "\"").str());
    if (in.accept(",")) {
      for (StringRef token : {"sub_axis_info", "=", "("}) in.expect(token);
      axes.back() += ":(" + std::to_string(in.digits()) + ")";
      in.expect(")");
      axes.back() += std::to_string(in.digits());
    }
    in.expect(">");
  });
  in.expect(">");
  return mesh + " {" + llvm::join(axes, ", ") + "}";
}

}  // namespace

Attribute AttributeParser::attribute() {
  llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  if (depth_ > kMaxNesting) in_.fail("attributes nest more than " + Twine(kMaxNesting) + " deep");
  char next = in_.peek();
  if (next == '"') return builder_.getStringAttr(in_.string());
  if (next == '@') return symbol();
  if (next == '#') return dialectAttribute();
  if (next == '{') return dictionary();
  if (next == '-' || llvm::isDigit(next)) return number();
  if (next == '[') {
    SmallVector<Attribute> items;
    in_.list("[", "]", [&] { items.push_back(attribute()); });
    return builder_.getArrayAttr(items);
  }
  if (in_.acceptWord("true")) return builder_.getBoolAttr(true);
  if (in_.acceptWord("false")) return builder_.getBoolAttr(false);
  if (in_.acceptWord("array")) return denseArray();
  if (in_.acceptWord("dense")) return denseElements(/*isResource=*/false);
  if (in_.acceptWord("dense_resource")) return denseElements(/*isResource=*/true);
  if (in_.acceptWord("loc") || in_.acceptWord("affine_map")) {
    in_.skipGroup();
  } else if (next == '(' || next == '!' || llvm::isAlpha(next)) {
    if (!in_.acceptWord("unit") && !in_.acceptWord("tf32")) {
      return mlir::TypeAttr::get(types_.type());
    }
  } else {
    in_.expected("an attribute");
  }
  return builder_.getUnitAttr();
}

void AttributeParser::readDictionary(Attributes& entries) {
  in_.list("{", "}", [&] {
    StringRef name = intern(in_.wordOrString());
    Attribute value = in_.accept("=") ? attribute() : builder_.getBoolAttr(true);
    auto fields = dyn_cast<mlir::DictionaryAttr>(value);
    if (fields && name == "channel_handle" && fields.contains("handle"))
      return entries.push_back({"channel_id", fields.get("handle")});
    if (!fields || !name.ends_with("dimension_numbers")) return entries.push_back({name, value});
    for (mlir::NamedAttribute field : fields) {
      entries.emplace_back(field.getName().getValue(), field.getValue());
    }
  });
}

mlir::DictionaryAttr AttributeParser::dictionary() {
  size_t start = in_.offset();
  Attributes entries;
  readDictionary(entries);
  return toDictionary(entries, start);
}

mlir::DictionaryAttr AttributeParser::toDictionary(const Attributes& entries, size_t start) {
  mlir::NamedAttrList items;
  for (auto [name, value] : entries) {
    if (name.empty()) in_.failAt(start, "a dictionary has an empty name");
    if (in_.ok()) items.append(name, value);
  }
  if (items.findDuplicate()) in_.failAt(start, "a dictionary repeats a name");
  return in_.ok() ? items.getDictionary(builder_.getContext()) : builder_.getDictionaryAttr({});
}

void AttributeParser::defineAlias() {
  StringRef name = in_.nameAfter("#");
  in_.expect("=");
  Attribute aliased = attribute();
  aliases_[name] = aliased;
}

void AttributeParser::skipLocation() {
  if (in_.acceptWord("loc")) in_.skipGroup();
}

mlir::StringAttr AttributeParser::symbol() { return builder_.getStringAttr(in_.symbol()); }

Attribute AttributeParser::integerList() {
  Dimensions numbers;
  auto readNumber = [&] {
    numbers.push_back(in_.acceptWord("true") ? 1 : in_.acceptWord("false") ? 0 : in_.integer());
  };
  in_.list("[", "]", [&] { in_.peek() == '[' ? in_.list("[", "]", readNumber) : readNumber(); });
  return listOf(numbers);
}

Attribute AttributeParser::listOf(ArrayRef<int64_t> numbers) {
  return builder_.getI64TensorAttr(numbers);
}

Attribute AttributeParser::number() {
  size_t start = in_.offset();
  StringRef text = in_.number();
  Type type = text.contains('.') ? Type(builder_.getF64Type()) : builder_.getI64Type();
  if (in_.accept(":")) type = types_.type();
  if (!type.isIntOrFloat()) in_.failAt(start, "a number needs an integer or float type");
  if (!in_.ok()) return builder_.getUnitAttr();
  size_t end = in_.offset();
  in_.seek(start);
  llvm::APInt bits = readScalar(in_, type);
  in_.seek(end);
  auto real = dyn_cast<mlir::FloatType>(type);
  if (!real) return builder_.getIntegerAttr(type, bits);
  return builder_.getFloatAttr(type, llvm::APFloat(real.getFloatSemantics(), bits));
}

Attribute AttributeParser::denseArray() {
  in_.expect("<");
  Type type = types_.type();
  if (!type.isIntOrFloat()) in_.fail("an array needs an integer or float type");
  Dimensions numbers;
  for (bool more = in_.accept(":"); more; more = in_.accept(",")) {
    llvm::APInt bits = readScalar(in_, type);
    numbers.push_back(isSigned(type) ? bits.getSExtValue() : bits.getLimitedValue(INT64_MAX));
  }
  in_.expect(">");
  return isFloat(type) ? builder_.getUnitAttr() : listOf(numbers);
}

Attribute AttributeParser::denseElements(bool isResource) {
  size_t start = in_.offset();
  in_.skipGroup();
  in_.expect(":");
  size_t typeStart = in_.offset();
  Type type = types_.type();
  if (!isTensor(type)) {
    in_.failAt(typeStart, "a constant needs a static tensor type of at most 2^50 elements");
    return builder_.getUnitAttr();
  }
  size_t end = in_.offset();
  in_.seek(start);
  in_.expect("<");
  auto tensor = cast<RankedTensorType>(type);
  Attribute elements = isResource ? resource(in_.wordOrString(), start, tensor) : literal(tensor);
  in_.expect(">");
  in_.seek(end);
  return elements ? elements : builder_.getUnitAttr();
}

Attribute AttributeParser::literal(RankedTensorType type) {
  const size_t start = in_.offset();
  mlir::DenseElementsAttr elements = readElements(in_, type);
  if (elements)
    literals_.push_back({elements, StoredLiteral::Spelling::Mlir, start, in_.offset() - start});
  return elements;
}

Attribute AttributeParser::resource(StringRef name, size_t use, RankedTensorType type) {
  constexpr size_t kAlignmentBytes = 4;
  size_t resume = in_.offset();
  if (resourceOffsets_.empty()) indexResources();
  size_t offset = resourceOffsets_.lookup(name);
  if (offset == 0) in_.failAt(use, "the file does not hold the resource '" + name + "'");
  Attribute& elements = resources_[{offset, type}];
  in_.seek(offset);
  if (!elements) {
    elements = readHexElements(in_, type, kAlignmentBytes);
    const size_t start = offset + StringRef("\"0x").size() + 2 * kAlignmentBytes;
    const size_t end = in_.source().find('"', offset + 1);
    if (elements && start < end) {
      literals_.push_back({cast<mlir::DenseElementsAttr>(elements),
                           StoredLiteral::Spelling::Hexadecimal, start, end - start});
    }
  }
  in_.seek(resume);
  return elements;
}

// {-# dialect_resources: { builtin: { name: "0x...", ... } } #-}
void AttributeParser::indexResources() {
  size_t start = in_.source().rfind("{-#");
  if (start == StringRef::npos) return;
  in_.seek(start);
  auto entries = [&](StringRef open, StringRef close, auto readValue) {
    in_.list(open, close, [&] {
      std::string key = in_.wordOrString();
      in_.expect(":");
      readValue(key);
    });
  };
  entries("{-#", "#-}", [&](StringRef section) {
    if (section != "dialect_resources") return in_.skipGroup();
    entries("{", "}", [&](StringRef /*dialect*/) {
      entries("{", "}", [&](StringRef name) {
        resourceOffsets_[name] = in_.offset();
        in_.rawString();
      });
    });
  });
}

Attribute AttributeParser::dialectAttribute() {
  size_t start = in_.offset();
  StringRef name = in_.nameAfter("#");
  auto [dialect, kind] = name.split('.');
  if (in_.peek() != '<') {
    if (Attribute aliased = aliases_.lookup(name)) return aliased;
    if (kind.empty()) in_.failAt(start, "'#" + name + "' is not defined");
    return builder_.getUnitAttr();
  }
  if (dialect == "sdy") return builder_.getStringAttr(in_.groupFrom(start));
  if (dialect == "stablehlo" || dialect == "chlo") {
    if (llvm::is_contained<StringRef>({"channel_handle", "conv", "dot", "gather",
                                       "output_operand_alias", "ragged_dot", "scatter"},
                                      kind)) {
      return fieldsOf(kind);
    }
    if (kind == "replica_group_mesh_axes") {
      if (std::optional<std::string> groups = groupsAlongAxes(in_))
        return builder_.getStringAttr(*groups);
    }
    if (kind.empty()) {
      in_.expect("<");
      in_.word();
      Attribute enumCase = builder_.getStringAttr(in_.word());
      in_.expect(">");
      return enumCase;
    }
  }
  in_.skipGroup();
  return builder_.getUnitAttr();
}

Attribute AttributeParser::fieldsOf(StringRef kind) {
  size_t start = in_.offset();
  Attributes fields;
  in_.list("<", ">", [&] {
    if (kind == "conv" && in_.peek() == '[') return readConvolutionLayouts(fields);
    if (in_.peek() == '>') return;
    in_.acceptWord("raw");
    StringRef name = intern(in_.word());
    in_.expect("=");
    fields.emplace_back(
        name, in_.peek() == '[' ? integerList() : builder_.getI64IntegerAttr(in_.integer()));
  });
  if ((kind == "gather" || kind == "scatter") &&
      !llvm::is_contained(llvm::make_first_range(fields), "index_vector_dim")) {
    fields.emplace_back("index_vector_dim", builder_.getI64IntegerAttr(0));
  }
  return toDictionary(fields, start);
}

void AttributeParser::readConvolutionLayouts(Attributes& entries) {
  readLayout("input", "bf", {"batch", "feature"}, entries);
  in_.expect("x");
  readLayout("kernel", "io", {"input_feature", "output_feature"}, entries);
  in_.expect("->");
  readLayout("output", "bf", {"batch", "feature"}, entries);
}

void AttributeParser::readLayout(StringRef prefix, StringRef letters, ArrayRef<StringRef> roles,
                                 Attributes& entries) {
  Dimensions spatial;
  int64_t position = 0;
  in_.list("[", "]", [&] {
    if (size_t role = letters.find(in_.peek()); role != StringRef::npos) {
      in_.expectWord(letters.substr(role, 1));
      entries.emplace_back(intern(prefix + "_" + roles[role] + "_dimension"),
                           builder_.getI64IntegerAttr(position));
    } else if (int64_t axis = in_.integer(); axis >= 0 && axis < kMaxRank) {
      if (axis >= std::ssize(spatial)) spatial.resize(axis + 1, -1);
      spatial[axis] = position;
    } else {
      in_.fail("a convolution has no spatial dimension " + Twine(axis));
    }
    ++position;
  });
  entries.emplace_back(intern(prefix + "_spatial_dimensions"), listOf(spatial));
}

}  // namespace meshwright::text
