#include "hidenn/separated/search.hpp"

#include <algorithm>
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
    all.greatest = std::max(all.greatest, own.greatest);
    all.undecided = all.undecided || own.undecided;
    for (std::size_t d = 0; d < all.along.size(); ++d)
      all.along[d] = std::max(all.along[d], own.along[d]);
  }
  return {box, all, depth};
}

}  // namespace

Search search(const std::vector<const Quantity*>& quantities) {
  Box whole;
  whole.fill(1);
  std::vector<Candidate> heap{examine(quantities, whole, 0)};
  while (heap.size() < most_boxes && heap.front().spread.greatest > 0) {
    std::ranges::pop_heap(heap, {}, &Candidate::urgency);
    const Candidate parent = heap.back();
    heap.pop_back();
    const auto& along = parent.spread.along;
    const auto axis = std::ranges::max_element(along) - along.begin();
    for (int upper = 0; upper < 2; ++upper) {
      Box half = parent.box;
      half[axis] = 2 * half[axis] + upper;
      heap.push_back(examine(quantities, half, parent.depth + 1));
      std::ranges::push_heap(heap, {}, &Candidate::urgency);
    }
  }
  Search found{std::vector<Box>(heap.size()), heap.front().spread};
  std::ranges::transform(heap, found.boxes.begin(), &Candidate::box);
  return found;
}

}  // namespace fieldgrad::separated
