#pragma once

#include <string_view>

#include "io/picture/canvas.hpp"

namespace fieldgrad::picture {

struct Lettering {
  /// Pixels per em.
  double size = 14;
  Colour colour = ink;
  /// Reading upward.
  bool turned = false;
  /// Longer text is set smaller to fit in this many pixels.
  double room = Canvas::width - 40;
};

/// The width and height that `text` takes on the canvas.
Point text_extent(std::string_view text, const Lettering& style = {});

void draw_text(Canvas& canvas, Point centre, std::string_view text, const Lettering& style = {});

/// The centre for `text` that makes it just touch `anchor` from the unit direction `side`.
Point centre_beside(Point anchor, Point side, std::string_view text, const Lettering& style = {});

/// Between the parts of a heading's note.
inline constexpr const char* note_gap = "     ·     ";

/// The title and a quieter line below it, at the top of the canvas.
void draw_heading(Canvas& canvas, std::string_view title, std::string_view note);

}  // namespace fieldgrad::picture
