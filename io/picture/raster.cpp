#include "io/picture/raster.hpp"

#include "kernels/text.hpp"

namespace fieldgrad::picture {
namespace {

double reduced(const double* values, Index stride, Index count, bool peaks) {
  double sum = 0;
  double peak = 0;
  double known = 0;
  for (Index n = 0; n < count; ++n) {
    const double value = values[n * stride];
    if (!std::isfinite(value)) continue;
    sum += value;
    known += 1;
    if (std::abs(value) > std::abs(peak)) peak = value;
  }
  if (known == 0) return NAN;
  return peaks ? peak : sum / known;
}

double interpolated(const double* values, Index stride, Index count, double position) {
  const auto before = static_cast<Index>(position);
  const double share = position - static_cast<double>(before);
  const double low = values[before * stride];
  const double high = values[std::min(before + 1, count - 1) * stride];
  const double value = low + share * (high - low);
  if (std::isfinite(value)) return value;
  return share < 0.5 ? low : high;
}

}  // namespace

void resample(const double* values, Index stride, const Sampling& sampling,
              std::span<double> pixels) {
  const Index count = sampling.count;
  const Index size = std::ssize(pixels);
  for (Index pixel = 0; pixel < size; ++pixel) {
    const double fraction = (static_cast<double>(pixel) + 0.5) / static_cast<double>(size);
    if (count > size) {
      const Index first = pixel * count / size;
      pixels[pixel] = reduced(values + first * stride, stride, (pixel + 1) * count / size - first,
                              sampling.peaks);
    } else if (sampling.smooth && (2 * count <= size || !sampling.peaks)) {
      pixels[pixel] =
          interpolated(values, stride, count, fraction * static_cast<double>(count - 1));
    } else {
      // Also for peaks with under two pixels each, which interpolation would pass by.
      pixels[pixel] = values[static_cast<Index>(fraction * static_cast<double>(count)) * stride];
    }
  }
}

void paint(Canvas& canvas, const Box& box, const Raster& raster, const ColourScale& scale) {
  // First along the lines that are contiguous, then across them.
  const Sampling& inner = raster.by_columns ? raster.down : raster.across;
  const Sampling& outer = raster.by_columns ? raster.across : raster.down;
  const int length = raster.by_columns ? box.height : box.width;
  std::vector<double> lines(outer.count * length);
#pragma omp parallel for if (raster.values.size() > 1 << 18)
  for (Index line = 0; line < outer.count; ++line) {
    resample(&raster.values[line * inner.count], 1, inner,
             std::span(lines).subspan(line * length, length));
  }
  std::vector<double> pixels(raster.by_columns ? box.width : box.height);
  for (int along = 0; along < length; ++along) {
    resample(&lines[along], length, outer, pixels);
    for (int n = 0; n < std::ssize(pixels); ++n) {
      const auto [x, y] = raster.by_columns ? std::pair(n, along) : std::pair(along, n);
      canvas.pixel(box.left + x, box.top + y) =
          std::isfinite(pixels[n]) ? scale(pixels[n]) : missing_ink;
    }
  }
}

std::vector<double> as_doubles(const NdArray& values) {
  return values.visit(
      [](auto entries) { return std::vector<double>(entries.begin(), entries.end()); });
}

std::string with_gaps(const std::string& summary, std::span<const double> values) {
  const auto gaps = std::ranges::count_if(values, [](double v) { return !std::isfinite(v); });
  if (gaps == std::ssize(values)) return "no finite values";
  return gaps == 0 ? summary : fmt::format("{}   ({} not finite)", summary, with_commas(gaps));
}

}  // namespace fieldgrad::picture
