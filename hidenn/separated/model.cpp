#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "fieldgrad/io/picture.hpp"
#include "hidenn/separated/cross.hpp"
#include "hidenn/separated/modes.hpp"
#include "physics/field_kinds.hpp"

namespace fieldgrad {
namespace separated {
namespace {

using Row = Eigen::RowVectorXd;
using Entries = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 7>;

constexpr Index most_drawn = 600;  // Cells along an axis.

// One axis's factors at one coordinate, or the product of several axes'.
struct Factors {
  Row value, slope;
  std::vector<Row> material;
};

class Evaluator {
 public:
  Evaluator(const Modes& modes, Field which, const std::vector<double>& values)
      : modes_(modes), law_(modes.law()), quantity_(kind_of(which).quantity), values_(values) {
    if (std::ranges::count(separated_fields(modes.physics), which) == 0)
      throw InputError(
          fmt::format("a separated solution of this physics has no {}", name_of(which)));
    check_values(modes.parameters, values);
    weights_ = parameter_weights(-1);
  }

  bool on_nodes() const { return quantity_ == CellQuantity::value; }
  Index entries() const {
    return on_nodes() ? law_.components()
                      : entries_of(quantity_, law_.dimension, law_.components());
  }

  Factors read(int axis, double position) const {
    const VectorXd& nodes = modes_.lines[axis].nodes();
    const double low = nodes[0];
    const double high = nodes[nodes.size() - 1];
    const double slack = 1e-12 * (std::abs(low) + std::abs(high));
    if (!(position >= low - slack && position <= high + slack))
      throw InputError(fmt::format("{} = {} is outside the box, which spans {:.13g} to {:.13g}",
                                   "xyz"[axis], position, low, high));
    return factors_of(axis, modes_.lines[axis].read(std::clamp(position, low, high)));
  }

  /// The product of the parameters' factors, or its derivative for one of them.
  Factors parameter_weights(int varied) const {
    Factors all{Row::Ones(modes_.u.terms()), {}, {}};
    for (const Coefficient& part : modes_.material) {
      if (needs_material()) all.material.emplace_back(Row::Ones(part.field.terms()));
    }
    for (int p = 0; p < std::ssize(values_); ++p) {
      Reading reading = modes_.lines[law_.dimension + p].read(values_[p]);
      if (p == varied) reading.value = reading.data = reading.slope;
      const Factors own = factors_of(law_.dimension + p, reading);
      all.value.array() *= own.value.array();
      for (std::size_t n = 0; n < all.material.size(); ++n)
        all.material[n].array() *= own.material[n].array();
    }
    return all;
  }

  using Axes = std::array<const Factors*, 3>;

  Entries value(const Axes& axes) const { return finish(linear(axes, weights_, weights_)); }

  /// `rates` is from `parameter_weights`.
  Entries derivative(const Axes& axes, const Factors& rates) const {
    Entries change = linear(axes, rates, weights_);
    if (needs_material()) change += linear(axes, weights_, rates);
    if (quantity_ != CellQuantity::von_mises) return finish(change);
    const Entries stress = linear(axes, weights_, weights_);
    const double size = std::sqrt(deviatoric(stress, stress));
    return Entries::Constant(1, size > 0 ? deviatoric(stress, change) / size : 0);
  }

 private:
  bool needs_material() const {
    return quantity_ == CellQuantity::stress || quantity_ == CellQuantity::von_mises;
  }

  Factors factors_of(int axis, const Reading& reading) const {
    Factors factors;
    if (modes_.u.terms() > 0) {
      factors.value = reading.value.times(modes_.u.factors[axis]);
      if (!on_nodes()) factors.slope = reading.slope.times(modes_.u.factors[axis]);
    }
    for (const Coefficient& part : modes_.material) {
      if (needs_material())
        factors.material.push_back(reading.data.times(part.field.factors[axis]));
    }
    return factors;
  }

