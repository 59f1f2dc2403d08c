// Finding colours in a picture that a test has drawn.
#pragma once

#include <png.h>

#include "io/picture/canvas.hpp"
#include "io/picture/ticks.hpp"
#include "tests/io/sample_files.hpp"

namespace fieldgrad::picture {

inline bool same(Colour a, Colour b) {
  return a.red == b.red && a.green == b.green && a.blue == b.blue;
}

// Where one colour lies in a picture, to the left of the colour bar.
struct Patch {
  int pixels = 0;
  Range x{HUGE_VAL, -HUGE_VAL};
  Range y{HUGE_VAL, -HUGE_VAL};
};

class PictureFile : public testing::Test {
 protected:
  Patch find(const std::function<bool(Colour)>& wanted, int right = 845) const {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    EXPECT_TRUE(png_image_begin_read_from_file(&image, path.c_str()));
    std::vector<Colour> pixels(image.width * image.height);
    EXPECT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
    Patch patch;
    for (int y = 0; y < static_cast<int>(image.height); ++y) {
      for (int x = 0; x < right; ++x) {
        if (!wanted(pixels[y * image.width + x])) continue;
        ++patch.pixels;
        patch.x = {std::min<double>(patch.x.low, x), std::max<double>(patch.x.high, x)};
        patch.y = {std::min<double>(patch.y.low, y), std::max<double>(patch.y.high, y)};
      }
    }
    return patch;
  }

  Patch find(Colour colour, int right = 845) const {
    return find([colour](Colour pixel) { return same(pixel, colour); }, right);
  }

  Patch find_coloured() const {
    return find([](Colour c) { return std::abs(c.red - c.blue) > 25; });
  }

  ScratchFolder folder;
  std::filesystem::path path = folder / "picture.png";
};

}  // namespace fieldgrad::picture
