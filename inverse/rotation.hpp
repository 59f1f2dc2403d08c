#pragma once

#include "fieldgrad/model/points.hpp"

namespace fieldgrad {

/// A linear model takes a rotation by t for a strain of t^2 / 2. Where displacements are mostly a
/// rotation and that would show, this turns the deformed points back exactly, and adds a note.
void take_out_rotation(Points& points);

}  // namespace fieldgrad
