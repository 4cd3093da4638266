#include "tensorflow/lowering/support.h"

#include <gmock/gmock.h>

#include "tests/tensorflow_ops/sketch.h"

namespace meshwright::tf {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Optional;

std::optional<std::string> refusalOf(const std::string& op, size_t inputs, Attributes attributes,
                                     const Library& library = {}) {
  return Support(library).refusalOf(
      {"node", op, std::vector<Output>(inputs), {}, std::move(attributes)});
}

std::vector<bool> neededBy(const Function& function, const Library& library = {}) {
  return Support(library).compileTimeArgumentsOf(function);
}

TEST(Support, RefusesByOpTypeArityAndAttribute) {
  const Attributes floats = {{"T", DataType::Float}};
  EXPECT_EQ(refusalOf("AddV2", 2, floats), std::nullopt);
  EXPECT_EQ(refusalOf("ResourceApplyAdam", 10, floats), std::nullopt);
  EXPECT_THAT(refusalOf("ResourceApplyAdagradDA", 8, floats), Optional(HasSubstr("no lowering")));
  EXPECT_THAT(refusalOf("RandomUniform", 1, {}), Optional(HasSubstr("no lowering")));
  EXPECT_THAT(refusalOf("AddV2", 3, floats), Optional(HasSubstr("number of inputs")));
  EXPECT_THAT(refusalOf("AddV2", 2, {{"T", DataType::String}}), Optional(HasSubstr("strings")));
  EXPECT_THAT(refusalOf("Acos", 1, {{"T", DataType::Complex64}}), Optional(HasSubstr("c64")));
  EXPECT_THAT(refusalOf("_FusedMatMul", 2, {{"fused_ops", std::vector<std::string>{"Requantize"}}}),
              Optional(HasSubstr("Requantize")));
}

TEST(Support, LooksIntoCallees) {
  Sketch inner, outer, endless;
  inner.returning({inner.node("Where", {inner.argument("f32[2]")})});
  outer.returning({outer.node("inner", {outer.argument("f32[2]")})});
  endless.returning({endless.node("endless", {})});
  const Library library = {
      {"inner", inner.function}, {"outer", outer.function}, {"endless", endless.function}};
  EXPECT_THAT(refusalOf("outer", 1, {}, library), Optional(HasSubstr("'myWhere' (Where)")));
  EXPECT_THAT(refusalOf("endless", 0, {}, library), Optional(HasSubstr("calls itself")));
  EXPECT_THAT(refusalOf("PartitionedCall", 0, {{"f", Callee{"absent"}}}, library),
              Optional(HasSubstr("not defined")));
}

TEST(Support, NeedsWhatGoesIntoAShapeButNotWhatIsMeasured) {
  Sketch s;
  const Output data = s.argument("f32[6]"), measured = s.argument("f32[3]");
  const Output rows = s.argument("i32[]");
  const Output shape = s.node("Pack", {rows, s.node("Size", {measured})});
  EXPECT_THAT(neededBy(s.returning({s.node("Reshape", {data, shape})})),
              ElementsAre(false, false, true));
}

TEST(Support, FollowsOnlyTheNeededResultOfACall) {
  Sketch swap, s;
  const Output first = swap.argument("i32[1]"), second = swap.argument("i32[1]");
  const Library library = {{"swap", swap.returning({second, first})}};
  const Output data = s.argument("i32[1]"), shape = s.argument("i32[1]");
  const NodeId call = s.node("swap", {data, shape}).node;
  EXPECT_THAT(neededBy(s.returning({s.node("Reshape", {{call, 1}, {call, 0}})}), library),
              ElementsAre(false, true));
}

TEST(Support, NeedsTheStartOfASliceOnlyIfItDecidesTheSize) {
  for (int64_t size : {2, -1}) {
    Sketch s;
    const Output data = s.argument("f32[6]"), start = s.argument("i32[1]");
    EXPECT_THAT(neededBy(s.returning({s.node("Slice", {data, start, s.vector({size})})})),
                ElementsAre(false, size == -1));
  }
  // x[i, 1:3], and then x[i:i + 1, 1:3].
  for (int64_t shrinks : {1, 0}) {
    Sketch s;
    const Output data = s.argument("f32[6,6]"), i = s.argument("i32[]");
    const Output begin = s.node("Pack", {i, s.scalar(1)});
    const Output end = s.node("Pack", {s.node("AddV2", {i, s.scalar(1)}), s.scalar(3)});
    const Output slice = s.node("StridedSlice", {data, begin, end, s.vector({1, 1})},
                                {{"shrink_axis_mask", shrinks}});
    EXPECT_THAT(neededBy(s.returning({slice})), ElementsAre(false, shrinks == 0));
  }
}

}  // namespace
}  // namespace meshwright::tf
