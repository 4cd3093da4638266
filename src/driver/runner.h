#pragma once

#include <span>

#include "runtime/allocator.h"
#include "runtime/program.h"
#include "runtime/spill/memory_budget.h"
#include "runtime/thread_pool.h"
#include "support/denormals.h"

namespace meshwright {

/// Runs programs on memory that the caller owns, and returns when they end. Safe for concurrent
/// use.
class Runner {
 public:
  /// The process's runner for programs that were compiled for `threads`. It lasts while it is held.
  static std::shared_ptr<Runner> shared(int threads);

  explicit Runner(int threads)
      : pool_([threads] { return std::make_unique<ThreadPool>(threads); }) {}

  /// There is an address for each argument and each result, of any alignment. Arguments are only
  /// read, and no result may overlap an argument or another result.
  ///
  /// `budget` covers the temporaries and the use of files, but not the caller's memory. An argument
  /// that the program can take from a file may have one in `filed` instead of an address.
  Status run(const Program& program, std::span<const void* const> arguments,
             std::span<void* const> results, Denormals denormals = Denormals::Flush,
             MemoryBudget* budget = nullptr, std::span<FiledArray* const> filed = {});

 private:
  Workers& workers();

  Allocator allocator_;
  ForkSafeMutex mutex_;
  PerProcess<ThreadPool> pool_;
};

}  // namespace meshwright
