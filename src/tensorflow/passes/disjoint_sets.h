#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace meshwright::tf {

/// Each set goes by its least member.
class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  int find(int member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void unite(int first, int second) {
    first = find(first);
    second = find(second);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<int> parents_;
};

}  // namespace meshwright::tf
