#include "io/picture/canvas.hpp"

#include <zlib.h>

#include <algorithm>

#include "io/file.hpp"
#include "io/png_errors.hpp"

namespace fieldgrad::picture {

Canvas::Canvas(int height) : height_(height), pixels_(width * height, paper) {}

void Canvas::blend(int x, int y, Colour colour, double coverage) {
  if (coverage <= 0 || x < 0 || x >= width || y < 0 || y >= height_) return;
  pixel(x, y) = mix(pixel(x, y), colour, std::min(coverage, 1.0));
}

void Canvas::hairline(Point from, Point to, Colour colour) {
  const auto centred = [](Point p) { return Point{std::floor(p.x) + 0.5, std::floor(p.y) + 0.5}; };
  const bool square = std::abs(from.x - to.x) < 1e-6 || std::abs(from.y - to.y) < 1e-6;
  line(square ? centred(from) : from, square ? centred(to) : to, colour, 1);
}

void Canvas::line(Point from, Point to, Colour colour, double thickness) {
  const double reach = thickness / 2 + 0.5;
  const Point along = to - from;
  const double squared_length = std::max(dot(along, along), 1e-12);
  const auto on_line = [&](double t) { return from + std::clamp(t, 0.0, 1.0) * along; };
  const int bottom = static_cast<int>(std::max(from.y, to.y) + reach);
  for (int y = static_cast<int>(std::min(from.y, to.y) - reach); y <= bottom; ++y) {
    // Only the part of the line that comes within reach of this row can colour it.
    const double rise = y + 0.5 - from.y;
    const double one = along.y == 0 ? from.x : on_line((rise - reach) / along.y).x;
    const double other = along.y == 0 ? to.x : on_line((rise + reach) / along.y).x;
    const int right = static_cast<int>(std::max(one, other) + reach);
    for (int x = static_cast<int>(std::min(one, other) - reach); x <= right; ++x) {
      const Point centre{x + 0.5, y + 0.5};
      const Point nearest = on_line(dot(centre - from, along) / squared_length);
      blend(x, y, colour, reach - length(centre - nearest));
    }
  }
}

void Canvas::outline(const Box& box, Colour colour) {
  for (const double side : {0, 1}) {
    hairline(box.at(0, side), box.at(1, side), colour);
    hairline(box.at(side, 0), box.at(side, 1), colour);
  }
}

void Canvas::write_png(const std::filesystem::path& path) const {
  static_assert(sizeof(Colour) == 3);
  std::string encoded;
  std::string reason = "out of memory";
  png_structp png =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, &reason, keep_png_error, ignore_png_warning);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep bytes, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(bytes, bytes + count);
  };
  const auto encode = [&] {
    png_set_write_fn(png, &encoded, append, [](png_structp) {});
    png_set_IHDR(png, info, width, height_, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // Differences from the row above are mostly runs of zeros, which need no search for matches.
    png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (int y = 0; y < height_; ++y) {
      png_write_row(png, reinterpret_cast<png_const_bytep>(&pixels_[y * width]));
    }
    png_write_end(png, nullptr);
  };
  const bool succeeded = info != nullptr && png_succeeds(png, encode);
  png_destroy_write_struct(&png, &info);
  if (!succeeded)
    throw ResourceError(fmt::format("{} cannot be encoded: {}", path.string(), reason));

  OutputFile file(path);
  file.write(encoded);
  file.close();
}

}  // namespace fieldgrad::picture
