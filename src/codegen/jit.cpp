#include "codegen/jit.h"

#include <thread>

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace meshwright {

struct Jit::Unit {
  llvm::LLVMContext context;
  llvm::Module module{"kernels", context};
  int64_t instructions = 0;
  Status status;
  std::unique_ptr<llvm::MemoryBuffer> object;
};

namespace {

/// Another module costs about as much as compiling this many instructions.
constexpr int64_t kUnitInstructions = 60;

void inlineMarkedFunctions(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!function.hasFnAttribute(llvm::Attribute::AlwaysInline)) continue;
    for (llvm::User* call : llvm::to_vector(function.users())) {
      llvm::InlineFunctionInfo info;
      llvm::InlineFunction(*llvm::cast<llvm::CallBase>(call), info, /*MergeAttributes=*/false,
                           /*CalleeAAR=*/nullptr, /*InsertLifetime=*/false);
    }
    if (function.use_empty()) function.eraseFromParent();
  }
}

/// The emitters vectorise, unroll and hoist for themselves, so little is left to do.
void optimize(llvm::Module& module, llvm::TargetMachine& machine) {
  inlineMarkedFunctions(module);
  // LLVM's own list of analyses would link, and start up, megabytes of code that never runs.
  llvm::FunctionAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return llvm::AssumptionAnalysis(); });
  analyses.registerPass([] { return llvm::DominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::PostDominatorTreeAnalysis(); });
  analyses.registerPass([] { return llvm::TargetLibraryAnalysis(); });
  analyses.registerPass([&] { return machine.getTargetIRAnalysis(); });

  llvm::FunctionPassManager passes;
  passes.addPass(llvm::SROAPass(llvm::SROAOptions::PreserveCFG));
  passes.addPass(llvm::EarlyCSEPass());
  passes.addPass(llvm::ADCEPass());
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) passes.run(function, analyses);
  }
}

}  // namespace

Jit::Jit(const Target& target, int threads) : target_(target), mostUnits_(threads) {}
Jit::~Jit() = default;

Jit::Unit& Jit::lightestUnit() {
  auto lightest = llvm::min_element(
      units_, [](const auto& a, const auto& b) { return a->instructions < b->instructions; });
  if (lightest != units_.end() &&
      (units_.size() == mostUnits_ || (*lightest)->instructions < kUnitInstructions)) {
    return **lightest;
  }
  Unit& unit = *units_.emplace_back(std::make_unique<Unit>());
  std::shared_ptr<llvm::TargetMachine> machine = borrowTargetMachine(target_);
  unit.module.setTargetTriple(machine->getTargetTriple());
  unit.module.setDataLayout(machine->createDataLayout());
  return unit;
}

FunctionId Jit::define(Scalar result, ArrayRef<Scalar> parameters, Emit emit) {
  Unit& unit = lightestUnit();
  llvm::IRBuilder<llvm::InstSimplifyFolder> builder(
      unit.context, llvm::InstSimplifyFolder(unit.module.getDataLayout()));
  auto typeOf = [&](Scalar scalar) {
    llvm::Type* types[] = {builder.getVoidTy(), builder.getInt8Ty(), builder.getInt64Ty(),
                           builder.getPtrTy()};
    return types[static_cast<int>(scalar)];
  };
  FunctionId id = functions_++;
  auto* type =
      llvm::FunctionType::get(typeOf(result), llvm::map_to_vector(parameters, typeOf), false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage,
                                          ObjectCode::symbolOf(id), unit.module);
  function->setDoesNotThrow();
  builder.SetInsertPoint(llvm::BasicBlock::Create(unit.context, "entry", function));
  emit(builder, SmallVector<llvm::Value*>(llvm::make_pointer_range(function->args())));
  unit.instructions += function->getInstructionCount();
  return id;
}

Result<ObjectCode> Jit::compile(const ModuleObserver& observer) && {
  if (units_.empty()) return ObjectCode{.functions = functions_};
  auto compileUnit = [&](size_t number) {
    Unit& unit = *units_[number];
    std::string text;
    llvm::raw_string_ostream out(text);
    if (llvm::verifyModule(unit.module, &out)) {
      unit.status = {StatusCode::Internal, "generated invalid code: " + text};
      return;
    }
    std::shared_ptr<llvm::TargetMachine> machine = borrowTargetMachine(target_);
    optimize(unit.module, *machine);
    if (observer) {
      out << unit.module;
      observer(number, text);
    }
    if (auto object = llvm::orc::SimpleCompiler(*machine)(unit.module)) {
      unit.object = std::move(*object);
    } else {
      unit.status = {StatusCode::Internal, llvm::toString(object.takeError())};
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t number = 1; number < units_.size(); ++number)
      threads.emplace_back(compileUnit, number);
    compileUnit(0);
  }
  ObjectCode code = {.functions = functions_};
  for (const auto& unit : units_) {
    if (!unit->status.ok()) return unit->status;
    code.objects.push_back(unit->object->getBuffer().str());
  }
  return code;
}

}  // namespace meshwright
