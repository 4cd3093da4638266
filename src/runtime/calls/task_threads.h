#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "support/denormals.h"

namespace meshwright {

/// Threads for the tasks of FFI handlers. A device's workers will not do, since a handler starts
/// its tasks one by one and may wait for them. None is started until a task needs it.
class TaskThreads {
 public:
  /// Each thread that calls handlers has its own, which inherit its cores.
  static TaskThreads& ofThisThread();

  /// Runs the tasks that are left.
  ~TaskThreads();

  /// Any thread may call it.
  void schedule(void (*function)(void*), void* data, int mostThreads);

 private:
  struct Task {
    void (*function)(void*);
    void* data;
    Denormals denormals;
  };

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> waiting_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace meshwright
