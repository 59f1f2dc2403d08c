#include "basis/space.hpp"

#include <fmt/format.h>

#include "basis/breaks.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "hidenn/grading.hpp"
#include "kernels/cpu/parallel.hpp"

namespace fieldgrad {
namespace {

// Slopes in a slab: few enough for a CPU's last cache, or many enough for a GPU.
constexpr Index slab_slopes = 1'000'000, gpu_slab_slopes = 100'000'000;
// Thinner ones would repeat much of their neighbours' work.
constexpr Index thinnest_slab = 4;

std::vector<Tensor> grading_of(const Problem& problem, const Body& body, const BasisSpace& space) {
  const MaterialProperty property = properties_of(problem, body.storage().law.solid)[0];
  std::vector<std::optional<Sampler>> samplers(problem.materials.size());
  for (const Phase& phase : body.phases()) {
    const Value& value = problem.materials[phase.material].*property.given;
    if (!is_graded(value)) continue;
    std::optional<Sampler>& sampler = samplers[phase.material];
    sampler.emplace(value, fmt::format("material[{}].{}", phase.material, property.name),
                    problem.sources, body.geometry(), SamplerOptions{.image = problem.image});
    if (sampler->constant()) sampler.reset();
  }
  std::vector<Tensor> grading;
  if (std::ranges::none_of(samplers, &std::optional<Sampler>::has_value)) return grading;
  for (const PointSet& slab : space.slabs) {
    grading.push_back(slab.sample(space.device, [&] {
      return [&, own = samplers](const Site& cell, const Point& local) mutable {
        const Index index = offset_of(body.geometry().cells(), cell);
        std::optional<Sampler>& sampler = own[body.phase_of(index).material];
        if (!sampler) return 1.0;
        const double value = (*sampler)(cell, local);
        if (!(value > 0)) sampler->refuse(value, cell, local, property.requirement);
        return value / (body.arrays().*property.per_cell)[index];
      };
    }));
  }
  return grading;
}

}  // namespace

AxisPoints::AxisPoints(const Device& device, const AxisBasis& basis, Index first, Index last,
                       AxisRule within)
    : first_cell(first),
      cells(last - first),
      low(basis.first(first)),
      high(basis.first(last - 1) + basis.width()),
      rule(std::move(within)) {
  const Index width = basis.width(), each = std::ssize(rule.points);
  std::vector<int> starts, owners;
  std::vector<double> of_values(size() * width), of_slopes(size() * width), shares;
  for (Index n = 0; n < size(); ++n) {
    const Index cell = first + n / each;
    starts.push_back(static_cast<int>(basis.first(cell) - low));
    owners.push_back(static_cast<int>(n / each));
    shares.push_back(rule.weights[n % each]);
    if (n >= each && basis.kind(cell) == basis.kind(cell - 1)) {
      for (std::vector<double>* table : {&of_values, &of_slopes})
        std::copy_n(table->begin() + (n - each) * width, width, table->begin() + n * width);
    } else {
      basis.evaluate(cell, rule.points[n % each], std::span(of_values).subspan(n * width),
                     std::span(of_slopes).subspan(n * width));
    }
  }
  values = {device, high - low, starts, of_values};
  slopes = {device, high - low, starts, of_slopes};
  weights = Tensor::from(device, shares);
  cell_of = {device, owners};
}

Shape PointSet::shape() const {
  Shape all;
  for (const AxisPoints& axis : axes) all.insert(all.begin(), axis.size());
  return all;
}

Var PointSet::window(Var nodal) const {
  for (int d = 0, axis = static_cast<int>(axes.size()); axis > 0; ++d, --axis) {
    if (axes[d].high - axes[d].low < nodal.shape()[axis])
      nodal = slice(nodal, axis, axes[d].low, axes[d].high);
  }
  return nodal;
}

Var PointSet::widened(Var window, const Shape& nodal) const {
  for (int d = 0, axis = static_cast<int>(axes.size()); axis > 0; ++d, --axis) {
    if (window.shape()[axis] < nodal[axis])
      window = pad(window, axis, axes[d].low, nodal[axis] - axes[d].high);
  }
  return window;
}

Var PointSet::values(const Var& nodal) const {
  Var all = window(nodal);
  for (int d = 0; d < std::ssize(axes); ++d) all = axes[d].values(all, d);
  return all;
}

Var PointSet::spread(const Var& values, const Shape& nodal) const {
  Var all = values;
  for (auto d = static_cast<int>(axes.size()) - 1; d >= 0; --d)
    all = axes[d].values.transposed()(all, d);
  return widened(all, nodal);
}

// x comes first, while the arrays are small, since its sums run along memory and not across it.
std::vector<Var> PointSet::slopes(const Var& nodal) const {
  Var plain = window(nodal);
  std::vector<Var> all;
  for (int d = 0; d < std::ssize(axes); ++d) {
    for (Var& earlier : all) earlier = axes[d].values(earlier, d);
    all.push_back(axes[d].slopes(plain, d));
    if (d + 1 < std::ssize(axes)) plain = axes[d].values(plain, d);
  }
  return all;
}

Var PointSet::spread(const std::vector<Var>& slopes, const Shape& nodal) const {
  std::vector<Var> all = slopes;
  Var plain;
  for (auto d = static_cast<int>(axes.size()) - 1; d >= 0; --d) {
    if (plain) plain = axes[d].values.transposed()(plain, d);
    accumulate(plain, axes[d].slopes.transposed()(all.back(), d));
    all.pop_back();
    for (Var& earlier : all) earlier = axes[d].values.transposed()(earlier, d);
  }
  return widened(plain, nodal);
}

Var PointSet::jacobian(const Positions& positions, int axis) const {
  return axes[axis].slopes(slice(positions[axis], 0, axes[axis].low, axes[axis].high), 0);
}

Var PointSet::along(const Var& flat, int axis) const {
  Shape own(axes.size(), 1);
  own[axes.size() - 1 - axis] = flat.size();
  return reshape(flat, own);
}

Var PointSet::measure(const Positions& positions) const {
  Var product;
  for (int d = 0; d < std::ssize(axes); ++d) {
    const Var own =
        along(d == normal ? axes[d].weights : axes[d].weights * jacobian(positions, d), d);
    product = product ? product * own : own;
  }
  return product;
}

Tensor PointSet::sample(const Device& device, const std::function<Reader()>& make,
                        const std::vector<std::vector<double>>& places) const {
  const NdArray values(shape(), Type::float64);
  const std::span out = values.values<double>();
  const Index across = axes[0].size();
  cpu::in_blocks(cpu::backend_of(device.host()), values.size() / across,
                 divide_up<Index>(20'000, across), [&](Index first, Index last) {
                   const Reader read = make();
                   Site cell{};
                   Point local{};
                   const auto move = [&](std::size_t d, Index n) {
                     const auto each = std::ssize(axes[d].rule.points);
                     cell.at(d) = static_cast<int>(axes[d].first_cell + n / each);
                     local.at(d) = places.empty() ? axes[d].rule.points[n % each] : places[d][n];
                   };
                   for (Index row = first; row < last; ++row) {
                     move(1, row % axes[1].size());
                     if (axes.size() > 2) move(2, row / axes[1].size());
                     for (Index x = 0; x < across; ++x) {
                       move(0, x);
                       out[row * across + x] = read(cell, local);
                     }
                   }
                 });
  return Tensor::from(device, values);
}

BasisSpace::BasisSpace(const Problem& problem, const Body& body, const Supports& supports,
                       const Basis& basis, const Device& on)
    : device(on), breaks(breaks_of(problem, body, supports)) {
  const Grid& grid = body.geometry().grid();
  const int last = grid.dimension() - 1;
  Index layer = Index{body.components()} * grid.dimension();
  for (int d = 0; d <= last; ++d) {
    axes.emplace_back(grid.cells[d], basis, breaks[d]);
    centres.axes.emplace_back(device, axes[d], 0, grid.cells[d], AxisRule{{0.5}, {1}});
    std::vector<double> nodes(grid.cells[d] + 1);
    for (Index n = 0; n <= grid.cells[d]; ++n)
      nodes[n] = grid.origin[d] + grid.spacing[d] * static_cast<double>(n);
    positions.emplace_back(Tensor::from(device, nodes));
    layer *= (d < last ? grid.cells[d] : 1) * std::ssize(axes[d].lean_rule().points);
  }
  const Index depth =
      std::max(thinnest_slab, (device.is_cuda() ? gpu_slab_slopes : slab_slopes) / layer);
  PointSet slab;
  for (int d = 0; d <= last; ++d)
    slab.axes.push_back(gauss_points(d, 0, d < last ? grid.cells[d] : 1));
  for (Index first = 0; first < grid.cells[last]; first += depth) {
    slab.axes[last] = gauss_points(last, first, std::min(first + depth, grid.cells[last]));
    slabs.push_back(slab);
  }
  grading = grading_of(problem, body, *this);
}

AxisPoints BasisSpace::gauss_points(int axis, Index first, Index last) const {
  return {device, axes[axis], first, last, axes[axis].lean_rule()};
}

PointSet BasisSpace::side(int index) const {
  PointSet points{.axes = {}, .normal = index / 2};
  for (int d = 0; d < std::ssize(axes); ++d) {
    const Index cell = index % 2 * (axes[d].cells() - 1);
    points.axes.push_back(d != points.normal ? gauss_points(d, 0, axes[d].cells())
                                             : AxisPoints(device, axes[d], cell, cell + 1,
                                                          {{index % 2 == 0 ? 0.0 : 1.0}, {1}}));
  }
  return points;
}

}  // namespace fieldgrad
