#include "io/image/channels.hpp"

#include <fmt/ranges.h>

#include "io/file.hpp"

namespace fieldgrad {

NdArray grey_of(const std::filesystem::path& path, const NdArray& pixels, int colours) {
  const Index width = pixels.shape()[1];
  const Index channels = pixels.shape()[2];
  if (channels == 1) return pixels.reshaped({pixels.shape()[0], width});

  pixels.visit([&](auto entries) {
    for (Index n = 0; n < pixels.size() / channels; ++n) {
      const auto pixel = entries.subspan(n * channels, channels);
      for (Index c = 1; c < channels; ++c) {
        if (pixel[c] == (c < colours ? pixel[0] : entries[c])) continue;
        refuse_file(path, "{}: the pixel at x = {}, y = {} is ({}); {}",
                    c < colours ? "is in colour" : "has varying transparency or a second channel",
                    n % width, n / width, fmt::join(pixel, ", "), colour_advice);
      }
    }
  });
  return pixels.component(0);
}

}  // namespace fieldgrad
