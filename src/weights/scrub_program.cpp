#include "weights/scrub_program.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

#include "import/raw_elements.h"
#include "import/read_program.h"
#include "ir/source_place.h"
#include "weights/numbers.h"

namespace meshwright {
namespace {

using mlir::DenseElementsAttr;

Use useOf(const SourceOp& op, size_t operand, const SourceFunction& function) {
  const auto unless = [](bool isIndex, Use use) { return isIndex ? Use::Structural : use; };
  if (op.name == "convert" && op.results.size() == 1) {
    auto result = dyn_cast<RankedTensorType>(function.valueTypes[op.results[0]]);
    return result && result.getElementType().isInteger() ? Use::ToInteger : Use::ToFloat;
  }
  auto target = op.find<mlir::StringAttr>("call_target_name");
  if (target && target == "Sharding") return Use::Moved;
  if (op.name.starts_with("sdy.") || op.name.starts_with("check.")) return Use::Moved;
  return llvm::StringSwitch<Use>(op.name)
      .Cases({"broadcast", "broadcast_in_dim", "concatenate", "get_tuple_element",
              "optimization_barrier", "pad", "reshape", "reverse", "slice", "transpose", "tuple"},
             Use::Moved)
      .Cases({"dynamic_broadcast_in_dim", "dynamic_reshape", "dynamic_slice", "real_dynamic_slice",
              "set_dimension_size"},
             unless(operand > 0, Use::Moved))
      .Cases({"dynamic_pad", "dynamic_update_slice"}, unless(operand > 1, Use::Moved))
      .Cases({"dynamic_gather", "gather", "torch_index_select"}, unless(operand > 0, Use::Table))
      .Case("scatter", unless(operand == op.results.size(), Use::Moved))
      .Case("select", operand == 0 ? Use::Computed : Use::Moved)
      .Cases({"convolution", "dot", "dot_general", "dynamic_conv", "einsum"},
             unless(operand > 1, Use::Multiplied))
      .Cases({"add", "divide", "multiply", "negate", "subtract"}, Use::Arithmetic)
      .Cases({"abs", "ceil", "clamp", "floor", "maximum", "minimum", "round_nearest_afz",
              "round_nearest_even"},
             Use::Rounded)
      .Cases({"case", "custom_call", "dynamic_iota", "if", "rng"}, Use::Structural)
      .Default(Use::Computed);
}

/// The roles of the constants of a program. Equal ones count as one, as bytecode stores them.
class ConstantRoles {
 public:
  struct Constant {
    std::optional<mlir::Location> location;
    Roles roles = 0;
    /// Whether it is the value of a constant op, and not only an attribute such as a padding.
    bool isValue = false;
  };

  explicit ConstantRoles(const SourceProgram& program) : program_(program) {
    size_t count = 0;
    for (const auto& entry : program.functions)
      firstValues_[&entry.second] = std::exchange(count, count + entry.second.valueTypes.size());
    for (const auto& entry : program.functions)
      forEachOp(entry.second.body, [&](const SourceOp& op) { visit(op, entry.second); });
    flow_.solve();
    for (auto [elements, value] : values_) constants_[elements].roles |= flow_.rolesOf(value);
  }

  Constant lookup(DenseElementsAttr elements) const { return constants_.lookup(elements); }

 private:
  void visit(const SourceOp& op, const SourceFunction& function) {
    const size_t first = firstValues_[&function];
    for (auto [name, attribute] : op.attributes) {
      auto elements = llvm::dyn_cast_if_present<DenseElementsAttr>(attribute);
      if (!elements) continue;
      Constant& constant = constants_[elements];
      if (!constant.location) constant.location = op.location;
      if (op.name.ends_with("constant") && op.results.size() == 1) {
        constant.isValue = true;
        values_.emplace_back(elements, first + op.results[0]);
      } else {
        constant.roles |= role::kStructural;
      }
    }
    if (const SourceFunction* callee = calleeOf(op)) {
      pass(op.operands, first, callee->body.arguments, firstValues_[callee]);
      return pass(returnedBy(callee->body), firstValues_[callee], op.results, first);
    }
    if (op.name == "while" && op.regions.size() == 2) {
      const SourceRegion &condition = op.regions[0], &body = op.regions[1];
      for (ArrayRef<ValueId> carried : {ArrayRef<ValueId>(op.operands), returnedBy(body)}) {
        for (const auto* next : {&condition.arguments, &body.arguments, &op.results})
          pass(carried, first, *next, first);
      }
      for (ValueId value : returnedBy(condition)) flow_.mark(first + value, role::kStructural);
      return;
    }
    for (const SourceRegion& region : op.regions) {
      if (op.name.starts_with("sdy.")) pass(op.operands, first, region.arguments, first);
      pass(returnedBy(region), first, op.results, first);
    }
    for (auto [position, operand] : llvm::enumerate(op.operands)) {
      const Use use = useOf(op, position, function);
      for (ValueId result : op.results) flow_.use(first + operand, use, first + result);
    }
  }

