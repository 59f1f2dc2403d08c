#include "io/image/channels.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "io/file.hpp"

namespace fieldgrad {

NdArray grey_of(const std::filesystem::path& path, const NdArray& pixels, bool rgb,
                Colours colours) {
  const Index width = pixels.shape()[1];
  const Index channels = pixels.shape()[2];
  if (channels == 1) return pixels.reshaped({pixels.shape()[0], width});

  const Index visible = rgb ? 3 : 1;
  NdArray grey = pixels.component(0);
  pixels.visit([&]<class T>(std::span<T> entries) {
    for (Index n = 0; n < pixels.size() / channels; ++n) {
      const auto pixel = entries.subspan(n * channels, channels);
      for (Index c = 1; c < channels; ++c) {
        if (pixel[c] == (c < visible ? pixel[0] : entries[c])) continue;
        if (c < visible && colours == Colours::to_brightness) {
          const double luma = 0.299 * pixel[0] + 0.587 * pixel[1] + 0.114 * pixel[2];
          grey.values<T>()[n] = static_cast<T>(std::is_integral_v<T> ? std::round(luma) : luma);
          continue;
        }
        refuse_file(path, "{}: the pixel at x = {}, y = {} is ({}); {}{}",
                    c < visible ? "is in colour" : "has varying transparency or a second channel",
                    n % width, n / width, fmt::join(pixel, ", "),
                    c < visible ? "give thresholds on its brightness, or " : "", colour_advice);
      }
    }
  });
  return grey;
}

}  // namespace fieldgrad
