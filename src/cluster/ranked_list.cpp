#include "cluster/ranked_list.h"

namespace meshwright {

RankedList::RankedList(int capacity) : links_(capacity + 2) {
  links_[tail()].rank = UINT64_MAX;
  join(head(), tail());
}

void RankedList::join(int left, int right) {
  links_[left].next = right;
  links_[right].previous = left;
}

void RankedList::remove(int item) { join(links_[item].previous, links_[item].next); }

void RankedList::insertAfter(int place, std::span<const int> items) {
  int left = place, right = links_[place].next;
  for (const int item : items) {
    join(place, item);
    place = item;
  }
  join(place, right);

  // Asking for gaps as wide as they are many makes the amortised cost logarithmic.
  uint64_t gaps = items.size() + 1;
  while (rank(right) - rank(left) < gaps * gaps) {
    gaps += (left != head()) + (right != tail());
    if (left != head()) left = links_[left].previous;
    if (right != tail()) right = links_[right].next;
  }
  const uint64_t step = (rank(right) - rank(left)) / gaps;
  for (int item = links_[left].next; item != right; item = links_[item].next) {
    links_[item].rank = rank(previous(item)) + step;
  }
}

}  // namespace meshwright
