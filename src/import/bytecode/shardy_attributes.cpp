// Spells Shardy's attributes as its text does, so that all formats share one parser for them.
#include <llvm/ADT/StringExtras.h>

#include "import/bytecode/attribute_table.h"

namespace meshwright {
namespace {

/// Attributes may share their parts, so a few bytes could spell a great deal.
constexpr size_t kMaxShardyText = size_t{1} << 26;

// clang-format off
enum class ShardyAttribute : uint64_t {
  ManualAxes = 0, MeshAxis = 1, Mesh = 2, SubAxis = 3, Axis = 4, Dimension = 5, Sharding = 6,
  PerValue = 7, UnreducedSharding = 15, UnreducedPerValue = 16, OtherReductionSharding = 17,
};
// clang-format on

constexpr llvm::StringLiteral kMeshPrefix = "#sdy.mesh<";

std::string quoted(StringRef name) {
  std::string text;
  llvm::raw_string_ostream out(text);
  llvm::printEscapedString(name, out);
  return '"' + text + '"';
}

}  // namespace

// StableHLO has borrowed meshes and axes, for groups such as `@"mesh" {"y", "x"}`.
mlir::Attribute AttributeTable::decodeGroupAttribute(bytecode::VhloAttribute code, Cursor& in) {
  std::string text;
  auto write = [&](const std::string& part) {
    shardyText_ += part.size();
    if (in.require(shardyText_ <= kMaxShardyText, "the shardings are too long")) text += part;
  };
  auto writeList = [&](const char* open, const char* close) {
    auto items = dyn_cast<mlir::ArrayAttr>(attribute(in));
    if (!in.require(items && llvm::all_of(items, llvm::IsaPred<mlir::StringAttr>), "expected axes"))
      return;
    write(open);
    llvm::interleave(
        items.getAsValueRange<mlir::StringAttr>(), [&](StringRef item) { write(item.str()); },
        [&] { write(", "); });
    write(close);
  };

  using enum bytecode::VhloAttribute;
  if (code == SubAxis) {
    write(":(" + std::to_string(in.signedNumber()) + ")");
    write(std::to_string(in.signedNumber()));
  } else if (code == Axis) {
    write(quoted(readStringReference(in)));
    if (in.number() != 0) write(readStringReference(in).str());
  } else if (code == MeshAxis) {
    write(quoted(readStringReference(in)) + "=");
    write(std::to_string(in.signedNumber()));
  } else if (code == Mesh) {
    write(kMeshPrefix.str());
    writeList("[", "]>");
    in.require(!in.flaggedNumber().second, "unsupported mesh in a collective: it lists devices");
  } else {
    StringRef mesh = readStringReference(in);
    write(mesh.starts_with(kMeshPrefix) ? mesh.str() : "@" + quoted(mesh));
    writeList(" {", "}");
  }
  return builder_.getStringAttr(text);
}

mlir::Attribute AttributeTable::decodeShardyAttribute(Cursor& in) {
  std::string text;
  auto write = [&](const llvm::Twine& part) {
    const std::string written = part.str();
    shardyText_ += written.size();
    if (in.require(shardyText_ <= kMaxShardyText, "the shardings are too long")) text += written;
  };
  auto writeList = [&](StringRef open, StringRef close, llvm::function_ref<void()> writeItem) {
    write(open);
    for (uint64_t left = in.count(); left > 0 && in.ok(); --left) {
      writeItem();
      if (left > 1) write(", ");
    }
    write(close);
  };
  auto writePart = [&] { write(readStringReference(in).getValue()); };
  auto writeNumber = [&] { write(llvm::Twine(in.signedNumber())); };

  switch (const auto code = static_cast<ShardyAttribute>(in.number())) {
    using enum ShardyAttribute;
    case ManualAxes:
      writeList("{", "}", [&] { write(quoted(readStringReference(in))); });
      break;
    case MeshAxis:
      write(quoted(readString(in)) + "=");
      writeNumber();
      break;
    case Mesh:
      write(kMeshPrefix);
      writeList("[", "]", writePart);
      if (Cursor(in).count() > 0) writeList(", device_ids=[", "]", writeNumber);
      write(">");
      break;
    case SubAxis:
      write(":(" + llvm::Twine(in.signedNumber()) + ")");
      writeNumber();
      break;
    case Axis:
      write(quoted(readString(in)));
      if (auto [index, isPresent] = in.flaggedNumber(); isPresent) {
        auto part = dyn_cast<mlir::StringAttr>(attributeAt(in, index));
        if (in.require(part != nullptr, "expected a sub-axis")) write(part.getValue());
      }
      break;
    case Dimension:
      writeList("{", "", writePart);
      write(in.byte() != 0 ? "}" : text == "{" ? "?}" : ", ?}");
      if (auto [priority, isPresent] = in.flaggedNumber(); isPresent)
        write("p" + llvm::Twine(priority));
      break;
    case Sharding:
    case UnreducedSharding:
    case OtherReductionSharding: {
      StringRef mesh = readStringReference(in);
      write("<" + (mesh.starts_with(kMeshPrefix) ? mesh.str() : "@" + quoted(mesh)));
      writeList(", [", "]", writePart);
      Cursor(in).count() > 0 ? writeList(", replicated={", "}", writePart) : void(in.count());
      if (code != Sharding)
        writeList(code == UnreducedSharding ? ", unreduced={" : ", unreduced=other{", "}",
                  writePart);
      write(">");
      break;
    }
    case PerValue:
    case UnreducedPerValue:
      writeList("[", "]", writePart);
      break;
  }
  return text.empty() ? nullptr : builder_.getStringAttr(text);
}

}  // namespace meshwright
