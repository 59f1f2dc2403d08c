#include "io/picture/surface.hpp"

#include "io/picture/triangle.hpp"

namespace fieldgrad::picture {
namespace {

constexpr Colour bare{205, 221, 238};

// In pixels: its height over its longest side.
double thickness_of(std::span<const Corner> corners) {
  double longest = 0;
  for (std::size_t n = 0; n < corners.size(); ++n) {
    const Point side = corners[n].point - corners[n == 0 ? corners.size() - 1 : n - 1].point;
    longest = std::max(longest, dot(side, side));
  }
  const double product =
      cross(corners[2].point - corners[0].point, corners.back().point - corners[1].point);
  return std::abs(product) / (corners.size() == 4 ? 2 : 1) / std::sqrt(longest);
}

}  // namespace

Surface::Surface(const Box& box, const ColourScale& scale)
    : box_{box.left - margin, box.top - margin, box.width + 2 * margin, box.height + 2 * margin},
      scale_(scale),
      stride_(fineness * box_.width),
      samples_(stride_ * fineness * box_.height) {}

void Surface::add(std::span<const Corner> corners, double light) {
  // Edges fade as the elements shrink from 10 pixels to 2, before they would drown the colours.
  const double thickness = thickness_of(corners);
  const double edge_ink =
      thickness > 2 ? std::min((thickness - 2) / 8, 1.0) * (scale_.empty() ? 0.8 : 0.5) : 0;
  // What a quadrilateral's bilinear values add to those on its two triangles.
  const bool quadrilateral = corners.size() == 4;
  const double twist =
      quadrilateral ? corners[0].value - corners[1].value + corners[2].value - corners[3].value : 0;
  const auto among_samples = [&](const Corner& corner) {
    return fineness * (corner.point - box_.at(0, 1));
  };

  // From a to c runs a quadrilateral's diagonal.
  for (std::size_t apex = 1; apex < corners.size(); apex += 2) {
    const Corner& a = corners[0];
    const Corner& b = corners[apex];
    const Corner& c = corners[2];
    std::array<double, 3> heights{};  // Of a, b and c over their opposite sides.
    if (edge_ink > 0) {
      const double area = std::abs(cross(b.point - a.point, c.point - a.point));
      heights = {area / length(c.point - b.point), area / length(c.point - a.point),
                 area / length(b.point - a.point)};
    }
    for_each_pixel(
        among_samples(a), among_samples(b), among_samples(c),
        [&](int x, int y, double toward_b, double toward_c) {
          const double toward_a = 1 - toward_b - toward_c;
          const auto here = [&](double Corner::* part) {
            return toward_a * a.*part + toward_b * b.*part + toward_c * c.*part;
          };
          Sample& sample = samples_[y * stride_ + x];
          if (here(&Corner::nearness) < sample.nearness) return;
          const double value = here(&Corner::value) - twist * toward_a * toward_c;
          const double to_edge =
              std::min({toward_a * heights[0], quadrilateral ? HUGE_VAL : toward_b * heights[1],
                        toward_c * heights[2]});
          const double cover = std::clamp(0.5 + fineness * (0.5 - to_edge), 0.0, 1.0);
          sample = {static_cast<float>(here(&Corner::nearness)),
                    mix(lit(scale_.empty() ? bare : scale_(value), light), ink, edge_ink * cover)};
        });
  }
}

void Surface::paint(Canvas& canvas) const {
  constexpr float step_in_depth = 0.03F;
  // The outermost pixels of the margin are left out, so that every sample has its neighbours.
  for (int y = 1; y < box_.height - 1; ++y) {
    for (int x = 1; x < box_.width - 1; ++x) {
      Colour& pixel = canvas.pixel(box_.left + x, box_.top + y);
      std::array<int, 3> sum{};
      for (int n = 0; n < fineness * fineness; ++n) {
        const Sample* sample =
            &samples_[(fineness * y + n / fineness) * stride_ + fineness * x + n % fineness];
        const float nearest =
            std::max({sample[-2].nearness, sample[2].nearness, sample[-2 * stride_].nearness,
                      sample[2 * stride_].nearness});
        const Colour own = std::isfinite(sample->nearness) ? sample->colour : pixel;
        const Colour colour = nearest > sample->nearness + step_in_depth ? mix(own, ink, 0.7) : own;
        sum = {sum[0] + colour.red, sum[1] + colour.green, sum[2] + colour.blue};
      }
      const auto mean = [&](int channel) {
        return static_cast<std::uint8_t>(sum[channel] / (fineness * fineness));
      };
      pixel = {mean(0), mean(1), mean(2)};
    }
  }
}

}  // namespace fieldgrad::picture
