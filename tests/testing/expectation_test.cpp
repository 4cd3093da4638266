// The oracle must allow what compiled code may do, and nothing more.
#include "testing/oracle/expectation.h"

#include "tests/interpreter/parsed_program.h"

namespace meshwright::testing {
namespace {

class ExpectationTest : public ParsedProgramTest {
 protected:
  void given(const std::string& body, ArrayRef<const char*> arguments) {
    FuncOp main = parse(body, arguments);
    ASSERT_TRUE(main);
    expected_ = expectResults(main, literals(arguments))->front();
  }

  bool allows(const char* result) {
    return !findMismatch(expected_, literal(result).bytes, context);
  }

 private:
  Expectation expected_;
};

constexpr const char* kSum = R"(
  %zero = mw.constant dense<0.0> : tensor<f32>
  mw.reduce %a, %zero attributes {dimensions = array<i64: 0>}
      : (tensor<3xf32>, tensor<f32>) -> tensor<f32> {
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %sum = mw.pointwise add %x, %y : (tensor<f32>, tensor<f32>) -> tensor<f32>
    mw.yield %sum : tensor<f32>
  })";

TEST_F(ExpectationTest, SumsThatCannotRoundAreExact) {
  given(kSum, {"[1.0, 2.5, -0.5] : 3xf32"});
  EXPECT_TRUE(allows("3.0 : f32"));
  EXPECT_FALSE(allows("3.0000003 : f32"));
}

TEST_F(ExpectationTest, ExternalCallsAreRefused) {
  FuncOp main =
      parse(R"(mw.external_call "f"(%a) {} : (tensor<f32>) -> tensor<f32>)", {"1.0 : f32"});
  ASSERT_TRUE(main);
  EXPECT_EQ(expectResults(main, literals({"1.0 : f32"})).status().message(),
            "there are no bounds for 'mw.external_call'");
}

TEST_F(ExpectationTest, OtherSumsMayBeReordered) {
  given(kSum, {"[16777216.0, 1.0, -16777216.0] : 3xf32"});
  EXPECT_TRUE(allows("0.0 : f32"));
  EXPECT_TRUE(allows("1.0 : f32"));
  EXPECT_FALSE(allows("20.0 : f32"));
}

TEST_F(ExpectationTest, ProductsMayBeFused) {
  given(R"(%p = mw.pointwise mul %a, %a : (tensor<f32>, tensor<f32>) -> tensor<f32>
           mw.pointwise sub %p, %b : (tensor<f32>, tensor<f32>) -> tensor<f32>)",
        {"4097.0 : f32", "16785408.0 : f32"});
  EXPECT_TRUE(allows("0.0 : f32"));
  EXPECT_TRUE(allows("1.0 : f32"));
  EXPECT_FALSE(allows("8.0 : f32"));
}

TEST_F(ExpectationTest, FunctionsMayBeAFewUlpOff) {
  given("mw.pointwise exp %a : (tensor<f32>) -> tensor<f32>", {"1.0 : f32"});
  EXPECT_TRUE(allows("2.7182823 : f32"));
  EXPECT_FALSE(allows("2.718285 : f32"));
  EXPECT_FALSE(allows("0x7FC00000 : f32"));
}

TEST_F(ExpectationTest, OnlyCloseComparisonsAreOpen) {
  given(R"(%e = mw.pointwise exp %a : (tensor<2xf32>) -> tensor<2xf32>
           mw.pointwise lt %e, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>)",
        {"1.0 : 2xf32", "[2.7182817, 3.0] : 2xf32"});
  EXPECT_TRUE(allows("[true, true] : 2xi1"));
  EXPECT_TRUE(allows("[false, true] : 2xi1"));
  EXPECT_FALSE(allows("[false, false] : 2xi1"));
}

TEST_F(ExpectationTest, ZerosHaveSignsButNansDoNot) {
  given("mw.pointwise neg %a : (tensor<2xf32>) -> tensor<2xf32>", {"[0.0, 0x7FC00000] : 2xf32"});
  EXPECT_TRUE(allows("[-0.0, 0x7FC00001] : 2xf32"));
  EXPECT_FALSE(allows("[0.0, 0x7FC00000] : 2xf32"));
}

}  // namespace
}  // namespace meshwright::testing
