#include "runtime/thread_pool.h"

#include <atomic>
#include <barrier>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "support/denormals.h"

namespace meshwright {
namespace {

using testing::Each;
using testing::ElementsAre;

/// Calls `body(firstTask, worker)` on every worker, by holding each until all have arrived.
template <typename Body>
void onEveryWorker(ThreadPool& pool, int64_t tasks, const Body& body) {
  std::barrier arrived(pool.count());
  std::vector<int> calls(pool.count());
  pool.forEach(tasks, [&](int64_t task, int worker) {
    if (calls[worker]++ > 0) return;
    body(task, worker);
    arrived.arrive_and_wait();
  });
}

bool isAsleep(pid_t thread) {
  std::ifstream file("/proc/self/task/" + std::to_string(thread) + "/stat");
  std::string id, name, state;
  file >> id >> name >> state;
  return state == "S";
}

class ThreadPoolOfSize : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(, ThreadPoolOfSize, testing::Values(1, 2, 3, 23));

TEST_P(ThreadPoolOfSize, RunsEachTaskOnceAndPublishesItsWrites) {
  ThreadPool pool(GetParam());
  ASSERT_EQ(pool.count(), GetParam());
  for (int round = 0; round < 300; ++round) {
    std::vector<int> runs(round % 67);
    pool.forEach(std::ssize(runs), [&](int64_t task, int) { ++runs[task]; });
    ASSERT_THAT(runs, Each(1));
  }
}

TEST_P(ThreadPoolOfSize, NeverLendsAWorkerNumberTwiceAtOnce) {
  ThreadPool pool(GetParam());
  std::vector<std::atomic<int>> inside(pool.count());
  std::atomic<int> clashes = 0;
  pool.forEach(200, [&](int64_t, int worker) {
    clashes += inside.at(worker)++;
    std::this_thread::yield();
    --inside[worker];
  });
  EXPECT_EQ(clashes, 0);
}

TEST(ThreadPool, StartsEachWorkerOnItsOwnRange) {
  ThreadPool pool(4);
  std::vector<int64_t> firstTasks(4);
  onEveryWorker(pool, 40, [&](int64_t task, int worker) { firstTasks[worker] = task; });
  EXPECT_THAT(firstTasks, ElementsAre(0, 10, 20, 30));
}

TEST(ThreadPool, TakesOverTheTasksOfASlowWorker) {
  ThreadPool pool(2);
  std::atomic<int> finished = 0;
  pool.forEach(10, [&](int64_t task, int) {
    while (task == 0 && finished < 9) std::this_thread::yield();
    ++finished;
  });
  EXPECT_EQ(finished, 10);
}

TEST(ThreadPool, HelpersFallAsleepAndAreAllWokenAgain) {
  ThreadPool pool(7);
  std::vector<pid_t> before(7), after(7);
  onEveryWorker(pool, 7, [&](int64_t, int worker) { before[worker] = gettid(); });
  for (int worker = 1; worker < 7; ++worker) {
    for (int i = 0; i < 10'000 && !isAsleep(before[worker]); ++i) usleep(1000);
    EXPECT_TRUE(isAsleep(before[worker]));
  }
  onEveryWorker(pool, 7, [&](int64_t, int worker) { after[worker] = gettid(); });
  EXPECT_EQ(before, after);
}

TEST(ThreadPool, ServesSeveralCallers) {
  ThreadPool pool(3);
  std::vector<std::vector<int>> runs(4, std::vector<int>(16));
  {
    std::vector<std::jthread> callers;
    callers.reserve(runs.size());
    for (std::vector<int>& mine : runs) {
      callers.emplace_back([&] {
        for (int i = 0; i < 200; ++i) pool.forEach(16, [&](int64_t task, int) { ++mine[task]; });
      });
    }
  }
  EXPECT_THAT(runs, Each(Each(200)));
}

TEST(ThreadPool, TasksTreatDenormalsAsTheCallerDoes) {
  ThreadPool pool(3);
  const auto halvesOfSmallestNormal = [&](Denormals mode) {
    const DenormalScope scope(mode);
    std::vector<float> halves(3);
    onEveryWorker(pool, 3, [&](int64_t, int worker) {
      const volatile float smallest = std::numeric_limits<float>::min();
      halves[worker] = smallest / 2;
    });
    return halves;
  };
  EXPECT_THAT(halvesOfSmallestNormal(Denormals::Flush), Each(0.0f));
  EXPECT_EQ(DenormalScope::current(), Denormals::Keep);
  EXPECT_THAT(halvesOfSmallestNormal(Denormals::Keep), Each(0x1p-127f));
}

}  // namespace
}  // namespace meshwright
