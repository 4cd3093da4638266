#include <gmock/gmock.h>

#include "interpreter/interpreter.h"
#include "tests/tensorflow_ops/sketch.h"

namespace meshwright::tf {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Lower : public ::testing::Test, public Sketch {
 protected:
  Result<Lowered> lowered(const std::vector<Output>& results, const Library& library = {}) {
    return lower(returning(results), library, arguments, context_, {.detectFaults = true});
  }

  static FuncOp mainOf(const Lowered& program) {
    return program.module.get().lookupSymbol<FuncOp>("main");
  }

  static std::vector<std::string> opsOf(const Lowered& program) {
    std::vector<std::string> names;
    for (Operation& op : mainOf(program).front().without_terminator()) {
      names.push_back(op.getName().stripDialect().str());
    }
    return names;
  }

 private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
};

TEST_F(Lower, LeavesNothingOfTheArithmeticOfShapes) {
  const Output x = argument("f32[2,3,4]");
  const Output axes = node("FloorMod", {vector({-1, 0}), node("Rank", {x})});
  const Output sizes = node("GatherV2", {node("Shape", {x}), axes, scalar(0)});
  const Output shape = node("Pack", {scalar(-1), node("Prod", {sizes, scalar(0)})});
  const Result<Lowered> program = lowered({node("Reshape", {x, shape})});
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(opsOf(*program), ElementsAre("reshape"));
  EXPECT_THAT(program->faults, IsEmpty());
  Operation& reshape = mainOf(*program).front().front();
  EXPECT_THAT(shapeOf(reshape.getResult(0)), ElementsAre(3, 8));
  EXPECT_EQ(cast<mlir::NameLoc>(reshape.getLoc()).getName(), "myReshape");
}

TEST_F(Lower, SpecialisesToTheValueOfAnArgument) {
  const Output x = argument("f32[6]"), shape = argument("i32[2]");
  const Result<Lowered> unknown = lowered({node("Reshape", {x, shape})});
  EXPECT_EQ(unknown.status().code(), StatusCode::Unimplemented);
  EXPECT_THAT(unknown.status().message(), HasSubstr("input 1 decides a shape"));

  arguments[1].value = Tensor::ofIntegers(DataType::Int32, {2}, std::vector<int64_t>{3, 2});
  const Result<Lowered> known = lowered({});
  ASSERT_TRUE(known.ok()) << known.status().message();
  EXPECT_EQ(toShape(mainOf(*known).getResultTypes()[0]).toString(), "f32[3,2]");
}

TEST_F(Lower, ReportsTheFirstFaultOfARun) {
  const Output start = argument("i32[1]"), divisor = argument("i32[]");
  const Output slice = node("Slice", {vector({10, 20, 30}), start, vector({2})});
  const Result<Lowered> program = lowered({node("FloorDiv", {slice, divisor})});
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(program->faults, ElementsAre(HasSubstr("'mySlice'"), HasSubstr("division by zero")));
  const auto faultOf = [&](int32_t at, int32_t by) {
    const auto literal = [&](size_t index, const int32_t& number) {
      const auto bytes = std::as_bytes(std::span(&number, 1));
      return Literal{arguments[index].shape, {bytes.begin(), bytes.end()}};
    };
    return static_cast<int>(
        interpret(mainOf(*program), {literal(0, at), literal(1, by)})->back().bytes[0]);
  };
  EXPECT_EQ(faultOf(1, 5), 0);
  EXPECT_EQ(faultOf(2, 5), 1);
  EXPECT_EQ(faultOf(0, 0), 2);
  EXPECT_EQ(faultOf(-1, 0), 1);
}

TEST_F(Lower, MakesEachGradientOfADepthwiseConvolutionOneConvolution) {
  const Output x = argument("f32[2,8,8,4]"), w = argument("f32[3,3,4,1]");
  const Output gradient = argument("f32[2,4,4,4]");
  const Attributes geometry = {{"strides", std::vector<int64_t>{1, 2, 2, 1}},
                               {"padding", std::string("SAME")}};
  const Result<Lowered> program = lowered(
      {node("DepthwiseConv2dNativeBackpropInput", {node("Shape", {x}), w, gradient}, geometry),
       node("DepthwiseConv2dNativeBackpropFilter", {x, node("Shape", {w}), gradient}, geometry)});
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(opsOf(*program), ElementsAre("convolution", "convolution", "reshape"));
}

TEST_F(Lower, BroadcastsABatchedProductWithoutCopying) {
  const Result<Lowered> program = lowered(
      {node("BatchMatMulV2", {argument("f32[5,2,3]"), argument("f32[4,3]")}, {{"adj_y", true}})});
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(opsOf(*program), ElementsAre("dot"));
}

TEST_F(Lower, ListsAllUnsupportedOpsAtOnce) {
  Sketch callee;
  const Library library = {
      {"f", callee.returning({callee.node("Unique", {callee.argument("f32[2]")})})}};
  const Output x = argument("f32[2]");
  const Status status =
      lowered({node("Where", {node("Where", {node("f", {x})})})}, library).status();
  EXPECT_EQ(status.code(), StatusCode::Unimplemented);
  EXPECT_THAT(status.message(), AllOf(HasSubstr("(Where) and 1 more"), HasSubstr("(Unique)")));
}

TEST_F(Lower, NamesTheNodeWhoseShapesDoNotFit) {
  const Status status = lowered({node("AddV2", {argument("f32[2]"), argument("f32[3]")})}).status();
  EXPECT_EQ(status.code(), StatusCode::InvalidArgument);
  EXPECT_EQ(status.message(),
            "node 'myAddV2' (AddV2) needs shapes that broadcast; its inputs are f32[2], f32[3]");
}

TEST_F(Lower, RefusesCyclesAndRecursion) {
  Sketch endless;
  const Library library = {{"f", endless.returning({endless.node("f", {})})}};
  const Output call = node("f", {});
  EXPECT_THAT(lowered({call}, library).status().message(), HasSubstr("recursive"));
  function.body.nodes[call.node].controls = {call.node};
  EXPECT_THAT(lowered({}, library).status().message(), HasSubstr("depends on itself"));
}

TEST_F(Lower, EvaluatesALongChainWithoutRecursion) {
  constexpr int kLength = 20'000;
  const Output one = vector({1});
  Output size = one;
  for (int i = 1; i < kLength; ++i) size = node("AddV2", {size, one});
  const Result<Lowered> program = lowered({node("Fill", {size, argument("f32[]")})});
  ASSERT_TRUE(program.ok()) << program.status().message();
  EXPECT_THAT(toShape(mainOf(*program).getResultTypes()[0]).dimensions, ElementsAre(kLength));
}

}  // namespace
}  // namespace meshwright::tf
