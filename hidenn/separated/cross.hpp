// Cross approximation: a function is rebuilt from the fibres through the points where it is worst.
#pragma once

#include <optional>

#include "hidenn/separated/sampling.hpp"

namespace fieldgrad::separated {

/// Calls `visit` with every place, the first axis fastest.
template <class Visit>
void each_place(const std::vector<Index>& extents, const Visit& visit) {
  Place place{};
  for (std::size_t d = 0; d < extents.size();) {
    visit(place);
    for (d = 0; d < extents.size() && ++place[d] == extents[d]; ++d) place[d] = 0;
  }
}

double count_places(const std::vector<Index>& extents);

/// From all of its values. Each step leaves no more than `threshold`. Both are empty if that takes
/// too many terms.
std::optional<Sum> cross(const Function& function, const std::vector<Index>& extents,
                         double threshold, Index most_terms);
/// From few of them: each axis gets the fibres that interpolate it at the samples.
std::optional<Sum> cross(const Function& function, const std::vector<Index>& extents,
                         const std::vector<Place>& samples, double threshold, Index most_terms);

}  // namespace fieldgrad::separated
