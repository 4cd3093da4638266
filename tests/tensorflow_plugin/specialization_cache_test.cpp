#include "tensorflow/plugin/specialization_cache.h"

#include <future>

#include <gtest/gtest.h>

namespace meshwright::tf {
namespace {

class SpecializationCacheTest : public testing::Test {
 protected:
  Result<std::shared_ptr<const Specialization>> get(int key) {
    return cache.get(std::to_string(key), [&]() -> Result<Specialization> {
      ++compilations;
      if (key < 0) return Status(StatusCode::Unimplemented, "negative");
      return Specialization{.faults = {std::to_string(key)}};
    });
  }

  SpecializationCache cache{3};
  int compilations = 0;
};

TEST_F(SpecializationCacheTest, LaterSignaturesMustComeTwice) {
  for (int key = 0; key < SpecializationCache::kEagerCompilations; ++key)
    EXPECT_TRUE(get(key).ok());
  EXPECT_FALSE(get(100).ok());
  EXPECT_TRUE(get(100).ok());
  EXPECT_EQ(compilations, SpecializationCache::kEagerCompilations + 1);
}

TEST_F(SpecializationCacheTest, AnEvictedProgramLastsWhileItRuns) {
  auto running = *get(0);
  const std::weak_ptr<const Specialization> watched = running;
  for (const int key : {1, 2, 3}) ASSERT_TRUE(get(key).ok());
  EXPECT_EQ(running->faults[0], "0");
  running.reset();
  EXPECT_TRUE(watched.expired());
}

TEST_F(SpecializationCacheTest, AFailureIsRemembered) {
  for (int i = 0; i < 3; ++i) EXPECT_EQ(get(-1).status().message(), "negative");
  EXPECT_EQ(compilations, 1);
}

TEST_F(SpecializationCacheTest, CompilationsThatPayGoOn) {
  for (int key = 0; key < 30; ++key) {
    for (int use = 0; use <= SpecializationCache::kLeastUses; ++use) (void)get(key);
  }
  EXPECT_EQ(compilations, 30);
}

TEST_F(SpecializationCacheTest, OneThatHasGivenUpKeepsWhatItHas) {
  for (int request = 0; request < 60; ++request) (void)get(request / 2);
  for (int use = 0; use < 1000; ++use)
    ASSERT_TRUE(get(SpecializationCache::kFreeCompilations).ok());
  for (int use = 0; use < 2; ++use) EXPECT_FALSE(get(100).ok());
  EXPECT_EQ(compilations, SpecializationCache::kFreeCompilations + 1);
}

TEST_F(SpecializationCacheTest, ACompilationHoldsUpNoOtherSignature) {
  const auto slow = cache.get("slow", [&]() -> Result<Specialization> {
    EXPECT_TRUE(std::async(std::launch::async, [&] { return get(1).ok(); }).get());
    return Specialization();
  });
  EXPECT_TRUE(slow.ok());
}

}  // namespace
}  // namespace meshwright::tf
