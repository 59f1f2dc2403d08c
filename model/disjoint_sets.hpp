#pragma once

#include <numeric>
#include <vector>

#include "fieldgrad/kernels/memory.hpp"

namespace fieldgrad {

/// Union-find. Threads may work at once on ranges of items that have not been joined.
class DisjointSets {
 public:
  explicit DisjointSets(Index count) : parent_(count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  /// The lowest item of the set.
  int find(int item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  void join(int a, int b) {
    a = find(a);
    b = find(b);
    parent_[a < b ? b : a] = a < b ? a : b;
  }

  /// Numbers the sets from zero in the order of their lowest items, and gives each item's number.
  std::vector<int> numbered(int& count) && {
    count = 0;
    for (int item = 0; item < std::ssize(parent_); ++item) {
      parent_[item] = parent_[item] == item ? count++ : parent_[parent_[item]];
    }
    return std::move(parent_);
  }

 private:
  std::vector<int> parent_;
};

}  // namespace fieldgrad
