#include "export/bytecode_tables.h"

#include <bit>

#include <llvm/ADT/TypeSwitch.h>

#include "support/binary.h"

namespace meshwright::bytecode {

// The trailing zeros of the first byte count the bytes that follow it.
Encoder& Encoder::number(uint64_t value) {
  const int size = std::max<int>(1, (std::bit_width(value) + 6) / 7);
  if (size > 8) {
    appendLittleEndian(byte(0).bytes, value, 8);
  } else {
    appendLittleEndian(bytes, (value << 1 | 1) << (size - 1), size);
  }
  return *this;
}

Encoder& Encoder::signedNumber(int64_t value) {
  return number(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
}

Encoder& Encoder::numbers(ArrayRef<uint64_t> values) {
  number(values.size());
  for (uint64_t value : values) number(value);
  return *this;
}

Encoder& Encoder::byte(uint8_t value) {
  bytes += static_cast<char>(value);
  return *this;
}

Encoder& Encoder::blob(StringRef content) {
  number(content.size()).bytes += content;
  return *this;
}

uint64_t Tables::Table::add(StringRef entry) {
  auto [place, isNew] = numbers.try_emplace(entry, entries.size());
  if (isNew) entries.push_back(place->getKey());
  return place->second;
}

uint64_t Tables::opName(Dialect dialect, StringRef name) {
  return opNames_.add(Encoder()
                          .flaggedNumber(strings_.add(name), true /* registered */)
                          .byte(llvm::to_underlying(dialect))
                          .bytes);
}

uint64_t Tables::attribute(Dialect dialect, const Encoder& encoded) {
  return attributes_.add(encoded.bytes + static_cast<char>(dialect));
}

uint64_t Tables::type(const Encoder& encoded) {
  return types_.add(encoded.bytes + static_cast<char>(Dialect::Vhlo));
}

uint64_t Tables::attribute(mlir::Attribute value) {
  return attribute(Dialect::Vhlo, encode(value));
}

Encoder Tables::encode(mlir::Attribute value) {
  using Code = VhloAttribute;
  const auto asTensor = [&](auto numbers) {
    auto tensor = RankedTensorType::get({numbers.size()}, numbers.getElementType());
    return encode(mlir::DenseElementsAttr::get(tensor, numbers.asArrayRef()));
  };
  return llvm::TypeSwitch<mlir::Attribute, Encoder>(value)
      .Case([](mlir::BoolAttr flag) { return startEntry(Code::Boolean).number(flag.getValue()); })
      .Case([&](mlir::IntegerAttr integer) {
        return startEntry(Code::Integer)
            .number(type(integer.getType()))
            .signedNumber(static_cast<int64_t>(integer.getValue().getZExtValue()));
      })
      .Case([&](mlir::StringAttr text) {
        return startEntry(Code::String).number(strings_.add(text));
      })
      .Case(
          [&](mlir::TypeAttr held) { return startEntry(Code::Type).number(type(held.getValue())); })
      .Case<mlir::DenseI64ArrayAttr, mlir::DenseBoolArrayAttr>(asTensor)
      .Case([&](mlir::DenseElementsAttr elements) {
        const ArrayRef<char> raw = elements.getRawData();
        return std::move(startEntry(Code::Tensor)
                             .number(type(elements.getType()))
                             .blob({raw.data(), raw.size()}));
      })
      .Case([&](mlir::ArrayAttr items) {
        return startEntry(Code::Array).numbers(llvm::map_to_vector(items, [&](auto item) {
          return attribute(item);
        }));
      })
      .Case([&](mlir::DictionaryAttr items) {
        Encoder out = startEntry(Code::Dictionary).number(items.size());
        for (mlir::NamedAttribute item : items)
          out.number(attribute(item.getName())).number(attribute(item.getValue()));
        return out;
      })
      .DefaultUnreachable("no exported op has such an attribute");
}

uint64_t Tables::type(Type value) {
  const auto typesOf = [&](ArrayRef<Type> members) {
    return llvm::map_to_vector(members, [&](Type member) { return type(member); });
  };
  if (auto tensor = dyn_cast<RankedTensorType>(value)) {
    Encoder out = startEntry(VhloType::Tensor).number(tensor.getRank());
    for (int64_t size : tensor.getShape()) out.signedNumber(size);
    return type(out.number(type(tensor.getElementType())));
  }
  if (auto function = dyn_cast<mlir::FunctionType>(value)) {
    return type(startEntry(VhloType::Function)
                    .numbers(typesOf(function.getInputs()))
                    .numbers(typesOf(function.getResults())));
  }
  if (isa<mlir::NoneType>(value)) return type(startEntry(VhloType::None));
  if (isComplex(value)) return type(startEntry(VhloType::Complex).number(type(realTypeOf(value))));
  const auto* entry = std::ranges::find(kVhloElementTypes, *toElementType(value),
                                        &std::pair<uint64_t, ElementType>::second);
  return type(startEntry(entry->first));
}

uint64_t Tables::builtinString(StringRef text) {
  return attribute(Dialect::Builtin,
                   startEntry(BuiltinAttribute::String).number(strings_.add(text)));
}

uint64_t Tables::location(mlir::Location place) {
  if (auto known = locations_.find(place); known != locations_.end()) return known->second;
  const uint64_t number = attribute(Dialect::Builtin, encode(place));
  return locations_[place] = number;
}

Encoder Tables::encode(mlir::Location place) {
  using Code = BuiltinAttribute;
  return llvm::TypeSwitch<mlir::LocationAttr, Encoder>(place)
      .Case([&](mlir::CallSiteLoc call) {
        return startEntry(Code::CallSite)
            .number(location(call.getCallee()))
            .number(location(call.getCaller()));
      })
      .Case([&](mlir::NameLoc named) {
        return startEntry(Code::Name)
            .number(builtinString(named.getName()))
            .number(location(named.getChildLoc()));
      })
      .Case([&](mlir::FusedLoc fused) {
        return startEntry(Code::Fused)
            .numbers(llvm::map_to_vector(fused.getLocations(),
                                         [&](mlir::Location part) { return location(part); }));
      })
      .Case([&](mlir::FileLineColRange line) {
        return startEntry(Code::FileLineColumn)
            .number(builtinString(line.getFilename()))
            .number(line.getStartLine())
            .number(line.getStartColumn());
      })
      .Default(startEntry(Code::UnknownLocation));
}

// The format groups entries by dialect. Here each is a group of its own, so that they can be
// numbered as they come.
void Tables::writeSections(Encoder& file) {
  Encoder dialects;
  dialects.number(2);
  for (StringRef name : {"builtin", "vhlo"})
    dialects.flaggedNumber(strings_.add(name), false /* has a version */);
  dialects.number(opNames_.entries.size());
  for (StringRef entry : opNames_.entries)
    dialects.number(entry.back()).number(1).bytes += entry.drop_back();
  file.section(section::kDialects, dialects.bytes);

  Encoder sizes, data;
  sizes.number(attributes_.entries.size()).number(types_.entries.size());
  for (StringRef entry : llvm::concat<StringRef>(attributes_.entries, types_.entries)) {
    sizes.number(entry.back()).number(1).flaggedNumber(entry.size() - 1, true /* binary */);
    data.bytes += entry.drop_back();
  }
  file.section(section::kAttributeSizes, sizes.bytes).section(section::kAttributes, data.bytes);

  Encoder strings;
  strings.number(strings_.entries.size());
  for (StringRef text : llvm::reverse(strings_.entries)) strings.number(text.size() + 1);
  for (StringRef text : strings_.entries) (strings.bytes += text) += '\0';
  file.section(section::kStrings, strings.bytes);

  Encoder properties;
  properties.number(properties_.entries.size());
  for (StringRef entry : properties_.entries) properties.blob(entry);
  file.section(section::kProperties, properties.bytes);
}

}  // namespace meshwright::bytecode
