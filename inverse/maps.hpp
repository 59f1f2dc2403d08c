// What a fit found, in the problem's own terms.
#pragma once

#include "inverse/campaign.hpp"

namespace fieldgrad {

/// See Identified::maps. With `gradients`, the fit's values are those.
std::map<std::string, NdArray> maps_of(Campaign& campaign, const Fitted& fitted, bool gradients);

/// See Identified::materials. An unknown field's value is left out.
std::vector<Material> materials_of(Problem problem, const Campaign& campaign,
                                   const FitResult& result);

}  // namespace fieldgrad
