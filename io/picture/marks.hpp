// The signs for sources and receivers.
#pragma once

#include <span>

#include "io/picture/canvas.hpp"

namespace fieldgrad::picture {

inline constexpr Colour source_fill{255, 200, 0};
inline constexpr Colour receiver_fill{235, 255, 240};

/// Triangles for the receivers, and over them stars for the sources. A crowd gets smaller signs.
void draw_marks(Canvas& canvas, std::span<const Point> sources, std::span<const Point> receivers);

}  // namespace fieldgrad::picture
