#include "tensorflow/passes/decompose_lists.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

class DecomposeLists : public testing::Test {
 protected:
  /// Calls a function that pushes onto a list, twice.
  void decompose(bool isPublic) {
    FunctionBuilder callee("push");
    const Output list = callee.argument(kList, "list");
    callee.result(callee.add("TensorListPushBack", {list, callee.argument()}), kList);
    callee.function.isPublic = isPublic;
    callee.defineIn(library);
    const Output x = f.argument();
    Output grown = empty();
    for (int i = 0; i < 2; ++i)
      grown = f.call(library, {CallSite::Kind::Call, {"push"}}, {grown, x});
    f.result(f.add("TensorListLength", {grown}), kInt);
    ASSERT_TRUE(decomposeLists(f.function, library).ok());
  }

  Output empty() { return f.add("EmptyTensorList", {f.constant(-1), f.constant(-1)}); }

  Library library;
  FunctionBuilder f;
};

TEST_F(DecomposeLists, APublicCalleeStaysIntactAndItsCloneGainsALength) {
  decompose(/*isPublic=*/true);
  ASSERT_EQ(library.size(), 2);
  EXPECT_EQ(formulaOf(library.at("push"), 0), "TensorListPushBack(list, x)");
  EXPECT_EQ(library.at("push").arguments.size(), 2);
  const Node& call = nodeWithOp(f.function.body, "PartitionedCall");
  const Function& clone = library.at(call.attributes.get<Callee>("f").name);
  EXPECT_FALSE(clone.isPublic);
  EXPECT_THAT(typesOf(clone, clone.arguments), ElementsAre(kList, kInt, kFloat));
  EXPECT_EQ(formulaOf(clone, 1), "_ListPushBack(list, list_length, x):1");
  EXPECT_EQ(call.inputs.size(), 3);
}

TEST_F(DecomposeLists, APrivateCalleeIsRewrittenInPlace) {
  decompose(/*isPublic=*/false);
  ASSERT_EQ(library.size(), 1);
  EXPECT_EQ(formulaOf(library.at("push"), 0), "_ListPushBack(list, list_length, x)");
}

TEST_F(DecomposeLists, APublicCalleeWhoseSignatureStaysIsNotCloned) {
  FunctionBuilder callee("inner");
  callee.result(callee.add("OptionalHasValue", {callee.add("OptionalNone")}), kBool);
  callee.function.isPublic = true;
  callee.defineIn(library);
  f.result(f.add("inner"), kBool);
  ASSERT_TRUE(decomposeLists(f.function, library).ok());
  ASSERT_EQ(library.size(), 1);
  EXPECT_EQ(formulaOf(library.at("inner"), 0), "_ListHasItem(_ListOfNone, _ListOfNone:1)");
}

TEST_F(DecomposeLists, RefusesAListOfLists) {
  f.add("TensorListPushBack", {empty(), empty()});
  EXPECT_THAT(decomposeLists(f.function, library).message(), HasSubstr("a list of lists"));
}

TEST_F(DecomposeLists, RefusesAListAtTheBoundary) {
  f.result(empty(), kList);
  EXPECT_THAT(decomposeLists(f.function, library).message(), HasSubstr("enter or leave"));
}

}  // namespace
}  // namespace meshwright::tf
