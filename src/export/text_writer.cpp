#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/AsmState.h>

#include "export/counterparts.h"
#include "export/writers.h"

namespace meshwright {
namespace {

class TextWriter {
 public:
  explicit TextWriter(mlir::MLIRContext* context)
      : inDecimal_(context, mlir::OpPrintingFlags().printLargeElementsAttrWithHex(-1)) {}

  std::string write(FuncOp main) {
    out_ << "module ";
    if (std::optional<StringRef> name = main->getParentOfType<mlir::ModuleOp>().getName())
      out_ << mlir::FlatSymbolRefAttr::get(main.getContext(), *name) << " ";
    out_ << "{\n  func.func public @main(";
    llvm::interleaveComma(main.getArguments(), out_, [&](mlir::BlockArgument argument) {
      writeArgument(argument);
      writeMarks(main.getArgAttrDict(argument.getArgNumber()));
    });
    out_ << ") -> (";
    llvm::interleaveComma(llvm::seq(main.getNumResults()), out_, [&](unsigned result) {
      out_ << main.getResultTypes()[result];
      writeMarks(main.getResultAttrDict(result));
    });
    out_ << ") {\n";
    for (Operation& op : main.front()) writeOp(&op, 4);
    out_ << "  } loc(" << aliasOf(main.getLoc()) << ")\n}\n" << aliasDefinitions_;
    return std::move(text_);
  }

 private:
  void writeMarks(mlir::DictionaryAttr marks) {
    if (marks && !marks.empty()) out_ << " " << marks;
  }

  void writeArgument(Value argument) {
    out_ << (names_[argument] = "%arg" + std::to_string(arguments_++)) << ": "
         << argument.getType();
  }

  void writeResults(Operation* op) {
    if (op->getNumResults() == 0) return;
    const std::string name = "%" + std::to_string(ops_++);
    const bool several = op->getNumResults() > 1;
    for (mlir::OpResult result : op->getResults())
      names_[result] = several ? name + "#" + std::to_string(result.getResultNumber()) : name;
    out_ << name << (several ? ":" + std::to_string(op->getNumResults()) : "") << " = ";
  }

  void writeOp(Operation* op, unsigned indent) {
    const Counterpart counterpart = counterpartOf(op);
    out_.indent(indent);
    writeResults(op);
    out_ << (isa<mlir::func::ReturnOp>(op) ? "\"func." : "\"stablehlo.") << counterpart.name
         << "\"(";
    llvm::interleaveComma(op->getOperands(), out_, [&](Value operand) { out_ << names_[operand]; });
    out_ << ")";
    if (op->getNumRegions() > 0) {
      out_ << " (";
      llvm::interleaveComma(op->getRegions(), out_,
                            [&](mlir::Region& region) { writeRegion(region, indent); });
      out_ << ")";
    }
    writeAttributes(counterpart);
    out_ << " : "
         << mlir::FunctionType::get(op->getContext(), op->getOperandTypes(), op->getResultTypes())
         << " loc(" << aliasOf(op->getLoc()) << ")\n";
  }

  void writeRegion(mlir::Region& region, unsigned indent) {
    out_ << "{\n";
    if (region.getNumArguments() > 0) {
      out_.indent(indent) << "^bb0(";
      llvm::interleaveComma(region.getArguments(), out_, [&](Value each) { writeArgument(each); });
      out_ << "):\n";
    }
    for (Operation& op : region.front()) writeOp(&op, indent + 2);
    out_.indent(indent) << "}";
  }

  void writeAttributes(const Counterpart& op) {
    if (op.attributes.empty() && op.dimensionNumbers.empty()) return;
    llvm::ListSeparator comma;
    out_ << " {";
    for (auto [name, value] : op.attributes) {
      out_ << comma << name << " = ";
      auto elements = dyn_cast<mlir::DenseElementsAttr>(value);
      if (const Enumeration* enumeration = enumerationOf(name)) {
        out_ << "#stablehlo<" << enumeration->name << " "
             << cast<mlir::StringAttr>(value).getValue() << ">";
      } else if (elements && isBool(elements.getElementType())) {
        // Releases of MLIR differ in how many booleans a hexadecimal digit holds.
        value.print(out_, inDecimal_);
      } else {
        out_ << value;
      }
    }
    if (!op.dimensionNumbers.empty()) {
      out_ << comma << op.structureName << " = #stablehlo." << op.structureKind
           << (op.structureKind == "conv" ? "<raw " : "<");
      writeFields(op.dimensionNumbers);
      out_ << ">";
    }
    out_ << "}";
  }

  void writeFields(const Counterpart::Attributes& fields) {
    llvm::ListSeparator comma;
    for (auto [name, value] : fields) {
      auto numbers = dyn_cast<mlir::DenseI64ArrayAttr>(value);
      if (!numbers) {
        out_ << comma << name << " = " << cast<mlir::IntegerAttr>(value).getInt();
      } else if (!numbers.empty()) {
        out_ << comma << name << " = [";
        llvm::interleaveComma(numbers.asArrayRef(), out_);
        out_ << "]";
      }
    }
  }

  /// Call stacks share most of their frames, so each location is written once.
  std::string aliasOf(mlir::Location location) {
    if (auto known = aliases_.find(location); known != aliases_.end()) return known->second;
    std::string text;
    llvm::raw_string_ostream out(text);
    llvm::TypeSwitch<mlir::LocationAttr>(location)
        .Case([&](mlir::CallSiteLoc call) {
          out << "callsite(" << aliasOf(call.getCallee()) << " at " << aliasOf(call.getCaller())
              << ")";
        })
        .Case([&](mlir::NameLoc named) {
          out << named.getName() << "(" << aliasOf(named.getChildLoc()) << ")";
        })
        .Case([&](mlir::FusedLoc fused) {
          out << "fused[";
          llvm::interleaveComma(fused.getLocations(), out,
                                [&](mlir::Location part) { out << aliasOf(part); });
          out << "]";
        })
        .Case([&](mlir::FileLineColRange place) {
          out << place.getFilename() << ":" << place.getStartLine() << ":"
              << place.getStartColumn();
        })
        .Default([&](mlir::LocationAttr) { out << "unknown"; });
    std::string alias = "#loc" + std::to_string(aliases_.size());
    aliasDefinitions_ += alias + " = loc(" + text + ")\n";
    return aliases_[location] = alias;
  }

  std::string text_, aliasDefinitions_;
  llvm::raw_string_ostream out_{text_};
  mlir::AsmState inDecimal_;
  llvm::DenseMap<Value, std::string> names_;
  llvm::DenseMap<mlir::Location, std::string> aliases_;
  int64_t arguments_ = 0, ops_ = 0;
};

}  // namespace

std::string writeStablehloText(FuncOp main) { return TextWriter(main.getContext()).write(main); }

}  // namespace meshwright
