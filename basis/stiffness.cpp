#include "basis/stiffness.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/basis/points.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

// One slab, off the tape.
class Slab {
 public:
  Slab(const BasisStiffness& stiffness, std::size_t index)
      : points(stiffness.space->slabs[index]), law_(stiffness.law) {
    Positions positions;
    for (const Var& along : stiffness.positions) positions.emplace_back(along.value());
    std::array<int, 3> sizes{1, 1, 1}, cells{1, 1, 1};
    for (int d = 0; d < law_.dimension; ++d) {
      const AxisPoints& axis = points.axes[d];
      sizes.at(d) = static_cast<int>(axis.size());
      cells.at(d) = static_cast<int>(axis.cells);
      const Var jacobian = jacobians.emplace_back(points.jacobian(positions, d).value());
      at_.lengths[d] = factors_.emplace_back((axis.weights * jacobian).value()).data<double>();
      at_.inverses[d] = factors_.emplace_back(reciprocal(jacobian).value()).data<double>();
    }
    for (int d = 0; d < 3; ++d) at_.each[d] = sizes.at(d) / cells.at(d);
    at_.points = {sizes[0], sizes[1], sizes[2]};
    at_.cells = {cells[0], cells[1], cells[2]};
    first_cell_ = at_.cells.count() / points.axes.back().cells * points.axes.back().first_cell;
    at_.constants = stiffness.constants.value().data<double>() + first_cell_;
    at_.constant_stride = stiffness.constants.shape()[1];
    const std::vector<Tensor>& grading = stiffness.space->grading;
    at_.grading =
        factors_
            .emplace_back(grading.empty() ? Tensor::full(jacobians[0].device(), {sizes[0]}, 1)
                                          : grading[index])
            .data<double>();
    at_.grading_pitch = grading.empty() ? 0 : sizes[0];
  }

  // Into `out`, which may be the slopes.
  void flux(const std::vector<Var>& slopes, const std::vector<Var>& out) const {
    visit_law(law_, [&]<class Law>(Law) {
      PointFlux<Law> op{at_, points.axes[0].cell_of.data(), {}, {}};
      point(slopes, op.slopes);
      point(out, op.out);
      for_each(out[0].device(), at_.points, op);
    });
  }

  void work(const std::vector<Var>& slopes, const std::vector<Var>& others,
            const Tensor& out) const {
    visit_law(law_, [&]<class Law>(Law) {
      WorkOfCells<Law> op{at_, {}, {}, out.data<double>() + first_cell_};
      point(slopes, op.slopes);
      point(others, op.others);
      for_each(out.device(), at_.cells, op);
    });
  }

  const PointSet& points;
  std::vector<Tensor> jacobians;

 private:
  template <class T>
  static void point(const std::vector<Var>& arrays, T* (&pointers)[3]) {
    for (std::size_t d = 0; d < arrays.size(); ++d) pointers[d] = arrays[d].value().data<double>();
  }

  LawKind law_;
  std::vector<Tensor> factors_;
  CellPoints at_{};
  Index first_cell_ = 0;
};

}  // namespace

Tensor BasisStiffness::product(const Tensor& u) const {
  // On a CPU each thread takes a slab, whose arrays then stay in its own cache.
  const Device on_host = u.device().host();
  const auto& host = cpu::backend_of(on_host);
  const Index count = std::ssize(space->slabs), at_once = u.device().is_cuda() ? 1 : host.threads();
  Var forces;
  for (Index first = 0; first < count; first += at_once) {
    std::vector<Var> parts(std::min(at_once, count - first));
    cpu::in_blocks(host, std::ssize(parts), 1, [&](Index n, Index /*end*/) {
      const Slab slab(*this, first + n);
      const std::vector<Var> slopes = slab.points.slopes(u);
      slab.flux(slopes, slopes);
      parts[n] = slab.points.spread(slopes, u.shape());
    });
    for (const Var& part : parts) accumulate(forces, part);
  }
  return forces.value();
}

Tensor BasisStiffness::work(const Tensor& u, const Tensor& v) const {
  Tensor out = empty_like(constants.value());
  for (std::size_t n = 0; n < space->slabs.size(); ++n) {
    const Slab slab(*this, n);
    const std::vector<Var> slopes = slab.points.slopes(u);
    slab.work(slopes, u.storage() == v.storage() ? slopes : slab.points.slopes(v), out);
  }
  return out;
}

// The derivative of v . K u for the positions. A Jacobian scales the volume, and divides the slopes
// of both fields along its axis.
Var BasisStiffness::shift(const Tensor& u, const Tensor& v, int axis) const {
  Var total;
  for (std::size_t n = 0; n < space->slabs.size(); ++n) {
    const Slab slab(*this, n);
    const std::vector<Var> of_u = slab.points.slopes(u), of_v = slab.points.slopes(v);
    std::vector<Var> flux(of_u.size());
    for (Var& part : flux) part = empty_like(of_u[0].value());
    slab.flux(of_v, flux);
    Var density = -(flux[axis] * of_u[axis]);
    slab.flux(of_u, flux);
    for (int d = 0; d < law.dimension; ++d)
      accumulate(density, d == axis ? Var() : flux[d] * of_v[d]);
    const Tensor& jacobian = slab.jacobians[axis];
    const Var sums = sum_to(sum(density, 0), slab.points.along(jacobian, axis).shape());
    const AxisPoints& own = slab.points.axes[axis];
    accumulate(total, pad(own.slopes.transposed()(reshape(sums, jacobian.shape()) / jacobian, 0), 0,
                          own.low, positions[axis].size() - own.high));
  }
  return total;
}

Var BasisStiffness::operator()(const Var& u) const {
  const auto linear = [*this](const Var& v) { return product(v.value()); };
  const Tensor& at = u.value();
  std::vector<Partial> partials{
      {u, linear, linear},
      {constants, [*this, at](const Var& v) { return work(at, v.value()); },
       [*this, at](const Var& change) {
         return BasisStiffness{space, law, change, positions}.product(at);
       }}};
  for (int d = 0; d < law.dimension; ++d)
    partials.push_back(
        {positions[d], [*this, at, d](const Var& v) { return shift(at, v.value(), d); }});
  return record("stiffness of a basis", product(at), partials);
}

}  // namespace fieldgrad
