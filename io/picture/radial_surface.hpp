#pragma once

#include <functional>

#include "io/picture/camera.hpp"
#include "io/picture/colour_scale.hpp"

namespace fieldgrad::picture {

/// Draws the shaded surface r = radius(direction), with the three axes through its centre. The
/// radius must be finite and not negative. Returns the scale that colours it.
ColourScale draw_radial_surface(Canvas& canvas, const std::function<double(const Vector&)>& radius);

}  // namespace fieldgrad::picture
