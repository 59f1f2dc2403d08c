// A design as files.
#include <cmath>

#include "fieldgrad/design/optimize.hpp"
#include "fieldgrad/io/picture.hpp"
#include "fieldgrad/io/vti.hpp"

namespace fieldgrad {

void write_density(const std::filesystem::path& path, const Optimized& design) {
  VtiWriter file(path, design.grid, {{"density"}});
  file.write(design.density);
  file.close();
}

void draw_density(const std::filesystem::path& path, const Optimized& design,
                  const std::string& title) {
  const Grid& grid = design.grid;
  const std::span<double> density = design.density.values<double>();
  // An unfinished design may have no cell that is half full.
  if (grid.dimension() == 2 || std::ranges::max(density) <= 0.5)
    return draw_field(path, grid, design.density, title, "density");
  const NdArray heights(design.density.shape(), Type::float64);
  for (Index cell = 0; cell < heights.size(); ++cell) {
    const Index layer = cell / (grid.cells[0] * grid.cells[1]);
    const double z =
        grid.origin_along(2) + (static_cast<double>(layer) + 0.5) * grid.spacing_along(2);
    heights.values<double>()[cell] = density[cell] > 0.5 ? z : NAN;
  }
  draw_field(path, grid, heights, title, "z");
}

}  // namespace fieldgrad
