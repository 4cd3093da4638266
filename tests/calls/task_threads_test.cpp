#include "runtime/calls/task_threads.h"

#include <atomic>
#include <latch>

#include <gtest/gtest.h>

namespace meshwright {
namespace {

TEST(TaskThreads, RunsAsManyTasksAtOnceAsItIsAllowed) {
  std::latch together(4);
  TaskThreads threads;
  for (int task = 0; task < 3; ++task) {
    threads.schedule([](void* latch) { static_cast<std::latch*>(latch)->arrive_and_wait(); },
                     &together, /*mostThreads=*/3);
  }
  together.arrive_and_wait();
  EXPECT_TRUE(together.try_wait());
}

TEST(TaskThreads, FinishesItsTasksInTheirSchedulersModeBeforeItEnds) {
  std::atomic<int> flushing = 0;
  {
    TaskThreads threads;
    for (int task = 0; task < 100; ++task) {
      const DenormalScope denormals(task % 4 == 1 ? Denormals::Flush : Denormals::Keep);
      const auto note = [](void* count) {
        *static_cast<std::atomic<int>*>(count) += DenormalScope::current() == Denormals::Flush;
      };
      threads.schedule(note, &flushing, /*mostThreads=*/2);
    }
  }
  EXPECT_EQ(flushing, 25);
}

}  // namespace
}  // namespace meshwright
