#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace meshwright {

/// A list of numbers that tells in constant time which of two comes first. Ranks leave gaps, and an
/// insertion that finds too little room spreads out its neighbours.
class RankedList {
 public:
  /// An empty list, for the numbers below `capacity`.
  explicit RankedList(int capacity);

  /// The place before the first item.
  int head() const { return static_cast<int>(links_.size()) - 2; }
  int previous(int item) const { return links_[item].previous; }
  uint64_t rank(int item) const { return links_[item].rank; }

  void remove(int item);
  void insertAfter(int place, std::span<const int> items);

 private:
  struct Link {
    uint64_t rank = 0;
    int previous = 0, next = 0;
  };

  int tail() const { return head() + 1; }
  void join(int left, int right);

  std::vector<Link> links_;
};

}  // namespace meshwright
