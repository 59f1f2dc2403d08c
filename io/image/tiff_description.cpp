#include "io/image/tiff_description.hpp"

#include <cmath>

#include "io/words.hpp"

namespace fieldgrad {
namespace {

bool from_imagej(std::string_view description) {
  return description.starts_with("ImageJ=") || description.starts_with("SCIFIO=");
}

std::optional<std::string_view> imagej_value(std::string_view description, std::string_view key) {
  return text_after(description, fmt::format("\n{}=", key), "\r\n");
}

Index count_or_one(std::optional<std::string_view> text) {
  return parse_number<Index>(text.value_or("")).value_or(1);
}

void expect_only_slices(const std::filesystem::path& path, Index channels, Index frames) {
  if (channels <= 1 && frames <= 1) return;
  refuse_file(path,
              "is a hyperstack of {} {}; save only one, or if they are really slices say so (in "
              "ImageJ: Image > Properties; in tifffile: metadata={{'axes': 'ZYX'}})",
              channels > 1 ? channels : frames, channels > 1 ? "channels" : "time frames");
}

// tifffile writes the shape of its array as JSON.
Index slices_in_shape(const std::filesystem::path& path, std::string_view description,
                      const PixelLayout& layout) {
  const Shape shape =
      parse_numbers<Index>(text_after(description, "\"shape\": [", "]").value_or(""), ", ")
          .value_or(Shape{});
  const auto beyond_one = [](Index extent) { return extent > 1; };
  const Shape page{layout.height, layout.width, layout.channels};
  const auto stacked =
      std::ranges::count_if(shape, beyond_one) - std::ranges::count_if(page, beyond_one);
  if (stacked > 1) {
    refuse_file(path, "holds an array of shape {}; save one volume of shape (z, y, x)",
                describe_shape(shape));
  }
  return stacked == 1 ? *std::ranges::find_if(shape, beyond_one) : 1;
}

// NaN if the unit is not known.
double metres_in(std::string_view unit) {
  if (unit == "nm") return 1e-9;
  if (unit == "um" || unit == "µm" || unit == "\\u00B5m" || unit.starts_with("micro")) return 1e-6;
  if (unit == "mm") return 1e-3;
  if (unit == "cm") return 1e-2;
  return unit == "m" ? 1 : NAN;
}

}  // namespace

Index stated_slices(const std::filesystem::path& path, std::string_view description,
                    const PixelLayout& layout) {
  if (from_imagej(description)) {
    const auto count = [&](auto key) { return count_or_one(imagej_value(description, key)); };
    expect_only_slices(path, count("channels"), count("frames"));
    return std::max(count("images"), count("slices"));
  }
  if (text_after(description, "<OME")) {
    const auto count = [&](auto key) { return count_or_one(text_after(description, key, "\"")); };
    expect_only_slices(path, count(" SizeC=\"") / layout.channels, count(" SizeT=\""));
    // Slices that name their files may be spread over several.
    return text_after(description, " FileName=") ? 1 : count(" SizeZ=\"");
  }
  return slices_in_shape(path, description, layout);
}

std::vector<double> stated_spacing(const std::filesystem::path& path, std::string_view description,
                                   std::array<float, 2> resolution, std::size_t dimension) {
  const std::string_view unit = trimmed(imagej_value(description, "unit").value_or(""));
  if (!from_imagej(description) || unit.empty() || unit.starts_with("pixel")) return {};

  // ImageJ leaves out a size of 1.
  const auto depth = parse_number<double>(imagej_value(description, "spacing").value_or("1"));
  std::vector<double> spacing{1, 1, std::abs(depth.value_or(NAN))};
  for (int axis = 0; axis < 2; ++axis) {
    if (resolution.at(axis) == 0) continue;
    // A resolution is good to about six digits. Cubic voxels should come out exactly cubic.
    const double size = 1.0 / resolution.at(axis);
    spacing[axis] = std::abs(size - spacing[2]) < 1e-5 * size
                        ? spacing[2]
                        : parse_number<double>(fmt::format("{:.6g}", size)).value_or(NAN);
  }
  spacing.resize(dimension);
  for (std::size_t axis = 0; axis < dimension; ++axis) {
    const std::string_view own =
        imagej_value(description, fmt::format("{}unit", "xyz"[axis])).value_or(unit);
    if (own != unit) spacing[axis] *= metres_in(own) / metres_in(unit);
    if (std::isfinite(spacing[axis]) && spacing[axis] > 0) continue;
    refuse_file(path,
                "states a voxel size along {} that is not a positive length in \"{}\"; correct it "
                "in ImageJ under Image > Properties",
                "xyz"[axis], unit);
  }
  return spacing;
}

}  // namespace fieldgrad
