#include "hidenn/energy.hpp"

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "kernels/tensor/view.hpp"

namespace fieldgrad {
namespace {

using Kind = MeshPass::Kind;

double* entries(const Var& x) { return x ? x.value().data<double>() : nullptr; }

MeshPass pass_of(const StrainEnergy& energy, Kind kind, const Var& values) {
  return {kind,
          energy.law,
          energy.large,
          energy.positions.shape()[1],
          energy.constants.shape()[1],
          energy.rule,
          {entries(energy.positions), entries(values), entries(energy.constants)}};
}

// The energy's derivatives for the constants or, with weights, those of the forces' work on them.
Var by_constant(const StrainEnergy& energy, const Var& values, const Var& weights) {
  const Tensor out = zeros_like(energy.constants.value());
  MeshPass pass = pass_of(energy, Kind::by_constant, values);
  pass.change.values = entries(weights);
  for (; pass.constant < out.shape()[0]; ++pass.constant)
    energy.elements->run(pass, entries(out) + pass.constant * pass.cells, nullptr, nullptr);
  return out;
}

// The change of the gradients for the values and the positions. Any change may be empty.
std::vector<Var> hessian_product(const StrainEnergy& energy, const Var& values,
                                 const std::vector<Var>& changes) {
  const std::vector<Var> out{empty_like(values.value()), empty_like(energy.positions.value())};
  MeshPass pass = pass_of(energy, Kind::gradients, values);
  pass.changes = true;
  pass.change = {.positions = entries(changes[1]),
                 .values = entries(changes[0]),
                 .constants = entries(changes[2])};
  energy.elements->run(pass, nullptr, entries(out[0]), entries(out[1]));
  return out;
}

}  // namespace

std::shared_ptr<const Elements> lay_out(const Device& device, const Topology& topology,
                                        const std::function<bool(Index)>& takes) {
  std::vector<Elements::List> lists;
  for (const bool simplex : {true, false}) {
    std::vector<std::int32_t> cells;
    Positions centres;
    for (Index index = 0; index < topology.cells(); ++index) {
      if (is_simplex(topology.block_of(index).type) != simplex || !takes(index)) continue;
      cells.push_back(static_cast<std::int32_t>(index));
      centres.push_back(centre_of(topology.cell(index), topology.positions));
    }
    if (cells.empty()) continue;
    Elements::List& list = lists.emplace_back(simplex);
    for (const std::int32_t n :
         compact_order(centres, patch_size(corners_of(topology.block_of(cells[0]).type)))) {
      const Piece cell = topology.cell(list.cells.emplace_back(cells[n]));
      list.corners.insert(list.corners.end(), cell.corners().begin(), cell.corners().end());
    }
  }
  return std::make_shared<Elements>(device, topology.dimension(), topology.nodes(), lists);
}

Var StrainEnergy::operator()(const Var& values) const {
  const Tensor total = empty_like(values.value(), {});
  const Tensor of_values = empty_like(values.value());
  const Tensor of_positions = empty_like(positions.value());
  elements->run(pass_of(*this, Kind::gradients, values), entries(total), entries(of_values),
                entries(of_positions));
  const auto partial = [](const Var& input, const std::function<Var()>& gradient) {
    return Partial{input, [gradient](const Var& weight) { return gradient() * weight; },
                   [gradient](const Var& change) { return dot(gradient(), change); }};
  };
  return record("strain energy", total,
                {partial(values, [of_values] { return Var(of_values); }),
                 partial(positions, [of_positions] { return Var(of_positions); }),
                 partial(constants, [*this, values] { return by_constant(*this, values, {}); })});
}

Tensor StrainEnergy::tangent_product(const Tensor& values, const Tensor& change) const {
  Tensor out = empty_like(change);
  MeshPass pass = pass_of(*this, Kind::forces, large ? values : change);
  pass.changes = large;
  pass.change.values = entries(change);
  elements->run(pass, nullptr, entries(out), nullptr);
  return out;
}

Var StrainEnergy::forces(const Var& values) const {
  const Tensor out = empty_like(values.value());
  elements->run(pass_of(*this, Kind::forces, values), nullptr, entries(out), nullptr);
  // The Hessian is symmetric, so a gradient for the forces acts as a change of the values.
  const auto backward = [*this, values](const Var& gradient, const std::vector<bool>& needed) {
    std::vector<Var> terms =
        needed[1] ? hessian_product(*this, values, {gradient, {}, {}})
                  : std::vector<Var>{
                        needed[0] ? tangent_product(values.value(), gradient.value()) : Var(), {}};
    terms.push_back(needed[2] ? by_constant(*this, values, gradient) : Var());
    return terms;
  };
  return record("internal forces", out, {values, positions, constants}, backward,
                [*this, values](const std::vector<Var>& changes) {
                  return hessian_product(*this, values, changes)[0];
                });
}

}  // namespace fieldgrad
