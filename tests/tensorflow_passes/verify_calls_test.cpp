#include "tensorflow/passes/verify_calls.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

class VerifyCalls : public testing::Test, public FunctionBuilder {
 protected:
  VerifyCalls() {
    FunctionBuilder callee("sine");
    callee.result(callee.add("Sin", {callee.argument()})).defineIn(library);
  }

  std::string problem() { return verifyCalls(function, library).message(); }

  Library library;
};

TEST_F(VerifyCalls, AnUndefinedCalleeIsLocated) {
  add("PartitionedCall", {argument()}, {{"f", Callee{"absent"}}});
  EXPECT_EQ(problem(),
            "in function 'main', node 'PartitionedCall' (PartitionedCall) calls 'absent', which is "
            "not defined");
}

TEST_F(VerifyCalls, ChecksArguments) {
  const Output node = add("sine", {argument()});
  EXPECT_EQ(problem(), "");
  const Output integer = argument(kInt);
  (*this)[node].inputs = {integer};
  EXPECT_THAT(problem(), HasSubstr("passes (int32) to 'sine', which takes (float32)"));
  (*this)[node].inputs.clear();
  EXPECT_THAT(problem(), HasSubstr("passes () to"));
}

TEST_F(VerifyCalls, ChecksResults) {
  add("PartitionedCall", {argument()}, {{"f", Callee{"sine"}}, {"Tout", std::vector{kInt}}});
  EXPECT_THAT(problem(), HasSubstr("expects (int32) from 'sine', which gives (float32)"));
}

TEST_F(VerifyCalls, RefusesRecursion) {
  add("main");
  defineIn(library);
  EXPECT_THAT(problem(), HasSubstr("recursive"));
}

TEST_F(VerifyCalls, RefusesCallsNestedWithoutEnd) {
  for (int depth = 0; depth < 5000; ++depth) {
    FunctionBuilder link("f" + std::to_string(depth));
    link.add("f" + std::to_string(depth + 1));
    link.defineIn(library);
  }
  add("f0");
  EXPECT_THAT(problem(), HasSubstr("nested too deeply"));
}

}  // namespace
}  // namespace meshwright::tf
