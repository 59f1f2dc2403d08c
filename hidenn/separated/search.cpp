#include "hidenn/separated/search.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace fieldgrad::separated {
namespace {

constexpr std::size_t most_boxes = 20'000;

struct Candidate {
  Box box;
  Spread spread;
  int depth;

  auto urgency() const { return std::tuple(spread.undecided, spread.greatest, -depth); }
};

Candidate examine(const std::vector<const Quantity*>& quantities, const Box& box, int depth) {
  Spread all;
  for (const Quantity* quantity : quantities) {
    const Spread own = quantity->spread(box);
    all = {std::max(all.greatest, own.greatest), all.total + own.total,
           all.undecided || own.undecided};
  }
  return {box, all, depth};
}

}  // namespace

Search search(const std::vector<const Quantity*>& quantities, const std::vector<Index>& extents) {
  Box whole;
  whole.fill(1);
  std::vector<Candidate> heap{examine(quantities, whole, 0)};
  while (heap.size() < most_boxes && heap.front().spread.greatest > 0) {
    std::ranges::pop_heap(heap, {}, &Candidate::urgency);
    Candidate parent = heap.back();
    heap.pop_back();
    // The cut that leaves least spread, and among equals that of the longest side.
    std::vector<Candidate> best;
    std::pair<double, int> least{HUGE_VAL, 0};
    for (std::size_t d = 0; d < extents.size(); ++d) {
      const auto [first, end] = ends_of(parent.box.at(d), extents[d]);
      if (end - first < 2) continue;
      std::vector<Candidate> halves;
      for (int upper = 0; upper < 2; ++upper) {
        Box half = parent.box;
        half.at(d) = 2 * half.at(d) + upper;
        halves.push_back(examine(quantities, half, parent.depth + 1));
      }
      const std::pair left{halves[0].spread.total + halves[1].spread.total, first - end};
      if (best.empty() || left < least) std::tie(least, best) = std::pair(left, halves);
    }
    if (best.empty()) best.push_back({parent.box, {}, parent.depth});
    for (const Candidate& half : best) {
      heap.push_back(half);
      std::ranges::push_heap(heap, {}, &Candidate::urgency);
    }
  }
  Search found{std::vector<Box>(heap.size()), heap.front().spread};
  std::ranges::transform(heap, found.boxes.begin(), &Candidate::box);
  return found;
}

}  // namespace fieldgrad::separated