  // The unknown, the engineering strain or the stress, which is linear in each set of weights.
  Entries linear(const Axes& axes, const Factors& of_modes, const Factors& of_material) const {
    const int dimension = law_.dimension;
    Entries sums = Entries::Zero(on_nodes() ? law_.components() : law_.strains());
    for (Index r = 0; r < modes_.u.terms(); ++r) {
      const int c = modes_.u.component[r];
      for (int along = 0; along < (on_nodes() ? 1 : dimension); ++along) {
        double product = of_modes.value[r];
        for (int d = 0; d < dimension; ++d)
          product *= (d == along && !on_nodes() ? axes[d]->slope : axes[d]->value)[r];
        sums[on_nodes() ? c : law_.solid ? voigt(dimension, c, along) : along] += product;
      }
    }
    if (!needs_material()) return sums;
    Entries stress = Entries::Zero(modes_.material[0].law.rows());
    for (std::size_t n = 0; n < modes_.material.size(); ++n) {
      double field = 0;
      for (Index r = 0; r < of_material.material[n].size(); ++r) {
        double product = of_material.material[n][r];
        for (int d = 0; d < dimension; ++d) product *= axes[d]->material[n][r];
        field += product;
      }
      stress += field * modes_.material[n].law.lazyProduct(sums);
    }
    return stress;
  }

  // The form whose value for a stress with itself is the square of von Mises's.
  double deviatoric(const Entries& a, const Entries& b) const {
    const auto is_normal = [&](Index n) { return n < law_.dimension || n == law_.strains(); };
    double sum = 0;
    std::array<double, 2> traces{};
    for (Index n = 0; n < a.size(); ++n) {
      sum += (is_normal(n) ? 1.5 : 3) * a[n] * b[n];
      if (is_normal(n)) traces = {traces[0] + a[n], traces[1] + b[n]};
    }
    return sum - traces[0] * traces[1] / 2;
  }

  Entries finish(Entries found) const {
    if (quantity_ == CellQuantity::von_mises)
      return Entries::Constant(1, std::sqrt(std::max(0.0, deviatoric(found, found))));
    if (quantity_ == CellQuantity::strain) found.tail(found.size() - law_.dimension) /= 2;
    if (quantity_ == CellQuantity::stress && !law_.solid) found = -found;
    return found.head(entries());
  }