  const SourceFunction* calleeOf(const SourceOp& op) const {
    auto name = op.find<mlir::StringAttr>(op.name == "composite" ? "decomposition" : "callee");
    auto found = name ? program_.functions.find(name) : program_.functions.end();
    return found == program_.functions.end() ? nullptr : &found->second;
  }

  static ArrayRef<ValueId> returnedBy(const SourceRegion& region) {
    return region.ops.empty() ? ArrayRef<ValueId>() : region.ops.back().operands;
  }

  void pass(ArrayRef<ValueId> from, size_t firstFrom, ArrayRef<ValueId> to, size_t firstTo) {
    for (auto [source, target] : llvm::zip(from, to))
      flow_.use(firstFrom + source, Use::Moved, firstTo + target);
  }

  const SourceProgram& program_;
  llvm::DenseMap<const SourceFunction*, size_t> firstValues_;
  ValueFlow flow_;
  std::vector<std::pair<DenseElementsAttr, size_t>> values_;
  llvm::DenseMap<mlir::Attribute, Constant> constants_;
};

void appendHloElements(ArrayRef<int64_t> shape, Type element, ArrayRef<double>& numbers,
                       std::string& text) {
  const auto appendNumber = [&] {
    const bool isLong = isInteger(element) || realTypeOf(element).isF64();
    text += withDigits(isLong ? 17 : 9, numbers.consume_front());
  };
  if (shape.empty() && !isComplex(element)) return appendNumber();
  text += shape.empty() ? "(" : "{";
  for (int64_t i = 0; i < (shape.empty() ? 2 : shape[0]); ++i) {
    if (i > 0) text += ", ";
    shape.empty() ? appendNumber() : appendHloElements(shape.drop_front(), element, numbers, text);
  }
  text += shape.empty() ? ")" : "}";
}

/// What stands for `elements` in the place of `old`.
std::string spell(DenseElementsAttr elements, const StoredLiteral& old) {
  using enum StoredLiteral::Spelling;
  std::string text;
  if (old.spelling == Mlir) {
    llvm::raw_string_ostream out(text);
    elements.print(out, /*elideType=*/true);
    return StringRef(text).drop_front(StringRef("dense<").size()).drop_back().str();
  }
  if (old.spelling == Hlo) {
    const std::vector<double> all = toNumbers(elements.getElementType(), toBytes(elements));
    ArrayRef<double> numbers = all;
    appendHloElements(elements.getType().getShape(), elements.getElementType(), numbers, text);
    return text;
  }
  const StringRef raw(elements.getRawData().data(), elements.getRawData().size());
  while (text.size() < old.size) text += old.spelling == Raw ? raw.str() : llvm::toHex(raw);
  return text;
}

}  // namespace

std::optional<std::string> scrubProgram(std::string_view source, const std::string& fileName,
                                        Scrubber& scrubber, mlir::MLIRContext& context) {
  StoredLiterals literals;
  const std::optional<SourceProgram> program = readProgram(source, fileName, 1, context, &literals);
  if (!program) return std::nullopt;
  const ConstantRoles roles(*program);
  std::ranges::sort(literals, {}, &StoredLiteral::offset);

  const auto scrub = [&](const StoredLiteral& literal) -> DenseElementsAttr {
    const auto [location, itsRoles, isValue] = roles.lookup(literal.elements);
    auto type = cast<RankedTensorType>(literal.elements.getType());
    if (!isValue && type.getElementType().isInteger()) return {};
    std::string name = location ? describeLocation(*location) : "";
    if (name.empty()) name = "byte " + std::to_string(literal.offset);
    DenseElementsAttr stored = literal.elements;
    if (stored.isSplat()) stored = stored.resizeSplat(type.clone(ArrayRef<int64_t>()));
    const std::vector<std::byte> bytes = toBytes(stored);
    const std::optional<std::string> fresh = scrubber.scrubConstant(
        name, toShape(type), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, itsRoles);
    return fresh ? elementsFromRaw(type, *fresh) : nullptr;
  };
  llvm::DenseMap<mlir::Attribute, DenseElementsAttr> replacements;
  std::string scrubbed;
  size_t copied = 0;
  for (const StoredLiteral& literal : literals) {
    auto [entry, isNew] = replacements.try_emplace(literal.elements);
    if (isNew) entry->second = scrub(literal);
    if (!entry->second || literal.offset < copied) continue;
    scrubbed += source.substr(copied, literal.offset - copied);
    scrubbed += spell(entry->second, literal);
    copied = literal.offset + literal.size;
  }
  scrubbed += source.substr(copied);
  return scrubbed;
}

}  // namespace meshwright
