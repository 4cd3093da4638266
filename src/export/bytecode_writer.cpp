#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/SaveAndRestore.h>

#include "export/bytecode_tables.h"
#include "export/counterparts.h"
#include "export/writers.h"
#include "import/bytecode/op_schema.h"

namespace meshwright::bytecode {
namespace {

/// The first release that has all of our element types.
constexpr llvm::StringLiteral kProducer = "StableHLO_v1.8.0";

class Writer {
 public:
  explicit Writer(mlir::MLIRContext* context) : builder_(context) {}

  std::string write(FuncOp main) {
    Encoder file{kMagic.str()};
    file.number(kVersion).bytes += kProducer;
    file.byte(0);
    file.section(section::kOps, encodeModule(main).bytes);
    tables_.writeSections(file);
    return std::move(file.bytes);
  }

 private:
  Encoder encodeModule(FuncOp main) {
    auto module = main->getParentOfType<mlir::ModuleOp>();
    Encoder properties, body, out;
    const std::optional<StringRef> name = module.getName();
    properties.flaggedNumber(name ? tables_.builtinString(*name) : 0, name.has_value());
    properties.flaggedNumber(0, false /* has a visibility */);
    // One block, which defines no value and has one op.
    body.number(1).number(0).flaggedNumber(1, false /* has arguments */);
    writeOp(main, describe(main), body);
    out.flaggedNumber(1, false /* has arguments */)
        .number(tables_.opName(Dialect::Builtin, "module"))
        .byte(kHasProperties | kHasRegions)
        .number(tables_.location(module.getLoc()))
        .number(tables_.properties(properties))
        .flaggedNumber(1, true /* isolated */)
        .section(section::kOps, body.bytes);
    return out;
  }

  Counterpart describe(FuncOp main) {
    const auto orEmpty = [&](mlir::ArrayAttr marks) {
      return marks ? marks : builder_.getArrayAttr({});
    };
    return {"func",
            {{"arg_attrs", orEmpty(main.getArgAttrsAttr())},
             {"res_attrs", orEmpty(main.getResAttrsAttr())},
             {"function_type", main.getFunctionTypeAttr()},
             {"sym_name", main.getSymNameAttr()},
             {"sym_visibility", builder_.getStringAttr("public")}}};
  }

  /// VHLO has no optional properties.
  uint64_t defaultOf(StringRef property) {
    const auto caseOf = [&](VhloAttribute enumeration, uint64_t number) {
      return tables_.attribute(Dialect::Vhlo, startEntry(enumeration).number(number));
    };
    if (property == "compare_type") return caseOf(VhloAttribute::ComparisonType, 0);
    if (property == "api_version") return caseOf(VhloAttribute::ApiVersion, 1);
    return tables_.attribute(
        llvm::StringSwitch<mlir::Attribute>(property)
            .Case("backend_config", builder_.getStringAttr(""))
            .Cases({"has_side_effect", "indices_are_sorted", "unique_indices"},
                   builder_.getBoolAttr(false))
            .Cases({"called_computations", "operand_layouts", "output_operand_aliases",
                    "precision_config", "result_layouts"},
                   builder_.getArrayAttr({}))
            // The rest choose the algorithm of a dot.
            .Default(mlir::TypeAttr::get(builder_.getNoneType())));
  }

  uint64_t encodeValue(StringRef name, mlir::Attribute value) {
    const Enumeration* enumeration = enumerationOf(name);
    if (!enumeration) return tables_.attribute(value);
    const auto* found = llvm::find(enumeration->cases, cast<mlir::StringAttr>(value).getValue());
    return tables_.attribute(
        Dialect::Vhlo, startEntry(enumeration->code).number(found - enumeration->cases.begin()));
  }

  void writeOp(Operation* op, const Counterpart& counterpart, Encoder& out) {
    const std::string name = counterpart.name.str() + "_v" + std::to_string(counterpart.version);
    std::map<StringRef, uint64_t> attributes;
    for (const auto* list : {&counterpart.attributes, &counterpart.dimensionNumbers}) {
      for (auto [key, value] : *list) attributes[key] = encodeValue(key, value);
    }
    Encoder properties;
    for (const Property& property : propertiesOf("vhlo." + name)) {
      auto given = attributes.extract(property.name);
      properties.number(given ? given.mapped() : defaultOf(property.name));
    }

    out.number(tables_.opName(Dialect::Vhlo, name))
        .byte((attributes.empty() ? 0 : kHasAttributes) |
              (properties.bytes.empty() ? 0 : kHasProperties) |
              (op->getNumResults() == 0 ? 0 : kHasResults) |
              (op->getNumOperands() == 0 ? 0 : kHasOperands) |
              (op->getNumRegions() == 0 ? 0 : kHasRegions))
        .number(tables_.location(op->getLoc()));
    if (!attributes.empty()) {
      Encoder dictionary = startEntry(BuiltinAttribute::Dictionary).number(attributes.size());
      for (auto [key, value] : attributes)
        dictionary.number(tables_.builtinString(key)).number(value);
      out.number(tables_.attribute(Dialect::Builtin, dictionary));
    }
    if (!properties.bytes.empty()) out.number(tables_.properties(properties));
    if (op->getNumResults() > 0) {
      out.numbers(
          llvm::map_to_vector(op->getResultTypes(), [&](Type type) { return tables_.type(type); }));
    }
    if (op->getNumOperands() > 0)
      out.numbers(llvm::map_to_vector(op->getOperands(), [&](Value v) { return numbers_[v]; }));
    if (op->getNumRegions() == 0) return;

    const bool isolated = isa<FuncOp>(op);
    out.flaggedNumber(op->getNumRegions(), isolated);
    Encoder inner;
    for (mlir::Region& region : op->getRegions()) writeRegion(region, isolated ? inner : out);
    if (isolated) out.section(section::kOps, inner.bytes);
  }

  /// A region's values are numbered after all those of the regions around it.
  void writeRegion(mlir::Region& region, Encoder& out) {
    llvm::SaveAndRestore outer(nextNumber_);
    mlir::Block& block = region.front();
    for (Value argument : block.getArguments()) numbers_[argument] = nextNumber_++;
    for (Operation& op : block) {
      for (Value result : op.getResults()) numbers_[result] = nextNumber_++;
    }
    out.number(1).number(nextNumber_ - outer.get());
    out.flaggedNumber(block.getOperations().size(), block.getNumArguments() > 0);
    if (block.getNumArguments() > 0) {
      out.number(block.getNumArguments());
      for (Value argument : block.getArguments()) {
        out.flaggedNumber(tables_.type(argument.getType()), true /* has a location */)
            .number(tables_.location(argument.getLoc()));
      }
      out.byte(0 /* no orders of uses */);
    }
    for (Operation& op : block) writeOp(&op, counterpartOf(&op), out);
  }

  mlir::Builder builder_;
  Tables tables_;
  llvm::DenseMap<Value, uint64_t> numbers_;
  uint64_t nextNumber_ = 0;
};

}  // namespace
}  // namespace meshwright::bytecode

std::string meshwright::writeStablehloBytecode(FuncOp main) {
  return bytecode::Writer(main.getContext()).write(main);
}
