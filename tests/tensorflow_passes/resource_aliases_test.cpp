#include "tensorflow/passes/resource_aliases.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

using enum CallSite::Kind;
constexpr Resource kFirst{Resource::Kind::Argument, 0}, kSecond{Resource::Kind::Argument, 1};

/// Gives its two handles, in the same order or the other.
void definePair(Library& library, const std::string& name, bool swaps) {
  FunctionBuilder f(name);
  const Output a = f.argument(kHandle), b = f.argument(kHandle);
  f.result(swaps ? b : a, kHandle).result(swaps ? a : b, kHandle).defineIn(library);
}

TEST(ResourceAliases, FollowsHandlesThroughCallsBranchesAndLoops) {
  Library library;
  definePair(library, "keep", false);
  definePair(library, "swap", true);
  defineCondition(library, "cond", {kHandle, kHandle});
  FunctionBuilder f;
  const Output a = f.argument(kHandle), b = f.argument(kHandle), p = f.argument(kBool);
  const Output called = f.call(library, {Call, {"swap"}}, {f.add("Identity", {a}), b});
  const Output chosen = f.call(library, {If, {"keep", "swap"}}, {p, a, b});
  const Output kept = f.call(library, {While, {"cond", "keep"}}, {a, b});
  const Output swapped = f.call(library, {While, {"cond", "swap"}}, {a, b});

  const FunctionResources found = ResourceAliases(library).analyze(f.function);
  EXPECT_THAT(found.handles.at(called), ElementsAre(kSecond));
  EXPECT_THAT(found.handles.at({called.node, 1}), ElementsAre(kFirst));
  EXPECT_THAT(found.handles.at(chosen), ElementsAre(kFirst, kSecond));
  EXPECT_THAT(found.handles.at(kept), ElementsAre(kFirst));
  EXPECT_THAT(found.handles.at(swapped), ElementsAre(kFirst, kSecond));
}

TEST(ResourceAliases, ASharedNameIsOneResourceAndAnyOtherOriginIsUnknown) {
  FunctionBuilder f;
  const Output a = f.variable("v"), b = f.variable("v"), c = f.variable("w");
  const Output table = f.add("HashTableV2");
  f.read(table);
  const Library library;
  const FunctionResources found = ResourceAliases(library).analyze(f.function);
  EXPECT_EQ(found.handles.at(a), found.handles.at(b));
  EXPECT_NE(found.handles.at(a), found.handles.at(c));
  EXPECT_THAT(found.handles.at(table), ElementsAre(Resource()));
  EXPECT_THAT(found.unknownEffect.message(), HasSubstr("unknown origin"));
}

}  // namespace
}  // namespace meshwright::tf
