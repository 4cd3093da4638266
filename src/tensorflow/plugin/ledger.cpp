#include "tensorflow/plugin/ledger.h"

#include <llvm/Support/JSON.h>

namespace meshwright::tf {
namespace {

namespace json = llvm::json;

/// A process that traces without end must not grow for that reason. Every op is listed regardless.
constexpr size_t kMostLeftNodes = 100'000, kMostProblems = 100;

json::Value text(const std::string& bytes) { return json::fixUTF8(bytes); }

json::Value describe(const CompilationRecord& compilation) {
  json::Array changes;
  for (const auto& [input, before, after] : compilation.changes)
    changes.push_back(json::Object{{"input", text(input)}, {"before", before}, {"after", after}});
  return json::Object{{"changes", std::move(changes)},
                      {"seconds", compilation.seconds},
                      {"error", text(compilation.error)}};
}

template <typename Counts>
json::Value describeCounts(const Counts& counts) {
  json::Object object;
  for (const auto& [name, count] : counts) object[json::fixUTF8(name)] = count;
  return object;
}

json::Value describe(const std::set<std::string>& texts) {
  json::Array array;
  for (const std::string& item : texts) array.push_back(text(item));
  return array;
}

}  // namespace

void ClusterRecord::setOps(OpCounts ops) {
  const std::lock_guard lock(mutex_);
  ops_ = std::move(ops);
}

void ClusterRecord::noteCompilation(CompilationRecord compilation) {
  const std::lock_guard lock(mutex_);
  compilations_.push_back(std::move(compilation));
}

void ClusterRecord::noteFallback(const std::string& reason) {
  const std::lock_guard lock(mutex_);
  ++fallbacks_[reason];
}

Ledger& Ledger::instance() {
  // Never destroyed, since TensorFlow's threads may outlive `main`.
  static auto* ledger = new Ledger;
  return *ledger;
}

ClusterRecord& Ledger::cluster(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto [entry, isNew] = clusters_.try_emplace(name);
  if (isNew) clustersInOrder_.push_back(&*entry);
  return entry->second;
}

void Ledger::noteLeft(const LeftNode& node) {
  const std::lock_guard lock(mutex_);
  if (leftCount_ >= kMostLeftNodes) {
    const auto sameOp = left_.lower_bound({node.op, ""});
    if (sameOp != left_.end() && sameOp->first.first == node.op) return;
  }
  leftCount_ += left_[{node.op, node.reason}].insert(node.name).second;
}

void Ledger::noteProblem(const std::string& problem) {
  const std::lock_guard lock(mutex_);
  if (problems_.size() < kMostProblems) problems_.insert(problem);
}

std::string Ledger::toJson() const {
  const std::lock_guard lock(mutex_);
  json::Array clusters, left;
  for (const auto* entry : clustersInOrder_) {
    const auto& [name, record] = *entry;
    const std::lock_guard recordLock(record.mutex_);
    json::Array compilations;
    for (const CompilationRecord& compilation : record.compilations_)
      compilations.push_back(describe(compilation));
    clusters.push_back(json::Object{{"name", text(name)},
                                    {"ops", describeCounts(record.ops_)},
                                    {"launches", record.launches_.load()},
                                    {"compilations", std::move(compilations)},
                                    {"fallbacks", describeCounts(record.fallbacks_)}});
  }
  for (const auto& [kind, names] : left_) {
    left.push_back(json::Object{
        {"op", text(kind.first)}, {"reason", text(kind.second)}, {"nodes", describe(names)}});
  }
  std::string result;
  llvm::raw_string_ostream(result) << json::Value(json::Object{{"clusters", std::move(clusters)},
                                                               {"left", std::move(left)},
                                                               {"problems", describe(problems_)}});
  return result;
}

}  // namespace meshwright::tf
