// What the plugin has done in this process, for `meshwright.tensorflow.report`. Safe for concurrent
// use.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace meshwright::tf {

/// How an input differs from what the previous program was compiled for.
struct Change {
  std::string input, before, after;
};

struct CompilationRecord {
  /// Empty for the first.
  std::vector<Change> changes;
  double seconds = 0;
  /// Empty if it gave a program.
  std::string error;
};

struct LeftNode {
  std::string name, op, reason;
};

using OpCounts = std::map<std::string, int>;

class ClusterRecord {
 public:
  void setOps(OpCounts ops);
  void noteLaunch() { launches_.fetch_add(1, std::memory_order_relaxed); }
  void noteCompilation(CompilationRecord compilation);
  void noteFallback(const std::string& reason);

 private:
  friend class Ledger;

  std::atomic<int64_t> launches_ = 0;
  mutable std::mutex mutex_;
  OpCounts ops_;
  std::vector<CompilationRecord> compilations_;
  std::map<std::string, int64_t> fallbacks_;
};

class Ledger {
 public:
  static Ledger& instance();

  /// Makes the record on first use. It lasts as long as the ledger.
  ClusterRecord& cluster(const std::string& name);
  void noteLeft(const LeftNode& node);
  /// A reason why a whole graph was left as it was.
  void noteProblem(const std::string& problem);

  std::string toJson() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, ClusterRecord> clusters_;
  std::vector<const decltype(clusters_)::value_type*> clustersInOrder_;
  /// The names of nodes, by op and reason. TensorFlow shows us most graphs twice.
  std::map<std::pair<std::string, std::string>, std::set<std::string>> left_;
  size_t leftCount_ = 0;
  std::set<std::string> problems_;
};

}  // namespace meshwright::tf
