// The programs of one cluster, and the decision when to compile another. Safe for concurrent use.
//
// The first few signatures are compiled at once, and later ones when they come a second time. A
// cluster whose compilations do not pay for themselves stops compiling, and keeps what it has.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_set>

#include "support/function_ref.h"
#include "tensorflow/plugin/specialization.h"

namespace meshwright::tf {

class SpecializationCache {
 public:
  static constexpr int kEagerCompilations = 4;
  /// Beyond this many, compilations must average `kLeastUses` uses each.
  static constexpr int kFreeCompilations = 10, kLeastUses = 50;

  using Compile = FunctionRef<Result<Specialization>()>;

  explicit SpecializationCache(int capacity) : capacity_(capacity) {}

  /// The program for the signature that `key` stands for, or why there is none. Those who ask for
  /// one that is being compiled wait for it; others do not. A failure is remembered too.
  Result<std::shared_ptr<const Specialization>> get(std::string_view key, Compile compile);

 private:
  struct Entry {
    std::string key;
    std::once_flag once;
    std::optional<Result<Specialization>> outcome;
  };

  Result<std::shared_ptr<Entry>> findOrAdmit(std::string_view key);

  const size_t capacity_;
  std::mutex mutex_;
  /// The most recently used first.
  std::list<std::shared_ptr<Entry>> entries_;
  /// Hashes of the keys that have come once.
  std::unordered_set<size_t> seen_;
  int64_t compilations_ = 0, uses_ = 0;
  bool hasGivenUp_ = false;
};

}  // namespace meshwright::tf
