#include "runtime/run_under_way.h"

#include <gtest/gtest.h>

namespace meshwright {
namespace {

using namespace std::chrono_literals;

constexpr auto kNeverRan = std::chrono::nanoseconds::max();

auto ago(std::chrono::hours hours) { return std::chrono::steady_clock::now() - hours; }

/// For a run that began four hours ago, an hour before the latest of so many interrupts.
bool isStopped(std::chrono::nanoseconds lastRunTime, int64_t interrupts) {
  RunUnderWay run;
  run.begin(nullptr, /*interrupts=*/0);
  EXPECT_TRUE(run.startComputing(ago(4h), lastRunTime).ok());
  stopInterruptedRuns(interrupts, ago(3h));
  return run.stopped();
}

TEST(RunUnderWay, IsStoppedWhenOverdueOrInterruptedTwice) {
  EXPECT_FALSE(isStopped(kNeverRan, 0));
  EXPECT_TRUE(isStopped(kNeverRan, 1));
  EXPECT_TRUE(isStopped(1h, 1));
  EXPECT_FALSE(isStopped(2h, 1));
  EXPECT_TRUE(isStopped(2h, 2));
}

TEST(RunUnderWay, TakesOnlyEarlierLaunchesWithIt) {
  RunUnderWay run;
  run.begin(nullptr, 0);
  ASSERT_TRUE(run.startComputing(ago(1h), kNeverRan).ok());
  stopInterruptedRuns(1, ago(1h));
  EXPECT_EQ(run.reason().code(), StatusCode::Cancelled);
  run.end();

  run.begin(nullptr, 0);
  EXPECT_FALSE(run.startComputing(ago(1h), kNeverRan).ok());
  run.end();

  run.begin(nullptr, 1);
  EXPECT_TRUE(run.startComputing(ago(1h), kNeverRan).ok());
  stopInterruptedRuns(1, ago(1h));
  EXPECT_FALSE(run.stopped());
}

}  // namespace
}  // namespace meshwright
