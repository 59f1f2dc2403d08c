#pragma once

#include <string>
#include <vector>

#include "fieldgrad/io/picture.hpp"
#include "io/picture/axis.hpp"

namespace fieldgrad::picture {

/// Lines in their frame, still without a heading.
struct Chart {
  Canvas canvas;
  Axis across;
  Axis upward;
};

/// `x` and `y` must have one size.
Chart curve_chart(std::vector<double> x, std::vector<double> y, const std::string& x_label,
                  const std::string& y_label);

/// On linear axes, with a legend if there are several.
void draw_lines(const std::filesystem::path& path, const std::vector<Series>& series,
                const std::string& title, const std::string& x_label, const std::string& y_label);

}  // namespace fieldgrad::picture
