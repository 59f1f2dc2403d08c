#include "surrogate/fields/domain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

namespace fieldgrad::surrogate {

Shape Domain::shape(Per per) const {
  if (per == Per::problem) return {};
  if (mesh) return {per == Per::node ? mesh.node_count() : mesh.cell_count()};
  return per == Per::node ? lattice.node_shape() : lattice.cell_shape();
}

Index Domain::count(Per per) const {
  const Shape extents = shape(per);
  return std::accumulate(extents.begin(), extents.end(), Index{1}, std::multiplies{});
}

Index Domain::place_of(Per per, Index n) const {
  if (mesh || per == Per::node) return n;
  const Index along_x = lattice.cells[0], along_y = lattice.cells[1];
  return n + n / along_x + n / (along_x * along_y) * (along_x + 1);
}

Point Domain::reference(Index node) const {
  Point point{};
  for (int d = 0; d < dimension(); ++d) {
    if (mesh) {
      point[d] = mesh.nodes.values<double>()[node * dimension() + d];
    } else {
      point[d] = static_cast<double>(node % (lattice.cells[d] + 1));
      node /= lattice.cells[d] + 1;
    }
  }
  return point;
}

std::vector<std::string> Domain::names() const {
  std::vector<std::string> all(parameters.size());
  std::ranges::transform(parameters, all.begin(), &FamilyParameter::name);
  return all;
}

Index Domain::first_column(std::size_t parameter) const {
  Index column = 0;
  for (std::size_t p = 0; p < parameter; ++p) column += count(parameters[p].per);
  return column;
}

std::vector<double> Domain::scalars(Row row) const {
  std::vector<double> values(parameters.size());
  Index column = 0;
  for (std::size_t p = 0; p < values.size(); column += count(parameters[p++].per))
    values[p] = row[column];
  return values;
}

std::string Domain::describe(Row row) const {
  std::vector<std::string> parts(parameters.size());
  for (std::size_t p = 0; p < parts.size(); ++p) {
    const auto [least, most] =
        std::ranges::minmax(row.subspan(first_column(p), count(parameters[p].per)));
    parts[p] = parameters[p].per == Per::problem
                   ? fmt::format("{} = {:.9g}", parameters[p].name, least)
                   : fmt::format("{} from {:g} to {:g}", parameters[p].name, least, most);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Expression Domain::formula(const std::string& text, const std::string& source) const {
  return {text, source, dimension(), false, names()};
}

Mover::Mover(const Domain& domain) : domain_(domain) {
  axes_.reserve(domain.map.size());
  for (const std::string& text : domain.map) axes_.push_back(domain.formula(text));
}

Point Mover::moved(const Point& reference, Row scalars) {
  Point point = reference;
  for (std::size_t d = 0; d < axes_.size(); ++d) point[d] = axes_[d](reference, scalars);
  return point;
}

Point Mover::operator()(Index node, Row scalars) { return moved(domain_.reference(node), scalars); }

NdArray Mover::nodes(Row scalars) {
  const int axes = domain_.dimension();
  NdArray all({domain_.count(Per::node), axes}, Type::float64);
  for (Index node = 0; node < all.shape()[0]; ++node)
    std::copy_n((*this)(node, scalars).begin(), axes, row_of(all, node).begin());
  return all;
}

Mesh Mover::mesh(Row scalars) {
  Mesh result = domain_.mesh;
  result.nodes = nodes(scalars);
  return result;
}

Grid Mover::grid(Row scalars) {
  const Point origin = moved({}, scalars), next = moved({1, 1, 1}, scalars);
  Grid result{domain_.lattice.cells, {}, {origin.begin(), origin.begin() + domain_.dimension()}};
  for (int d = 0; d < domain_.dimension(); ++d) result.spacing.push_back(next[d] - origin[d]);
  return result;
}

}  // namespace fieldgrad::surrogate
