#include "runtime/calls/task_threads.h"

#include <pthread.h>

#include "runtime/fork.h"

namespace meshwright {

TaskThreads& TaskThreads::ofThisThread() {
  thread_local PerProcess<TaskThreads> own([] { return std::make_unique<TaskThreads>(); });
  return own.get();
}

TaskThreads::~TaskThreads() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void TaskThreads::schedule(void (*function)(void*), void* data, int mostThreads) {
  const std::lock_guard lock(mutex_);
  if (waiting_.size() >= idle_ && std::ssize(threads_) < mostThreads && !stopping_)
    threads_.emplace_back([this] { serve(); });
  waiting_.push_back({function, data, DenormalScope::current()});
  changed_.notify_one();
}

void TaskThreads::serve() {
  pthread_setname_np(pthread_self(), "meshwright-task");
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    --idle_;
    if (waiting_.empty()) return;
    const Task task = waiting_.front();
    waiting_.pop_front();
    lock.unlock();
    const DenormalScope denormals(task.denormals);
    task.function(task.data);
    lock.lock();
  }
}

}  // namespace meshwright
