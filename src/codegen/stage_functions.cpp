#include "codegen/stage_functions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FormatVariadic.h>

#include "codegen/graph_emitter.h"
#include "codegen/nest_emitter.h"

namespace meshwright {
namespace {

using Scalar = Jit::Scalar;

SmallVector<llvm::Value*> loadPointers(llvm::IRBuilderBase& builder, llvm::Value* table,
                                       size_t count) {
  SmallVector<llvm::Value*> pointers;
  for (size_t number = 0; number < count; ++number) {
    pointers.push_back(builder.CreateLoad(
        builder.getPtrTy(), builder.CreateConstGEP1_64(builder.getPtrTy(), table, number)));
  }
  return pointers;
}

}  // namespace

/// Appends what `region` computes, in terms that hold in any context.
void StageFunctions::describe(mlir::Region& region, std::string& text) {
  llvm::DenseMap<Value, size_t> numbers;
  llvm::raw_string_ostream out(text);
  auto spell = [&](auto interned) {
    std::string& spelling = spellings_[interned.getAsOpaquePointer()];
    if (spelling.empty()) llvm::raw_string_ostream(spelling) << interned;
    out << spelling << ',';
  };
  auto define = [&](ValueRange values) {
    for (Value value : values) {
      numbers.try_emplace(value, numbers.size());
      spell(value.getType());
    }
  };
  out << '{';
  define(region.getArguments());
  for (Operation& op : region.front()) {
    out << '\n' << op.getName().getStringRef();
    for (Value operand : op.getOperands()) out << ' ' << numbers.lookup(operand);
    if (auto constant = dyn_cast<ConstantOp>(op)) {
      // Printing would be slower, and might round.
      const ArrayRef<char> bytes = constant.getElements().getRawData();
      out << ' ' << bytes.size() << ' ' << StringRef(bytes.data(), bytes.size());
    } else {
      spell(op.getAttrDictionary());
    }
    define(op.getResults());
    for (mlir::Region& nested : op.getRegions()) describe(nested, text);
  }
  out << '}';
}

KernelKey StageFunctions::keyOf(FusionOp fusion, Tiling imposed) {
  std::string text = llvm::formatv("{0} {1} {2} {3}", static_cast<const void*>(&jit_.target()),
                                   workers_, imposed.rows, imposed.tileRows);
  describe(fusion.getBody(), text);
  return llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(text));
}

StageFunctions::Defined StageFunctions::define(FusionOp fusion, std::optional<Tiling> imposed) {
  const KernelKey key = keyOf(fusion, imposed.value_or(Tiling{0, 0}));
  auto [entry, isNew] = defined_.try_emplace(key);
  if (!isNew) return entry->second;
  std::optional<PooledKernel> kernel = mayBorrow_ ? borrowKernel(key) : std::nullopt;
  if (!kernel) return entry->second = generate(fusion, imposed);
  entry->second = {jit_.reserve(), kernel->tiling};
  borrowed_.emplace(entry->second.function, *std::move(kernel));
  return entry->second;
}

Status StageFunctions::link(const ObjectCode& code, Schedule& schedule) const {
  schedule.functions.resize(code.functions);
  for (const auto& [function, kernel] : borrowed_) {
    schedule.functions[function] = kernel.function;
    schedule.code.push_back(kernel.code);
  }
  if (Status status = code.linkInto(schedule); !status.ok()) return status;
  for (const auto& [key, defined] : defined_) {
    if (borrowed_.contains(defined.function)) continue;
    lendKernel(key, {schedule.functions[defined.function], defined.tiling, schedule.code.back()});
  }
  return {};
}

StageFunctions::Defined StageFunctions::generate(FusionOp fusion, std::optional<Tiling> imposed) {
  Nest nest(fusion);
  VectorFeatures features = jit_.target().features;
  NestPlan plan =
      imposed ? planStage(nest, features, *imposed) : planAlone(nest, features, workers_);
  auto emit = [&](llvm::IRBuilderBase& builder, ArrayRef<llvm::Value*> arguments) {
    auto arrays =
        loadPointers(builder, arguments[0], fusion.getNumOperands() + fusion.getNumResults());
    emitNest(builder, features, nest, plan, arrays, {arguments[1], arguments[2]});
    builder.CreateRetVoid();
  };
  FunctionId function =
      jit_.define(Scalar::Void, {Scalar::Pointer, Scalar::Integer, Scalar::Integer}, emit);
  return {function, plan.tiling};
}

FunctionId StageFunctions::defineComparator(SortOp sort) {
  auto emit = [&](llvm::IRBuilderBase& builder, ArrayRef<llvm::Value*> arguments) {
    SmallVector<llvm::Value*> arrays = loadPointers(builder, arguments[0], sort.getNumOperands());
    GraphEmitter emitter(builder, jit_.target().features, arrays);
    SmallVector<llvm::Value*> elements;
    for (auto [input, array] : llvm::zip(sort.getInputs(), arrays)) {
      VectorMemory memory(builder, emitter.elements().typeOf(elementOf(input), 1));
      for (llvm::Value* position : arguments.drop_front()) {
        elements.push_back(memory.load({builder.CreateGEP(memory.storedType(), array, position)}));
      }
    }
    builder.CreateRet(
        builder.CreateZExt(emitter.apply(sort.getBody(), elements)[0], builder.getInt8Ty()));
  };
  return jit_.define(Scalar::Bool, {Scalar::Pointer, Scalar::Integer, Scalar::Integer}, emit);
}

}  // namespace meshwright
