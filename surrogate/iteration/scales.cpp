#include "surrogate/iteration/scales.hpp"

#include "fenn/tape/operators.hpp"
#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/loops.hpp"
#include "kernels/tensor/view.hpp"
#include "kernels/vector_ops.hpp"
#include "kernels/voxel/operators.hpp"

namespace fieldgrad::residual {
namespace {

constexpr int power_steps = 10;
// A block amplifies an error above 2. The rest allows for a power iteration that falls short.
constexpr double greatest_gain = 1.7;

// Operations for each unknown. Those of a product are too few, as they leave out most of the law,
// so that `work` errs against the network.
constexpr double product_in_2d = 16, product_in_3d = 40, transfer = 7;

Lattice halved(Lattice lattice) {
  const Extents cells = lattice.cells;
  lattice.cells = {divide_up(cells.x, 2), divide_up(cells.y, 2), divide_up(cells.z, 2)};
  lattice.nodes = {lattice.cells.x + 1, lattice.cells.y + 1,
                   lattice.dimension == 3 ? lattice.cells.z + 1 : 1};
  return lattice;
}

// Along one axis of that shape: one at every `stride`th index from `first` on, and else zero.
Var comb(const Device& device, const Shape& shape, std::size_t axis, Index first, Index stride) {
  std::vector<double> teeth(shape[axis]);
  for (Index n = first; n < shape[axis]; n += stride) teeth[n] = 1;
  Shape column(shape.size(), 1);
  column[axis] = shape[axis];
  return cast(Tensor::from(device, teeth).reshaped(column), Type::float32);
}

}  // namespace

Scales::Scales(const SupportedBody& body)
    : device_(body.system().device()), medium_(body.system().multigrid().finest()) {
  const Multigrid& multigrid = body.system().multigrid();
  // Convection is lumped, which only stiffens what the network sees.
  for (const Convected& surface : body.model().convection) {
    if (springs_.empty()) springs_ = Array<float>::zeros(device_, medium_.unknowns());
    const Array<Index> where(device_, surface.row_sums.unknowns);
    const Array<double> what(device_, surface.row_sums.values);
    for_each(device_, where.size(),
             ScatterAdd<float>{where.data(), what.data(), 1 / multigrid.unit(), springs_.data()});
  }
  for (Lattice lattice = medium_.lattice;; lattice = halved(lattice)) {
    Shape shape = nodal_shape(lattice, medium_.law.components());
    shape.insert(shape.begin(), 1);
    levels_.push_back({lattice, shape,
                       levels_.empty() ? multigrid.diagonal()
                                       : Array<Diagonal>::zeros(device_, lattice.nodes.count())});
    if (lattice.cells.count() == 1) break;
  }
  zero_ = Tensor::full(device_, shape(), 0, Type::float32);
  for (int scale = 0; scale < count(); ++scale) {
    const Tensor entries = relu(diagonal(scale)).value();
    levels_[scale].scaling = select(entries, 1 / sqrt(entries), zeros_like(entries)).value();
  }
}

void Scales::charge(const Var& field, double operations_per_entry) const {
  const double product = medium_.lattice.dimension == 2 ? product_in_2d : product_in_3d;
  work_ += operations_per_entry * static_cast<double>(field.size()) /
           (product * static_cast<double>(medium_.unknowns()));
}

Var Scales::on_free(const Var& r) const { return select(scaling(0), r, zero_); }

Var Scales::remainder(const Var& r, const Var& x) const {
  if (!x) return r;
  const Var loads = r ? r : zero_;
  const Tensor out = empty_like(zero_);
  const auto* u = x.value().data<float>();
  relax(device_, medium_,
        {.u = u,
         .previous = u,
         .b = loads.value().data<float>(),
         .diagonal = levels_.front().held.data(),
         .springs = springs_.data(),
         .out = out.data<float>(),
         .plain = 1},
        nullptr);
  work_ += 1;
  return record("remainder", out,
                {{loads, [](const Var& gradient) { return gradient; }},
                 {x, [this](const Var& gradient) { return remainder({}, gradient); }}});
}

Var Scales::energy(const Var& x) const {
  charge(x, 2);
  return -dot(x, remainder({}, x));
}

Tensor Scales::restricted(int scale, Tensor fine) const {
  for (int n = 0; n < scale; ++n) {
    const Tensor coarse = empty_like(fine, levels_[n + 1].shape);
    restrict_to(device_, {levels_[n].lattice, levels_[n + 1].lattice, medium_.law.components()},
                fine.data<float>(), coarse.data<float>());
    charge(fine, transfer);
    fine = coarse;
  }
  return fine;
}

Tensor Scales::prolonged(int scale, Tensor coarse) const {
  for (int n = scale - 1; n >= 0; --n) {
    const Tensor fine = zeros_like(coarse, levels_[n].shape);
    add_prolonged(device_, {levels_[n].lattice, levels_[n + 1].lattice, medium_.law.components()},
                  coarse.data<float>(), levels_[n].held.data(), fine.data<float>());
    charge(fine, transfer);
    coarse = fine;
  }
  return coarse;
}

Var Scales::down(int scale, const Var& fine) const {
  if (scale == 0) return fine;
  return apply_linear(
      "restrict", fine, [this, scale](const Tensor& x) { return restricted(scale, x); },
      [this, scale](const Tensor& x) { return prolonged(scale, x); });
}

Var Scales::up(int scale, const Var& coarse) const {
  if (scale == 0) return coarse;
  return apply_linear(
      "prolong", coarse, [this, scale](const Tensor& x) { return prolonged(scale, x); },
      [this, scale](const Tensor& x) { return restricted(scale, x); });
}

// Nodes that are two apart share no cell, so one product gives the entries of all that have the
// same parities. That holds for any law, and with the supports and the convection.
Tensor Scales::diagonal(int scale) const {
  const Shape& shape = levels_[scale].shape;
  Var entries;
  for (Index component = 0; component < shape[1]; ++component) {
    for (int parities = 0; parities < medium_.lattice.corners(); ++parities) {
      Var probe = comb(device_, shape, 1, component, shape[1]);
      for (std::size_t axis = 2; axis < shape.size(); ++axis)
        probe = probe * comb(device_, shape, axis, parities >> (axis - 2) & 1, 2);
      accumulate(entries, probe * down(scale, remainder({}, up(scale, probe))));
      charge(probe, 4);
    }
  }
  return (-entries).value();
}

Var Scales::noise(int scale, std::uint64_t seed) const {
  const Level& level = levels_[scale];
  return up(scale, level.scaling * cast(Tensor::random(device_, level.shape, seed), Type::float32));
}

Tensor Scales::random_error(std::uint64_t seed) const {
  Var error;
  for (int scale = 0; scale < count(); ++scale) {
    const Var part = noise(scale, seed * count() + scale);
    accumulate(error, part / sqrt(energy(part)));
  }
  return error.value();
}

Block Scales::block(int scale, const Var& filter, const Var& r) const {
  const double operations = 3 + 2.0 * static_cast<double>(filter.size()) / medium_.law.components();
  return {
      .enter = [=, this](const Var& x) { return scaling(scale) * down(scale, remainder(r, x)); },
      .leave =
          [=, this](const Var& y) {
            charge(y, operations);
            charge(zero_, 2);
            return up(scale, scaling(scale) * y);
          },
      .filter = filter};
}

// This is spectral normalisation, in the energy norm. A filter's shape is learned as such, and its
// size stands for the gain.
std::vector<Var> Scales::tuned(const Var& filters) const {
  std::vector<Var> all;
  for (int scale = 0; scale < count(); ++scale) {
    const Var filter = cast(row(filters, std::min(scale, 1)), Type::float32);
    const Var size = sqrt(sum(square(filter)) / medium_.law.components());
    // At this size the largest eigenvalue is near one, so that its powers stay within float.
    const Block trial = block(scale, filter / (4 * size), {});
    Var last, mode = noise(scale, 0);
    for (int step = 0; step < power_steps; ++step) {
      last = mode;
      mode = trial.leave(convolve(trial.enter(mode), trial.filter));
    }
    all.push_back(trial.filter * (greatest_gain * tanh(size) * sqrt(energy(last) / energy(mode))));
  }
  return all;
}

Var Scales::network(const std::vector<Var>& tuned, const Var& r) const {
  std::vector<Block> blocks;
  for (int scale = count() - 1; scale >= 0; --scale)
    blocks.push_back(block(scale, tuned[scale], r));
  return through_blocks(blocks, {}, Padding::same);
}

}  // namespace fieldgrad::residual
