#include "tensorflow/plugin/specialization_cache.h"

#include <algorithm>

#include "support/catch_all.h"

namespace meshwright::tf {

Result<std::shared_ptr<SpecializationCache::Entry>> SpecializationCache::findOrAdmit(
    std::string_view key) {
  constexpr size_t kMostSeen = 1024;
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const auto& entry) { return entry->key == key; });
  if (found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    ++uses_;
    return entries_.front();
  }

  hasGivenUp_ |= compilations_ > kFreeCompilations && uses_ < kLeastUses * compilations_;
  if (hasGivenUp_) return Status(StatusCode::ResourceExhausted, "its inputs keep changing");
  if (const size_t hash = std::hash<std::string_view>()(key);
      compilations_ >= kEagerCompilations && !seen_.erase(hash)) {
    if (seen_.size() == kMostSeen) seen_.clear();
    seen_.insert(hash);
    return Status(StatusCode::Unavailable, "such inputs had not come before");
  }

  ++compilations_;
  ++uses_;
  if (entries_.size() == capacity_) entries_.pop_back();
  entries_.push_front(std::make_shared<Entry>());
  entries_.front()->key = key;
  return entries_.front();
}

Result<std::shared_ptr<const Specialization>> SpecializationCache::get(std::string_view key,
                                                                       Compile compile) {
  const Result<std::shared_ptr<Entry>> found = findOrAdmit(key);
  if (!found.ok()) return found.status();
  Entry& entry = **found;
  std::call_once(entry.once, [&] {
    const Status thrown = catchAll([&] {
      entry.outcome = compile();
      return Status();
    });
    if (!thrown.ok()) entry.outcome = thrown;
  });
  if (!entry.outcome->ok()) return entry.outcome->status();
  return std::shared_ptr<const Specialization>(*found, &**entry.outcome);
}

}  // namespace meshwright::tf
