#include "io/picture/lettering.hpp"

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

#include <algorithm>
#include <bit>

// The font is part of the program, so that pictures do not depend on what is installed.
asm(".pushsection .rodata\n"
    ".globl fieldgrad_font\n"
    ".hidden fieldgrad_font\n"
    "fieldgrad_font: .incbin \"" FIELDGRAD_FONT
    "\"\n"
    ".popsection\n");
extern "C" [[gnu::visibility("hidden")]] const unsigned char fieldgrad_font[];

namespace fieldgrad::picture {
namespace {

constexpr double capital_height = 0.73;  // In ems.

const stbtt_fontinfo* font() {
  static const stbtt_fontinfo loaded = [] {
    stbtt_fontinfo info{};
    stbtt_InitFont(&info, fieldgrad_font, 0);
    return info;
  }();
  return &loaded;
}

// Takes one UTF-8 character off the front.
int take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  int code = lead & 0x7F >> std::countl_one(lead);
  for (text.remove_prefix(1); !text.empty() && (text[0] & 0xC0) == 0x80; text.remove_prefix(1)) {
    code = (code & 0x7FFF) << 6 | (text[0] & 0x3F);
  }
  return code;
}

struct TextLine {
  std::vector<std::pair<int, int>> glyphs;  // Each with its position, in font units.
  float scale = 0;                          // Pixels per font unit.
  Point extent;                             // Before turning.
};

TextLine set_line(std::string_view text, const Lettering& style) {
  TextLine line;
  int pen = 0;
  while (!text.empty()) {
    const int glyph = stbtt_FindGlyphIndex(font(), std::max<int>(take_character(text), ' '));
    line.glyphs.emplace_back(glyph, pen);
    int advance = 0;
    stbtt_GetGlyphHMetrics(font(), glyph, &advance, nullptr);
    pen += advance;
  }
  const double em_per_unit = stbtt_ScaleForMappingEmToPixels(font(), 1);
  const double size = std::min(style.size, style.room / (std::max(pen, 1) * em_per_unit));
  line.scale = static_cast<float>(size * em_per_unit);
  line.extent = {pen * size * em_per_unit, capital_height * size};
  return line;
}

}  // namespace

Point text_extent(std::string_view text, const Lettering& style) {
  const Point extent = set_line(text, style).extent;
  return style.turned ? Point{extent.y, extent.x} : extent;
}

void draw_text(Canvas& canvas, Point centre, std::string_view text, const Lettering& style) {
  const TextLine line = set_line(text, style);
  // u runs along the text and v down across it. The baseline lies between two rows of pixels.
  const double start = (style.turned ? -centre.y : centre.x) - line.extent.x / 2;
  const auto baseline =
      static_cast<int>(std::lround((style.turned ? centre.x : centre.y) + line.extent.y / 2));
  for (const auto& [glyph, position] : line.glyphs) {
    const double pen = start + position * static_cast<double>(line.scale);
    Box box;
    unsigned char* const coverage = stbtt_GetGlyphBitmapSubpixel(
        font(), line.scale, line.scale, static_cast<float>(pen - std::floor(pen)), 0, glyph,
        &box.width, &box.height, &box.left, &box.top);
    for (int n = 0; coverage != nullptr && n < box.width * box.height; ++n) {
      const int u = static_cast<int>(std::floor(pen)) + box.left + n % box.width;
      const int v = baseline + box.top + n / box.width;
      canvas.blend(style.turned ? v : u, style.turned ? -1 - u : v, style.colour,
                   coverage[n] / 255.0);
    }
    stbtt_FreeBitmap(coverage, nullptr);
  }
}

Point centre_beside(Point anchor, Point side, std::string_view text, const Lettering& style) {
  const Point extent = text_extent(text, style);
  const Point corner = (1 / std::max(std::abs(side.x), std::abs(side.y))) * side;
  return anchor + Point{corner.x * extent.x / 2, corner.y * extent.y / 2};
}

void draw_heading(Canvas& canvas, std::string_view title, std::string_view note) {
  draw_text(canvas, {Canvas::width / 2.0, 32}, title, {.size = 22});
  draw_text(canvas, {Canvas::width / 2.0, 60}, note, {.colour = soft_ink});
}

}  // namespace fieldgrad::picture
