#pragma once

#include <Eigen/Geometry>
#include <bit>
#include <vector>

#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {

/// Finds which of many boxes hold a point, or meet. It is quick if runs of the boxes are compact.
template <int D>
class BoxTree {
 public:
  using Box = Eigen::AlignedBox<double, D>;

  explicit BoxTree(std::vector<Box> boxes = {}) {
    levels_.push_back(std::move(boxes));
    while (levels_.back().size() > 1) {
      std::vector<Box>& below = levels_.back();
      if (below.size() % 2 == 1) below.emplace_back();  // An empty one, which meets none.
      std::vector<Box> above(below.size() / 2);
      for (std::size_t n = 0; n < below.size(); ++n) above[n / 2].extend(below[n]);
      levels_.push_back(std::move(above));
    }
  }

  /// Tries test(box) in order on those that hold the point, until it is true.
  template <class Test>
  bool any_holding(const Eigen::Vector<double, D>& point, const Test& test) const {
    return any_holding(levels_.size() - 1, 0, point, test);
  }

  /// Whether test(one, other) is true of two that meet. It is called on several threads.
  template <class Test>
  bool any_meeting(const Device& host, const Test& test) const {
    std::atomic<bool> found = false;
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      // A pair is sought below the two boxes where its branches join.
      cpu::in_blocks(cpu::backend_of(host), std::ssize(levels_[level]) / 2,
                     std::max<Index>(1, leaves_per_block >> level), [&](Index first, Index last) {
                       for (Index n = first; n < last && !found; ++n) {
                         if (meet(levels_[level][2 * n], levels_[level][2 * n + 1]) &&
                             any_meeting(level, 2 * n, 2 * n + 1, test))
                           found = true;
                       }
                     });
    }
    return found;
  }

 private:
  static constexpr Index leaves_per_block = 1024;

  template <class Test>
  bool any_holding(std::size_t level, Index box, const Eigen::Vector<double, D>& point,
                   const Test& test) const {
    if (box >= std::ssize(levels_[level]) || !levels_[level][box].contains(point)) return false;
    if (level == 0) return test(box);
    return any_holding(level - 1, 2 * box, point, test) ||
           any_holding(level - 1, 2 * box + 1, point, test);
  }

  // Without branches, which would be mispredicted.
  static bool meet(const Box& a, const Box& b) {
    return (a.min().cwiseMax(b.min()) - a.max().cwiseMin(b.max())).maxCoeff() <= 0;
  }

  // Below two boxes that meet.
  template <class Test>
  bool any_meeting(std::size_t level, Index first, Index second, const Test& test) const {
    if (level == 0) return test(first, second);
    const std::vector<Box>& boxes = levels_[level - 1];
    unsigned pairs = 0;
    for (unsigned n = 0; n < 4; ++n)
      pairs |= static_cast<unsigned>(meet(boxes[2 * first + n / 2], boxes[2 * second + n % 2]))
               << n;
    for (; pairs != 0; pairs &= pairs - 1) {
      const int n = std::countr_zero(pairs);
      if (any_meeting(level - 1, 2 * first + n / 2, 2 * second + n % 2, test)) return true;
    }
    return false;
  }

  // Level 0 has the given boxes, and each further level one for two of the last.
  std::vector<std::vector<Box>> levels_;
};

}  // namespace fieldgrad
