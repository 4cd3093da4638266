#include "tensorflow/passes/frames.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

Output enter(FunctionBuilder& f, Output value, const std::string& frame) {
  return f.add("Enter", {value}, {{"frame_name", frame}});
}

TEST(Frames, Nest) {
  FunctionBuilder f;
  const Output outer = enter(f, f.argument(), "outer"), inner = enter(f, outer, "inner");
  const Output exit = f.add("Exit", {inner}), sum = f.add("AddV2", {exit, outer});
  const Result<Frames> found = findFrames(f.function.body);
  EXPECT_EQ(found->frameOf[exit.node], found->frameOf[inner.node]);
  EXPECT_EQ(found->frameOf[sum.node], found->frameOf[outer.node]);
  EXPECT_EQ(found->frames[found->frameOf[inner.node]].parent, found->frameOf[outer.node]);
}

TEST(Frames, MayNotMixOrLeaveTheRoot) {
  FunctionBuilder mixed, leaving;
  const Output x = mixed.argument();
  mixed.add("AddV2", {x, enter(mixed, x, "loop")});
  EXPECT_THAT(findFrames(mixed.function.body).status().message(), HasSubstr("'AddV2'"));
  leaving.add("Exit", {leaving.argument()});
  EXPECT_THAT(findFrames(leaving.function.body).status().message(), HasSubstr("not in a loop"));
}

}  // namespace
}  // namespace meshwright::tf
