#include "cluster/clustering.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include "cluster/contracting_dag.h"

namespace meshwright {

template <typename Dag>
BasicClustering<Dag>::BasicClustering(Dag graph, ClusterPolicy& policy, Fuel& fuel)
    : graph_(std::move(graph)), policy_(policy), fuel_(fuel) {
  for (int node = 0; node < graph_.size(); ++node) {
    clusters_.push_back(node);
    members_.push_back({node});
  }
}

template <typename Dag>
bool BasicClustering<Dag>::merge(int first, int second) {
  int survivor = clusterOf(first), absorbed = clusterOf(second);
  if (survivor == absorbed) return true;
  auto refuse = [&](llvm::StringRef reason) {
    refusals_.push_back({first, second, reason});
    return false;
  };
  if (auto objection = policy_.objection(survivor, absorbed)) return refuse(*objection);
  if (!fuel_.remains()) return refuse("out of fuel");

  // Renaming the smaller cluster keeps the total work at n log n.
  if (members_[survivor].size() < members_[absorbed].size()) std::swap(survivor, absorbed);
  switch (graph_.contract(survivor, absorbed)) {
    case Dag::Outcome::Cycle:
      return refuse(kCycleRefusal);
    case Dag::Outcome::TooFar:
      return refuse("too much lies between them");
    case Dag::Outcome::Done:
      break;
  }
  fuel_.spend();
  for (int node : members_[absorbed]) clusters_[node] = survivor;
  members_[survivor].append(std::exchange(members_[absorbed], {}));
  policy_.merged(survivor, absorbed);
  return true;
}

template <typename Dag>
llvm::SmallVector<int> BasicClustering<Dag>::members(int cluster) const {
  llvm::SmallVector<int> members(llvm::ArrayRef<int>{members_[cluster]});
  llvm::sort(members);
  return members;
}

template <typename Dag>
auto BasicClustering<Dag>::refusals() const -> std::vector<Refusal> {
  std::vector<Refusal> standing = refusals_;
  std::erase_if(standing, [&](const Refusal& refusal) {
    return clusterOf(refusal.first) == clusterOf(refusal.second);
  });
  return standing;
}

template class BasicClustering<OrderedDag>;
template class BasicClustering<ContractingDag>;

}  // namespace meshwright
