#include <gmock/gmock.h>
#include <mlir/Parser/Parser.h>

#include "export/export.h"
#include "import/import.h"
#include "testing/oracle/expectation.h"
#include "testing/random_program.h"

namespace meshwright {
namespace {

using ::testing::HasSubstr;

class ExportTest : public ::testing::TestWithParam<StablehloForm> {
 protected:
  ExportTest() { context.loadDialect<MwDialect, mlir::func::FuncDialect>(); }

  testing::TestProgram parse(StringRef text) {
    return {mlir::parseSourceString<mlir::ModuleOp>(text, &context)};
  }

  testing::TestProgram roundTrip(const testing::TestProgram& program) {
    return {importProgram(*exportStablehlo(*program.module, GetParam()), context),
            program.arguments};
  }

  void expectSameResults(const testing::TestProgram& program) {
    const auto expected = testing::expectResults(program.main(), program.arguments);
    if (!expected.ok()) return;
    const testing::TestProgram read = roundTrip(program);
    ASSERT_TRUE(read.module) << program.toString();
    const auto actual = interpret(read.main(), read.arguments);
    ASSERT_TRUE(actual.ok()) << actual.status().message();
    for (auto [wanted, result] : llvm::zip_equal(*expected, *actual)) {
      ASSERT_EQ(result.shape, wanted.value.shape);
      ASSERT_EQ(testing::findMismatch(wanted, result.bytes, context), std::nullopt)
          << program.toString();
    }
    ++compared;
  }

  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  int compared = 0;
};

TEST_P(ExportTest, RandomProgramsKeepTheirResults) {
  constexpr int kPrograms = 200;
  const uint64_t first = uint64_t{kPrograms} * GTEST_FLAG_GET(random_seed);
  for (uint64_t seed = first; seed < first + kPrograms && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expectSameResults(testing::randomProgram(seed, context));
  }
  EXPECT_GT(compared, kPrograms / 2);
}

TEST_P(ExportTest, BatchDimensionsWithStartsOfTheirOwn) {
  expectSameResults(parse(R"(
    func.func @main() -> (tensor<3xi32>, tensor<5xi32>) {
      %table = mw.constant dense<[10, 20, 30, 40, 50]> : tensor<5xi32>
      %starts = mw.constant dense<[[1], [7], [-2]]> : tensor<3x1xi8>
      %0 = mw.gather %table, %starts {start_dimensions = array<i64: 0>,
          index_dimensions = array<i64: 0>, window_dimensions = array<i64: 0>}
          : (tensor<5xi32>, tensor<3x1xi8>) -> tensor<3xi32>
      %1 = mw.scatter %table, %starts, %0 attributes {start_dimensions = array<i64: 0>,
          index_dimensions = array<i64: 0>, window_dimensions = array<i64: 0>}
          : (tensor<5xi32>, tensor<3x1xi8>, tensor<3xi32>) -> tensor<5xi32> {
      ^bb0(%old: tensor<i32>, %new: tensor<i32>):
        %sum = mw.pointwise add %old, %new : (tensor<i32>, tensor<i32>) -> tensor<i32>
        mw.yield %sum : tensor<i32>
      }
      return %0, %1 : tensor<3xi32>, tensor<5xi32>
    })"));
  EXPECT_EQ(compared, 1);
}

TEST_P(ExportTest, KeepsLocationsAndDonations) {
  const testing::TestProgram program = parse(R"(
    func.func @main(%x: tensor<2xf32> {mw.donated}) -> tensor<2xf32> {
      %0 = mw.pointwise sin %x : (tensor<2xf32>) -> tensor<2xf32>
          loc(callsite("layer"("model.py":12:5) at "train.py":3:1))
      return %0 : tensor<2xf32>
    })");
  const testing::TestProgram read = roundTrip(program);
  EXPECT_TRUE(read.main().getArgAttr(0, kDonatedAttribute));
  // Our reader of text gives places in that text instead.
  if (GetParam() == StablehloForm::Text) {
    EXPECT_THAT(*exportStablehlo(*program.module, GetParam()), HasSubstr(R"("model.py":12:5)"));
  } else {
    EXPECT_EQ(read.main().front().front().getLoc(), program.main().front().front().getLoc());
  }
}

INSTANTIATE_TEST_SUITE_P(, ExportTest,
                         ::testing::Values(StablehloForm::Text, StablehloForm::Bytecode),
                         [](const auto& test) {
                           return test.param == StablehloForm::Text ? "Text" : "Bytecode";
                         });

}  // namespace
}  // namespace meshwright
