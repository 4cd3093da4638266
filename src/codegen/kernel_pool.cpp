#include "codegen/kernel_pool.h"

#include <map>

#include "runtime/fork.h"

namespace meshwright {
namespace {

struct Pool {
  struct Entry {
    void* function;
    Tiling tiling;
    std::weak_ptr<const void> code;
  };

  ForkSafeMutex mutex;
  std::map<KernelKey, Entry> entries;
  /// Dead entries are dropped whenever the pool has doubled.
  size_t nextSweep = 0;
};

/// Never destroyed, since compilations may outlast `main`.
Pool& pool() {
  static auto* const kPool = new Pool;
  return *kPool;
}

}  // namespace

std::optional<PooledKernel> borrowKernel(const KernelKey& key) {
  const std::scoped_lock lock(pool().mutex);
  const auto found = pool().entries.find(key);
  if (found == pool().entries.end()) return std::nullopt;
  const auto& [function, tiling, code] = found->second;
  std::shared_ptr<const void> owner = code.lock();
  if (!owner) return std::nullopt;
  return PooledKernel{function, tiling, std::move(owner)};
}

void lendKernel(const KernelKey& key, const PooledKernel& kernel) {
  auto& [mutex, entries, nextSweep] = pool();
  const std::scoped_lock lock(mutex);
  entries.insert_or_assign(key, Pool::Entry{kernel.function, kernel.tiling, kernel.code});
  if (entries.size() < nextSweep) return;
  std::erase_if(entries, [](const auto& entry) { return entry.second.code.expired(); });
  nextSweep = 2 * entries.size();
}

}  // namespace meshwright
