#include "tensorflow/passes/resource_effects.h"

#include "tests/tensorflow_passes/function_builder.h"

namespace meshwright::tf {
namespace {

TEST(ResourceEffects, ACallDoesWhatItsCalleesDo) {
  Library library;
  FunctionBuilder inner("inner"), outer("outer"), f;
  inner.result(inner.read(inner.argument(kHandle))).defineIn(library);
  outer.result(outer.add("inner", {outer.argument(kHandle)})).defineIn(library);
  const Output v = f.argument(kHandle), x = f.argument();
  EXPECT_EQ(accessOf(f[f.add("outer", {v})], library), Access::Read);
  EXPECT_EQ(accessOf(f[f.write(v, x)], library), Access::Write);
  EXPECT_EQ(accessOf(f[f.add("ResourceApplyAdam")], library), Access::ReadWrite);
  EXPECT_EQ(accessOf(f[f.add("Sin", {x})], library), Access::None);
  EXPECT_EQ(accessOf(f[f.add("PartitionedCall", {}, {{"f", Callee{"absent"}}})], library),
            Access::ReadWrite);
}

}  // namespace
}  // namespace meshwright::tf
