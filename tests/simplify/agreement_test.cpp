// The passes keep the meaning of programs, and leave them in the promised form.

#include <filesystem>
#include <random>

#include <gtest/gtest.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Parser/Parser.h>

#include "ir/external_call_op.h"
#include "simplify/building.h"
#include "simplify/legal_forms.h"
#include "simplify/passes.h"
#include "testing/oracle/expectation.h"
#include "testing/shrink.h"
#include "tests/simplify/random_chain.h"

namespace meshwright::testing {
namespace {

using enum PointwiseKind;

class Agreement : public ::testing::Test {
 protected:
  Agreement() { context_.loadDialect<MwDialect, mlir::func::FuncDialect>(); }

  static bool isLegal(Operation* op) {
    // A call is made even if its arrays are empty, as tokens are.
    if (op->getNumResults() == 0 || isa<ConstantOp, WhileOp, CaseOp, ExternalCallOp>(op))
      return true;
    if (hasEmptyTensor(op)) return false;
    if (!llvm::all_of(op->getRegions(), [](mlir::Region& r) { return isScalarArithmetic(r); }))
      return false;
    Type element = elementOf(op->getResult(0));
    bool isIndex = element.isSignlessInteger(32) || element.isSignlessInteger(64);
    bool isWide = element.isF32() || element.isF64();
    if (isa<IotaOp>(op)) return isIndex;
    if (isa<DotOp, ConvolutionOp>(op)) {
      bool operandsFit = llvm::all_of(op->getOperands(), [&](Value operand) {
        Type type = elementOf(operand);
        return type == element ||
               (isa<DotOp>(op) && element.isF32() && (type.isF16() || type.isBF16()));
      });
      return operandsFit && (isWide || (isa<DotOp>(op) ? element.isInteger() : isIndex));
    }
    auto pointwise = dyn_cast<PointwiseOp>(op);
    if (!pointwise || !(isComplex(element) || isComplex(elementOf(op->getOperand(0))))) return true;
    return llvm::is_contained({Real, Imag, Complex, Select}, pointwise.getKind()) ||
           (!isa<FuncOp, WhileOp, CaseOp>(op->getParentOp()) && combinerOf(*op->getParentRegion()));
  }

  /// What goes wrong when the passes run on a copy of `original`.
  std::optional<std::string> findFault(const TestProgram& original, PassContext passes) {
    auto expected = expectResults(original.main(), original.arguments);
    if (!expected.ok()) return std::nullopt;
    TestProgram program = original.clone();
    for (auto* pass : {simplify, legalize, simplify}) {
      if (failed(pass(program.main(), passes))) return "a pass failed";
      if (failed(mlir::verify(program.main()))) return "invalid IR";
    }
    std::optional<std::string> fault;
    program.main().walk([&](Operation* op) {
      if (!isLegal(op)) fault = "illegal " + op->getName().getStringRef().str();
    });
    auto actual = expectResults(program.main(), program.arguments);
    if (!actual.ok()) return actual.status().message();
    for (auto [wanted, got] : llvm::zip_equal(*expected, *actual)) {
      if (!fault) fault = findMismatch(wanted, got.value.bytes, context_);
    }
    return fault ? *fault + " in\n" + program.toString() : fault;
  }

  /// Small whole numbers, which sum exactly and make indices in and out of range; and special ones.
  static Literal randomArgument(RankedTensorType type, std::mt19937& random) {
    const double specials[] = {-0.0, -0.0, INFINITY, -INFINITY, NAN};
    mlir::OpBuilder builder(type.getContext());
    mlir::Block scratch;
    builder.setInsertionPointToEnd(&scratch);
    TensorBuilder build(builder, builder.getUnknownLoc());
    bool special = isFloat(type.getElementType()) && random() % 2 == 0;
    Literal literal{toShape(type), {}};
    for (int64_t i = 0; i < type.getNumElements(); ++i) {
      double number = special && random() % 4 == 0 ? specials[random() % std::size(specials)]
                                                   : static_cast<int>(random() % 8) - 2;
      llvm::append_range(literal.bytes,
                         toBytes(splatOf(build.splat(type.clone(Dimensions()), number))));
    }
    return literal;
  }

  static void drawArguments(TestProgram& program, std::mt19937& random) {
    program.arguments.clear();
    for (Type type : program.main().getArgumentTypes()) {
      program.arguments.push_back(randomArgument(cast<RankedTensorType>(type), random));
    }
  }

  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
};

TEST_F(Agreement, OnTheExamplesOfEveryRule) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(MESHWRIGHT_EXAMPLES)) {
    if (entry.path().extension() != ".mlir" || entry.path().stem() == "unsupported") continue;
    auto examples = mlir::parseSourceFile<mlir::ModuleOp>(entry.path().string(), &context_);
    ASSERT_TRUE(examples) << entry.path();
    for (FuncOp example : examples->getOps<FuncOp>()) {
      TestProgram program{mlir::ModuleOp::create(example.getLoc()), {}};
      program.module->push_back(example.clone());
      // Every amount of fuel stops the passes at a different rewrite.
      for (int fuel = 0; fuel < 24; ++fuel, ++count) {
        drawArguments(program, random);
        ASSERT_EQ(findFault(program, {.fuel = fuel < 16 ? Fuel(fuel) : Fuel()}).value_or(""), "")
            << example.getName().str() << " with fuel " << fuel;
      }
    }
  }
  EXPECT_GT(count, 1000);
}

TEST_F(Agreement, OnRandomChains) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    TestProgram program{randomChain(random, context_), {}};
    ASSERT_TRUE(succeeded(mlir::verify(*program.module)));
    drawArguments(program, random);
    ASSERT_EQ(findFault(program, {.fuel = Fuel(), .foldConstants = seed % 4 != 0}).value_or(""), "")
        << "seed " << seed << " from\n"
        << program.toString();
  }
}

TEST_F(Agreement, OnRandomPrograms) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    PassContext passes = {.fuel = seed % 8 == 1 ? Fuel(seed % 29) : Fuel(),
                          .foldConstants = seed % 4 != 0};
    TestProgram program = randomProgram(seed, context_);
    if (!findFault(program, passes)) continue;
    program = shrink(std::move(program), [&](const TestProgram& smaller) {
      return findFault(smaller, passes).has_value();
    });
    ADD_FAILURE() << "seed " << seed << ": " << *findFault(program, passes) << "\nfrom\n"
                  << program.toString();
  }
}

TEST_F(Agreement, RewritesGrowLinearlyWithTheProgram) {
  auto rewritesFor = [&](int64_t length) {
    mlir::OpBuilder builder(&context_);
    auto type = RankedTensorType::get({1, length + 2}, builder.getF32Type());
    mlir::OwningOpRef function =
        FuncOp::create(builder.getUnknownLoc(), "main", builder.getFunctionType(type, {}));
    builder.setInsertionPointToEnd(function->addEntryBlock());
    TensorBuilder build(builder, builder.getUnknownLoc());
    Value x = function->getArgument(0);
    for (int64_t size = length + 1; size > 1; --size) {
      Value turned = build.apply(Tanh, build.transpose(x, {1, 0}));
      x = build.sliceAlong(build.transpose(turned, {1, 0}), 1, 1, size);
    }
    build.create<mlir::func::ReturnOp>(x);
    PassContext passes;
    EXPECT_TRUE(succeeded(simplify(*function, passes)));
    return passes.fuel.spent();
  };
  EXPECT_LT(rewritesFor(4000), 5 * rewritesFor(1000));
}

}  // namespace
}  // namespace meshwright::testing
