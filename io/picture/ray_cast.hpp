#pragma once

#include "io/picture/colour_scale.hpp"
#include "io/picture/voxel_field.hpp"

namespace fieldgrad::picture {

/// Paints each pixel of `box` with the first solid cell behind it. The field fills the box from
/// zero to `lengths` in the camera's space. The camera must not look along any face of it.
void cast_rays(Canvas& canvas, const Box& box, const Camera& camera, const VoxelField& field,
               const Vector& lengths, const ColourScale& scale);

}  // namespace fieldgrad::picture
