#include "codegen/nest_plan.h"

#include <gmock/gmock.h>
#include <llvm/Support/FormatVariadic.h>

#include "tests/interpreter/parsed_program.h"

namespace meshwright {
namespace {

using testing::ElementsAre;

class NestPlanTest : public ParsedProgramTest {
 protected:
  /// Plans `ops`, from `%a` and `%b` to `%r`, for vectors of 32 bytes.
  NestPlan plan(StringRef ops, StringRef a, StringRef b, StringRef result, int workers = 1) {
    const std::string text = llvm::formatv(
        R"(func.func @main(%x: tensor<{1}>, %y: tensor<{2}>) -> tensor<{3}> {{
             %0 = mw.fusion(%x, %y) : (tensor<{1}>, tensor<{2}>) -> tensor<{3}> {{
             ^bb0(%a: tensor<{1}>, %b: tensor<{2}>):
               {0} : (tensor<{1}>, tensor<{2}>) -> tensor<{3}>
               mw.yield %r : tensor<{3}>
             }
             return %0 : tensor<{3}>
           })",
        ops, a, b, result);
    auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
    auto fusion = cast<FusionOp>(module->lookupSymbol<FuncOp>("main").front().front());
    return planAlone(Nest(fusion), {.vectorBytes = 32}, workers);
  }
};

constexpr const char* kJoinRows = "%r = mw.concatenate %a, %b {dimension = 0}";
constexpr const char* kJoinColumns = "%r = mw.concatenate %a, %b {dimension = 1}";

TEST_F(NestPlanTest, EachPartOfAConcatenationIsAPiece) {
  const Loop columns = plan(kJoinColumns, "9x70xi8", "9x50xi8", "9x120xi8").loops.back();
  EXPECT_THAT(columns.cuts, ElementsAre(70));
  EXPECT_EQ(columns.lanes, 32U);
}

TEST_F(NestPlanTest, PiecesMergeWithShortRows) {
  const NestPlan merged = plan(kJoinRows, "1x3xi8", "99x3xi8", "100x3xi8");
  ASSERT_EQ(merged.loops.size(), 1U);
  EXPECT_THAT(merged.loops[0].cuts, ElementsAre(3));
}

TEST_F(NestPlanTest, CutsOfSharedRowsFallBetweenVectors) {
  const NestPlan shared = plan(kJoinRows, "100001xf32", "100000xf32", "200001xf32", 2);
  ASSERT_TRUE(shared.tiling.divides());
  EXPECT_THAT(shared.loops[0].cuts, ElementsAre(100000, 100008));
}

TEST_F(NestPlanTest, LongChainsGetTwoRegisters) {
  const char* chain =
      R"(%1 = mw.pointwise pow %a, %b : (tensor<999xf32>, tensor<999xf32>) -> tensor<999xf32>
      %r = mw.pointwise pow %1, %b)";
  EXPECT_EQ(plan("%r = mw.pointwise pow %a, %b", "999xf32", "999xf32", "999xf32").loops[0].lanes,
            8U);
  EXPECT_EQ(plan(chain, "999xf32", "999xf32", "999xf32").loops[0].lanes, 16U);
}

TEST_F(NestPlanTest, IndicesOfRowsDoNotNarrowTheVectors) {
  const NestPlan rows = plan(
      "%r = mw.gather %a, %b {start_dimensions = array<i64: 0>, index_dimensions = array<i64: 0>, "
      "window_dimensions = array<i64: -1, 1>}",
      "50x128xi8", "20x1xi32", "20x128xi8");
  EXPECT_EQ(rows.loops.back().lanes, 32U);
}

}  // namespace
}  // namespace meshwright