  const Modes& modes_;
  LawKind law_;
  CellQuantity quantity_;
  const std::vector<double>& values_;
  Factors weights_;
};

NdArray array_for(Shape shape, const Evaluator& evaluator, std::optional<Index> last = {}) {
  if (evaluator.entries() > 1) shape.push_back(evaluator.entries());
  if (last) shape.push_back(*last);
  return {shape, Type::float64};
}

Index count_points(const NdArray& points, int dimension) {
  if (points.shape().size() == 2 && points.shape()[1] == dimension) return points.shape()[0];
  throw InputError(fmt::format("the points have shape {}, but must be (points, {})",
                               describe_shape(points.shape()), dimension));
}

template <class Visit>
void each_point(const Evaluator& evaluator, const NdArray& points, const Visit& visit) {
  const int dimension = static_cast<int>(points.shape()[1]);
  std::array<Factors, 3> axes;
  for (Index n = 0; n < points.shape()[0]; ++n) {
    for (int d = 0; d < dimension; ++d) axes.at(d) = evaluator.read(d, points[n * dimension + d]);
    visit(Evaluator::Axes{axes.data(), &axes[1], &axes[2]});
  }
}

}  // namespace
}  // namespace separated

using separated::Evaluator;

std::vector<Field> separated_fields(Physics physics) {
  if (physics == Physics::heat)
    return {Field::temperature, Field::heat_flux, Field::temperature_gradient};
  return {Field::displacement, Field::stress, Field::strain, Field::von_mises};
}

SeparatedModel::SeparatedModel(std::shared_ptr<const separated::Modes> modes)
    : modes_(std::move(modes)) {}

Physics SeparatedModel::physics() const { return modes_->physics; }
const Grid& SeparatedModel::grid() const { return modes_->grid; }
const std::vector<ParameterRange>& SeparatedModel::parameters() const { return modes_->parameters; }
int SeparatedModel::modes() const { return modes_->count; }
double SeparatedModel::error() const { return modes_->error; }
bool SeparatedModel::converged() const { return modes_->converged; }

std::vector<double> SeparatedModel::nodes(int axis) const {
  if (axis < 0 || axis >= grid().dimension())
    throw InputError(fmt::format("a box in {}D has no axis {}", grid().dimension(), axis));
  return {modes_->lines[axis].nodes().begin(), modes_->lines[axis].nodes().end()};
}

std::vector<double> SeparatedModel::middle() const {
  std::vector<double> values;
  for (const separated::Line& line : std::span(modes_->lines).subspan(grid().dimension()))
    values.push_back(line.nodes()[line.size() / 2]);
  return values;
}

NdArray SeparatedModel::at(Field which, const NdArray& points,
                           const std::vector<double>& values) const {
  const Evaluator evaluator(*modes_, which, values);
  NdArray result = array_for({separated::count_points(points, grid().dimension())}, evaluator);
  double* out = result.values<double>().data();
  each_point(evaluator, points, [&](const Evaluator::Axes& axes) {
    for (const double entry : evaluator.value(axes)) *out++ = entry;
  });
  return result;
}

NdArray SeparatedModel::derivative(Field which, const NdArray& points,
                                   const std::vector<double>& values) const {
  const Evaluator evaluator(*modes_, which, values);
  const Index count = std::ssize(values);
  std::vector<separated::Factors> rates(count);
  for (int p = 0; p < count; ++p) rates[p] = evaluator.parameter_weights(p);
  NdArray result =
      array_for({separated::count_points(points, grid().dimension())}, evaluator, count);
  double* out = result.values<double>().data();
  each_point(evaluator, points, [&](const Evaluator::Axes& axes) {
    Eigen::Map<Eigen::MatrixXd> block(out, count, evaluator.entries());
    for (Index p = 0; p < count; ++p) block.row(p) = evaluator.derivative(axes, rates[p]);
    out += block.size();
  });
  return result;
}

NdArray SeparatedModel::sample(Field which, Matrix coordinates,
                               const std::vector<double>& values) const {
  const Evaluator evaluator(*modes_, which, values);
  const int dimension = grid().dimension();
  if (coordinates.empty()) coordinates.resize(dimension);
  if (std::ssize(coordinates) != dimension)
    throw InputError(fmt::format("a box in {}D takes that many lists of coordinates, not {}",
                                 dimension, coordinates.size()));
  std::array<std::vector<separated::Factors>, 3> tables;
  std::vector<Index> extents;
  for (int d = 0; d < dimension; ++d) {
    std::vector<double>& along = coordinates[d];
    if (along.empty()) {
      along = nodes(d);
      for (std::size_t n = 1; !evaluator.on_nodes() && n < along.size(); ++n)
        along[n - 1] = (along[n - 1] + along[n]) / 2;
      if (!evaluator.on_nodes()) along.pop_back();
    }
    for (const double position : along) tables.at(d).push_back(evaluator.read(d, position));
    extents.push_back(std::ssize(along));
  }
  NdArray result = array_for({extents.rbegin(), extents.rend()}, evaluator);
  double* out = result.values<double>().data();
  separated::each_place(extents, [&](const separated::Place& place) {
    Evaluator::Axes axes{};
    for (int d = 0; d < dimension; ++d) axes[d] = &tables[d][place[d]];
    for (const double entry : evaluator.value(axes)) *out++ = entry;
  });
  return result;
}

NdArray SeparatedModel::slice(Field which, int axis, double position,
                              const std::vector<double>& values) const {
  nodes(axis);  // Refuses one that it lacks.
  Matrix coordinates(grid().dimension());
  coordinates[axis] = {position};
  const NdArray plane = sample(which, coordinates, values);
  Shape shape = plane.shape();
  shape.erase(shape.begin() + (grid().dimension() - 1 - axis));
  return plane.reshaped(shape);
}

void SeparatedModel::draw(Field which, const std::filesystem::path& file, const std::string& title,
                          const std::vector<double>& values) const {
  const Grid& box = grid();
  Grid shown{{}, {}, {box.origin[0], box.origin[1]}};
  Matrix coordinates(box.dimension());
  for (int d = 0; d < box.dimension(); ++d) {
    const Index cells = d == 2          ? 1
                        : modes_->moved ? separated::most_drawn
                                        : std::min(box.cells[d], separated::most_drawn);
    const double spacing = box.spacing[d] * static_cast<double>(box.cells[d]) / cells;
    for (Index n = 0; n < cells; ++n) coordinates[d].push_back(box.origin[d] + (n + 0.5) * spacing);
    if (d == 2) continue;
    shown.cells.push_back(cells);
    shown.spacing.push_back(spacing);
  }
  const NdArray sizes =
      pictured(which, sample(which, coordinates, values), box.dimension(), box.dimension());
  draw_field(file, shown, sizes.reshaped(shown.cell_shape()),
             box.dimension() == 2 ? title : fmt::format("{}, z = {:.6g}", title, coordinates[2][0]),
             kind_of(which).caption);
}

}  // namespace fieldgrad
